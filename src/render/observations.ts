/** The part of a snapshot that a game may show, and the readings that several views take from it. */
import type { HeatmapRow, Snapshot } from '../engine/snapshot.js';

/** Neutral views take this type, so they cannot read a finding. */
export type Observations = Pick<Snapshot, 'start' | 'cursor' | 'heatmap' | 'calls' | 'deployments' | 'runtime'>;

export interface Peak {
  /** In spreads, and never negative. */
  deviation: number;
  value: number | null;
}

/** The window that lies furthest from usual, or the latest one while usual is unknown. */
export function peakOf({ values, deviations }: HeatmapRow): Peak {
  let peak: Peak = { deviation: 0, value: values.findLast((value) => value !== null) ?? null };
  for (const [column, deviation] of deviations.entries()) {
    if (Math.abs(deviation ?? 0) > peak.deviation)
      peak = { deviation: Math.abs(deviation ?? 0), value: values[column] };
  }
  return peak;
}

export function byService(a: { service: string }, b: { service: string }): number {
  return a.service.localeCompare(b.service, 'en');
}

/** The rows that strayed furthest, in alphabetical order. */
export function furthestRows(rows: readonly HeatmapRow[], most: number): HeatmapRow[] {
  return rows
    .map((row) => ({ row, deviation: peakOf(row).deviation }))
    .sort((a, b) => b.deviation - a.deviation)
    .slice(0, most)
    .map(({ row }) => row)
    .sort(byService);
}
