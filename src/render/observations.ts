/** The part of a snapshot that a game may show, and the readings that several views take from it. */

import type { HeatmapRow, Snapshot } from '../snapshot/snapshot.js';
import { severityOf } from './theme.js';

/** Neutral views take this type, so they cannot read a finding. */
export type Observations = Pick<Snapshot, 'start' | 'cursor' | 'heatmap' | 'calls' | 'deployments' | 'runtime'>;

/** On real data nearly every service has a lone spike, so a state must last this many readings. */
export const LASTING = 3;

export interface Peak {
  /** In spreads, and never negative. */
  deviation: number;
  value: number | null;
}

/** The furthest from usual that a row stayed for so many readings on end, or its latest value if it never strayed. */
export function peakOf({ values, deviations }: HeatmapRow, onEnd = 1): Peak {
  const readings = deviations.flatMap((deviation, column) =>
    deviation === null ? [] : { deviation: Math.abs(deviation), value: values[column] },
  );
  let peak: Peak = { deviation: 0, value: values.findLast((value) => value !== null) ?? null };
  for (let end = Math.min(onEnd, readings.length || 1); end <= readings.length; end++) {
    const least = readings.slice(Math.max(0, end - onEnd), end).reduce((a, b) => (b.deviation < a.deviation ? b : a));
    if (least.deviation > peak.deviation) peak = least;
  }
  return peak;
}

/** Such as `10–30 spreads`. */
export function lastingSeverity(row: HeatmapRow): string {
  const { value, deviation } = peakOf(row, LASTING);
  return value === null ? 'no data' : `${severityOf(deviation).label} spreads`;
}

export function byService(a: { service: string }, b: { service: string }): number {
  return a.service.localeCompare(b.service, 'en');
}

/** The rows that strayed furthest, in alphabetical order. */
export function furthestRows(rows: readonly HeatmapRow[], most: number): HeatmapRow[] {
  return rows
    .map((row) => ({ row, deviation: peakOf(row, LASTING).deviation }))
    .sort((a, b) => b.deviation - a.deviation)
    .slice(0, most)
    .map(({ row }) => row)
    .sort(byService);
}
