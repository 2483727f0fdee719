/** Gathers the metrics that describe one flow of requests: those that a service serves, or makes to one callee. */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { remembering } from '../../common/remembering.js';
import { sumOf } from '../../common/sum-of.js';
import { scratchSpace } from '../../common/typed-arrays.js';
import { metricsOf } from '../../engine/fleet.js';
import { COUNT, SQUARES, STRIDE, SUM } from '../../engine/series/layout.js';
import { type Nature, spacedWords } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, createDetailedSeries, peakOf, totalsBetween, totalsOver } from '../../engine/series/series.js';
import type { Instance, Metric, Service } from '../../engine/state.js';
import { HARM } from '../parameters.js';
import { analysed } from '../statistics/analysed.js';

export interface Measured {
  instance: Instance;
  metric: Metric;
  series: Series;
  unit: string;
  /** For a latency, the count of the very requests that it describes. */
  requests?: Measured;
  /** It sums up the whole service, though it names one instance. */
  isOfAllInstances?: boolean;
}

/** The share of requests that failed, as a series with the metric that it came from. */
export type Failures = Measured & { isShare: boolean };

const NOT_OF_REQUESTS = / (?:network|net|packets?|tcp|udp|page|pgfault|disk|logs?|scrape|export\w*|lock|cache) /;
const ENOUGH_SPANS = 10;
const NATURES_OF_REQUESTS = new Set<Nature>([
  'latency',
  'errors',
  'traffic',
  'success',
  'outgoing-latency',
  'outgoing-errors',
  'outgoing-traffic',
]);

const isOfOtherThings = remembering((name) => NOT_OF_REQUESTS.test(spacedWords(name)));
/** What a latency's name has in common with that of its count. */
const stemOf = remembering((name) => name.replace(/[._](?:count|sum|total|p\d+|avg|mean|max)$/, ''));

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
  const best = Math.max(peakOf(series.windows), peakOf(series.baseline));
  return rescaled(series, 1, -1 / (best > 50 && best <= 100 ? 100 : best > 0.5 && best <= 1 ? 1 : best || 1));
}

function asFailures(
  { instance, metric, unit }: Measured,
  series: Series,
  isShare: boolean,
  isOfAllInstances = false,
): Failures {
  return { instance, metric, series, unit, isShare, isOfAllInstances };
}

/** A metric that is a share already, in percent or of 1. */
function asShare(measured: Measured): Failures {
  const { series, metric } = measured;
  const isPercent = /%|percent|pct/i.test(`${metric.unit} ${metric.name}`) || peakOf(series.windows) > 1;
  return asFailures(measured, isPercent ? rescaled(series, 0, 0.01) : series, true);
}

/** A latency with the count of the requests that it describes. A running total of time is divided by that count. */
function latencyAmong(members: Measured[]): Measured[] {
  const siblingKey = ({ instance, metric }: Measured): string =>
    `${instance.id} ${stemOf(metric.name)} ${metric.attributes}`;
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

function ofNature(members: Measured[], nature: string): Measured[] {
  return members.filter(({ metric }) => metric.nature.endsWith(nature));
}

function byName(members: Measured[]): Measured[][] {
  return [...groupBy(members, ({ metric }) => metric.name).values()];
}

function named(members: Measured[], name?: string): Measured[] {
  return members.filter(({ metric }) => metric.name === name);
}

/** The series of the one metric that counts requests best. */
function countsAmong(members: Measured[]): Measured[] {
  const [counts = []] = byName(ofNature(members, 'traffic')).sort(
    (a, b) => b.length - a.length || compareText(a[0].metric.name, b[0].metric.name),
  );
  return counts;
}

function failuresAmong(members: Measured[]): Failures[] {
  const failures = byName(ofNature(members, 'errors')).flatMap((group): Failures[] => {
    const [first] = group;
    if (group.every(({ series }) => series.sum === 0)) return [];
    if (isAShare(first.metric) && first.unit !== '1/s') return group.map(asShare);
    const [sameName, counts] = [named(members, first.metric.name), countsAmong(members)];
    const wholes = sameName.length > group.length ? sameName : counts[0]?.unit === first.unit ? counts : [];
    const beside = wholes.length > 0 ? wholes : members.slice(0, 1).filter((each) => each !== first);
    return [asFailures(first, combined(group, beside, wholes), wholes.length > 0, true)];
  });
  for (const each of ofNature(members, 'success')) failures.push(asFailures(each, failedShare(each), true));
  return failures;
}

/** Its parts are put together when first asked for, which for a service with spans is seldom. */
export class Flow {
  private knownLatency: Measured[] | undefined;
  private knownFailures: Failures[] | undefined;
  private knownCounts: Measured[] | undefined;
  private knownTraffic: Measured | undefined;

  constructor(
    readonly service: number,
    /** Null for the requests that it serves, and -1 for calls whose labels name nobody. */
    readonly callee: number | null,
    readonly members: Measured[],
  ) {}

  get latency(): Measured[] {
    this.knownLatency ??= latencyAmong(this.members);
    return this.knownLatency;
  }

  get failures(): Failures[] {
    this.knownFailures ??= failuresAmong(this.members);
    return this.knownFailures;
  }

  /** The series that together count all of its requests. */
  get counts(): Measured[] {
    this.knownCounts ??= named(this.members, countsAmong(this.members)[0]?.metric.name);
    return this.knownCounts;
  }

  /** All requests, on all instances and routes, or null if nothing counts them. */
  get traffic(): Measured | null {
    if (this.counts.length === 0) return null;
    this.knownTraffic ??= { ...countsAmong(this.members)[0], series: combined(this.counts, []) };
    return this.knownTraffic;
  }
}

function describesRequests({ nature, name }: Metric): boolean {
  return NATURES_OF_REQUESTS.has(nature) && !isOfOtherThings(name);
}

export function flowsOf({ id, instances }: Service): Flow[] {
  const measured: Measured[] = [];
  for (const [, instance] of [...instances].sort(([a], [b]) => compareText(a, b))) {
    const metrics = metricsOf(instance).filter(describesRequests);
    metrics.sort((a, b) => compareText(a.key, b.key) || compareText(a.attributes, b.attributes));
    for (const metric of metrics) {
      const { series, unit } = readingsOf(metric);
      measured.push({ instance, metric, series, unit, requests: undefined });
    }
  }
  const byCallee = groupBy(measured, ({ metric }) => (metric.nature.startsWith('outgoing') ? metric.callee : null));
  return [...byCallee].map(([callee, members]) => new Flow(id, callee, members));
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

/** Whether any stretch that the flow's metrics could show harm in has enough spans, so that they need no search. */
export function isAlwaysTraced({ served }: Service, { members }: Flow, now: number): boolean {
  const { windows } = served.failures;
  if (windows.length === 0) return false;
  let [since, shortest] = [windows[0], Infinity];
  for (const { series } of members) {
    if (series.count === 0) continue;
    since = Math.min(since, series.windows[0]);
    shortest = Math.min(shortest, 2 * cadenceOf(series.windows, series.count));
  }
  // Harm is at least two samples long. Any such stretch holds all of one of the runs of spans that are measured here.
  const longestRun = Math.max(HARM.slowForMs, shortest) / 2;
  for (let at = 0, spans = 0; at < windows.length; at += STRIDE) {
    const end = at + STRIDE < windows.length ? windows[at + STRIDE] : now;
    const needed = Math.min(1, (ENOUGH_SPANS - spans) / windows[at + COUNT]);
    if (windows[at] + needed * (end - windows[at]) - since > longestRun) return false;
    spans += windows[at + COUNT];
    if (spans < ENOUGH_SPANS) continue;
    since = end;
    spans = 0;
  }
  return true;
}
