/** Gathers the metrics that describe one flow of requests: those that a service serves, or makes to one callee. */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { scratchSpace } from '../../common/typed-arrays.js';
import { metricsOf } from '../../engine/fleet.js';
import { COUNT, SQUARES, STRIDE, SUM } from '../../engine/series/layout.js';
import { spacedWords } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, createDetailedSeries, meansOf, totalsBetween, totalsOver } from '../../engine/series/series.js';
import type { Instance, Metric, Service } from '../../engine/state.js';
import { analysed } from '../statistics/analysed.js';

export interface Measured {
  instance: Instance;
  metric: Metric;
  series: Series;
  unit: string;
  /** For a latency, the count of the very requests that it describes. */
  requests?: Measured;
}

export interface Flow {
  service: number;
  /** Null for the requests that it serves, and -1 for calls whose labels name nobody. */
  callee: number | null;
  latency: Measured[];
  /** The shares of requests that failed, each as a series with the metric that it came from. */
  failures: (Measured & { isShare: boolean })[];
  /** All requests, on all instances and routes, or null if nothing counts them. */
  traffic: Measured | null;
}

const NOT_OF_REQUESTS = / (?:network|net|packets?|tcp|udp|page|pgfault|disk|logs?|scrape|export\w*|lock|cache) /;
const ENOUGH_SPANS = 10;

export function isAShare({ name, unit }: Metric): boolean {
  return (
    /^(?:%|1|percent|ratio|share)$/i.test(unit) ||
    / (?:ratio|percent(?:age)?|pct|share|fraction) /.test(spacedWords(name))
  );
}

/** Several series as the sum of their levels. A series with no sample at a time adds nothing, as a counter of failures is absent until the first. */
function stack(lists: readonly number[][], grid: readonly number[], cadence: number): number[] {
  const totals = grid.map(() => 0);
  for (const windows of lists) {
    for (let cell = 0, at = 0; cell < grid.length && windows.length > 0; cell++) {
      while (windows[at + STRIDE] < grid[cell] + cadence / 2) at += STRIDE;
      const offset = grid[cell] - windows[at];
      if (offset > -cadence / 2 && offset < (windows[at + COUNT] + 0.5) * cadence - cadence / 2)
        totals[cell] += windows[at + SUM] / windows[at + COUNT];
    }
  }
  return totals;
}

const timesSpace = scratchSpace();

function gridOf(lists: readonly number[][], cadence: number): number[] {
  const times = timesSpace(sumOf(lists, 'length') / STRIDE);
  let count = 0;
  for (const windows of lists) for (let at = 0; at < windows.length; at += STRIDE) times[count++] = windows[at];
  const grid: number[] = [];
  for (const time of times.sort())
    if (grid.length === 0 || time - grid[grid.length - 1] >= 0.75 * cadence) grid.push(time);
  return grid;
}

/** The sum of `members`, or its share of the sum of `wholes`, at every time that any of `beside` has a sample. */
function combined(members: Measured[], beside: Measured[], wholes: Measured[] = []): Series {
  if (members.length === 1 && beside.length === 0) return members[0].series;
  const all = [...members, ...beside];
  const { series: longest } = all.reduce((a, b) => (b.series.count > a.series.count ? b : a));
  const cadence = cadenceOf(longest.windows, longest.count) || 1000;
  const series = createDetailedSeries();
  for (const part of ['baseline', 'windows'] as const) {
    const listsOf = (group: Measured[]): number[][] => group.map((each) => each.series[part]);
    const grid = gridOf(listsOf(all), cadence);
    const [sums, totals] = [members, wholes].map((group) => stack(listsOf(group), grid, cadence));
    for (const [cell, time] of grid.entries()) {
      if (wholes.length > 0 && totals[cell] === 0) continue;
      const value = wholes.length > 0 ? sums[cell] / totals[cell] : sums[cell];
      const count = Math.max(1, Math.round((grid[cell + 1] - time) / cadence) || 1);
      series[part].push(time, count, count * value, count * value * value);
    }
  }
  return Object.assign(series, totalsBetween(series.windows));
}

/** Each value times `factor`, plus `offset`. */
function rescaled(series: Series, offset: number, factor: number): Series {
  return analysed(series, 'rescaled', () => {
    const result = createDetailedSeries();
    for (const part of ['baseline', 'windows'] as const) {
      const windows = series[part];
      for (let at = 0; at < windows.length; at += STRIDE) {
        const [count, sum] = [windows[at + COUNT], factor * windows[at + SUM]];
        result[part].push(
          windows[at],
          count,
          offset * count + sum,
          offset ** 2 * count + 2 * offset * sum + factor ** 2 * windows[at + SQUARES],
        );
      }
    }
    return Object.assign(result, totalsBetween(result.windows));
  });
}

/** A success rate as the share that failed. Whether it is in percent does not matter. */
function failedShare({ series }: Measured): Series {
  const best = Math.max(greatestOf(meansOf(series.windows, false)), greatestOf(meansOf(series.baseline, false)));
  return rescaled(series, 1, -1 / (best > 50 && best <= 100 ? 100 : best > 0.5 && best <= 1 ? 1 : best || 1));
}

/** A metric that is a share already, in percent or of 1. */
function asShare(measured: Measured): Measured & { isShare: boolean } {
  const { series, metric } = measured;
  const whole =
    /%|percent|pct/i.test(`${metric.unit} ${metric.name}`) || greatestOf(meansOf(series.windows, false)) > 1 ? 100 : 1;
  return { ...measured, series: whole === 1 ? series : rescaled(series, 0, 1 / whole), isShare: true };
}

/** A latency with the count of the requests that it describes. A running total of time is divided by that count. */
function latencyAmong(members: Measured[]): Measured[] {
  const siblingKey = ({ instance, metric }: Measured): string =>
    `${instance.id} ${metric.name.replace(/[._](?:count|sum|total|p\d+|avg|mean|max)$/, '')} ${metric.attributes}`;
  const counts = new Map(
    members.filter(({ metric }) => /traffic|errors/.test(metric.nature)).map((each) => [siblingKey(each), each]),
  );
  // Some exporters give the count a name of its own, and only the labels tie the two.
  const labelKey = ({ instance, metric }: Measured): string => `${instance.id} ${metric.attributes}`;
  const names = new Set(members.flatMap(({ metric }) => (metric.nature.endsWith('traffic') ? metric.name : [])));
  const byLabels = new Map(
    members.filter(({ metric }) => metric.attributes && names.has(metric.name)).map((each) => [labelKey(each), each]),
  );
  return members.flatMap((each) => {
    if (!each.metric.nature.endsWith('latency')) return [];
    const requests = counts.get(siblingKey(each)) ?? byLabels.get(labelKey(each));
    // How long it took to fail is no one's wait for an answer, and a few such requests swing it freely.
    if (requests?.metric.nature.endsWith('errors')) return [];
    if (!each.unit.endsWith('/s')) return [{ ...each, requests }];
    return requests
      ? [{ ...each, requests, unit: each.unit.slice(0, -2) || 's', series: combined([each], [requests], [requests]) }]
      : [];
  });
}

function flowOf(service: number, callee: number | null, members: Measured[]): Flow {
  const ofNature = (nature: string): Measured[] => members.filter(({ metric }) => metric.nature.endsWith(nature));
  const byName = (group: Measured[]): Measured[][] => [...groupBy(group, ({ metric }) => metric.name).values()];
  const errors = ofNature('errors');
  const [counts = []] = byName(ofNature('traffic')).sort(
    (a, b) => b.length - a.length || compareText(a[0].metric.name, b[0].metric.name),
  );
  const wholesOf = (name: string): Measured[] => members.filter(({ metric }) => metric.name === name);
  const failures: Flow['failures'] = byName(errors).flatMap((group) => {
    const [first] = group;
    if (group.every(({ series }) => series.sum === 0)) return [];
    const { name } = first.metric;
    if (isAShare(first.metric) && first.unit !== '1/s') return group.map(asShare);
    const sameName = wholesOf(name);
    const wholes = sameName.length > group.length ? sameName : counts[0]?.unit === first.unit ? counts : [];
    return [
      {
        ...first,
        series: combined(
          group,
          wholes.length > 0 ? wholes : members.slice(0, 1).filter((each) => each !== first),
          wholes,
        ),
        isShare: wholes.length > 0,
      },
    ];
  });
  for (const each of ofNature('success')) failures.push({ ...each, series: failedShare(each), isShare: true });
  const traffic = counts.length > 0 ? { ...counts[0], series: combined(wholesOf(counts[0].metric.name), []) } : null;
  return { service, callee, latency: latencyAmong(members), failures, traffic };
}

export function flowsOf({ id, instances }: Service): Flow[] {
  const measured = [...instances]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, instance]) =>
      metricsOf(instance)
        .filter(
          ({ nature, name }) =>
            /latency|errors|traffic|success/.test(nature) && !NOT_OF_REQUESTS.test(spacedWords(name)),
        )
        .sort((a, b) => compareText(a.key, b.key) || compareText(a.attributes, b.attributes))
        .map((metric) => ({ instance, metric, ...readingsOf(metric) })),
    );
  const byCallee = groupBy(measured, ({ metric }) => (metric.nature.startsWith('outgoing') ? metric.callee : null));
  return [...byCallee].map(([callee, members]) => flowOf(id, callee, members));
}

const MS_PER_UNIT: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  milliseconds: 1,
  s: 1000,
  seconds: 1000,
};

/** Null for a unit that is not known to be one of time. */
export function msPer(unit: string): number | null {
  return MS_PER_UNIT[unit.toLowerCase()] ?? null;
}

/** Spans measure each request, so where there are enough of them a summary of the same requests adds only noise. */
export function isTraced({ served }: Service, since: number, until: number | null): boolean {
  return totalsOver(served.failures.windows, since, until).count >= ENOUGH_SPANS;
}
