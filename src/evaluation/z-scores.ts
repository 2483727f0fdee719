/** The two published baselines. They see raw metric samples only, and score a service by its furthest series. */

import { compareText } from '../common/compare-text.js';
import { median, quantile } from '../engine/series/robust-statistics.js';
import type { Incident } from '../incident/incident.js';
import type { TablePart } from '../incident/table-reader.js';

export type ZScorer = 'nsigma' | 'baro';

export interface RawSeries {
  service: string;
  baseline: number[];
  times: number[];
  values: number[];
}

/** With no onset given and no `baseline/`, this share of the incident is taken as normal. */
const OPENING_SHARE = 1 / 3;

async function forEachSample(
  parts: TablePart[],
  take: (key: string, service: string, time: number, value: number) => void,
): Promise<void> {
  for (const part of parts.filter((part): part is TablePart<'metrics'> => part.table === 'metrics')) {
    const { length, service, instance, name, attributes, time, value } = await part.read();
    for (let row = 0; row < length; row++) {
      const key = `${service[row]}\n${instance?.[row]}\n${name[row]}\n${attributes?.[row]}`;
      if (Number.isFinite(value[row])) take(key, service[row], time[row], value[row]);
    }
  }
}

export async function readRawSeries({ parts, baselineParts }: Incident): Promise<RawSeries[]> {
  const all = new Map<string, RawSeries>();
  await forEachSample(parts, (key, service, time, value) => {
    const series = all.get(key) ?? { service, baseline: [], times: [], values: [] };
    all.set(key, series);
    series.times.push(time);
    series.values.push(value);
  });
  await forEachSample(baselineParts, (key, _service, _time, value) => all.get(key)?.baseline.push(value));
  return [...all.values()];
}

/** Where normal is taken to end when nobody says. */
export function assumedOnset({ manifest, baselineParts }: Incident): number {
  const hasBaseline = baselineParts.some(({ table }) => table === 'metrics');
  return manifest.start + (hasBaseline ? 0 : OPENING_SHARE * (manifest.end - manifest.start));
}

function centreAndSpread(normal: number[], scorer: ZScorer): [centre: number, spread: number] {
  if (scorer === 'baro') return [median(normal), quantile(normal, 0.75) - quantile(normal, 0.25)];
  const mean = normal.reduce((total, value) => total + value, 0) / normal.length;
  return [mean, Math.sqrt(normal.reduce((total, value) => total + (value - mean) ** 2, 0) / normal.length)];
}

/** Services, best suspect first: each series' peak from the onset on, in spreads of the time before it. */
export function rankByZScore(all: RawSeries[], onset: number, scorer: ZScorer): string[] {
  const peaks = new Map<string, number>();
  for (const { service, baseline, times, values } of all) {
    const normal = [...baseline, ...values.filter((_, i) => times[i] < onset)];
    if (normal.every((value) => value === normal[0])) continue;
    const [centre, spread] = centreAndSpread(normal, scorer);
    // A series whose quartiles meet is left in its own units, since there is nothing to divide by.
    const peak = values.reduce(
      (most, value, i) => (times[i] < onset ? most : Math.max(most, (value - centre) / (spread || 1))),
      Number.NEGATIVE_INFINITY,
    );
    peaks.set(service, Math.max(peak, peaks.get(service) ?? peak));
  }
  return [...peaks].sort((a, b) => b[1] - a[1] || compareText(a[0], b[0])).map(([service]) => service);
}
