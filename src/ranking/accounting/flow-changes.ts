/** How each flow of requests changed during an episode, as metrics and access logs measure it. */

import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { peakOf, type Series } from '../../engine/series/series.js';
import type { Instance, Requests, Service } from '../../engine/state.js';
import type { Plot } from '../finding.js';
import type { Flow, Measured } from '../harm/flows.js';
import { msPer } from '../harm/flows.js';
import { samplesPlot } from '../harm/metric-harm.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import { analysed } from '../statistics/analysed.js';
import { varianceOf } from '../statistics/noise.js';
import { logarithmicAbove } from '../statistics/scale.js';
import {
  failedSentence,
  failuresSentence,
  possessive,
  requestsPhrase,
  statisticOf,
  statisticPhrase,
  tookSentence,
} from '../wording.js';
import { periodFact } from './contribution.js';
import type { Change, Comparison } from './period.js';
import { addedFailures, addedTime, certaintyOf, meanOf, NO_CHANGE, type Period } from './period.js';

export type Part = 'added_time' | 'failed_requests';

/** How one flow of requests changed. */
export interface FlowChange {
  instance: Instance;
  service: number;
  callee: number | null;
  /** For each request, less what chance may explain. */
  added: number;
  strength: number;
  /** In a unit that all flows share, or null if nothing counts them. */
  requests: number | null;
  /** Where it is one instance's alone. */
  isOneInstance: boolean;
  fact: Omit<Fact, 'part'> | null;
  plot?: Plot;
}

type MeasuredChange = Omit<FlowChange, 'service' | 'callee' | 'requests'>;

/** A high percentile moves by this many times the mean. */
const OVER_THE_MEAN = { mean: 1, median: 1, tail: 3, extreme: 10 };
/** Even one calm sample of a metric's own says what is usual better than another day does. */
const ENOUGH_SAMPLES = 1;

function sampledChange(comparison: Comparison, series: Series, knee: number): Change {
  const scale = logarithmicAbove(knee);
  const [value, usual] = [meanOf(comparison.during), meanOf(comparison.usual)];
  const contrast = scale.to(value) - scale.to(usual);
  if (!(contrast > 0)) return NO_CHANGE;
  // Neighbouring samples are alike, so many are no more evidence than a few.
  const sampling = 1 / Math.min(6, comparison.during.count) + 1 / Math.min(6, comparison.usual.count);
  const variance = analysed(series, 'variance', () => varianceOf([series.baseline, series.windows], scale));
  const certainty = certaintyOf(contrast / Math.sqrt(variance * sampling) + 0.5);
  return { value, usual, added: certainty * (value - usual), strength: certainty * contrast };
}

/** Most flows are, and need no words. */
function unchanged(instance: Instance): MeasuredChange {
  return { instance, added: 0, strength: 0, fact: null, isOneInstance: false };
}

function latencyChange(scene: Scene, period: Period, flow: Flow): MeasuredChange | null {
  const hasMean = flow.latency.some(({ metric }) => statisticOf(metric) === 'mean');
  const members = flow.latency.filter(({ metric }) => !hasMean || statisticOf(metric) === 'mean');
  const areCounted = members.every(({ requests }) => requests);
  const weightOf = ({ requests }: Measured): number =>
    areCounted && requests ? meanOf(period.compare(requests.series).during) || 0 : 1;
  const all = [...groupBy(members, ({ metric }) => metric.key).values()].flatMap((same) =>
    period
      .compareAll(
        same.map(({ series }) => series),
        ENOUGH_SAMPLES,
      )
      .flatMap((comparison, index) => {
        const measured = same[index];
        const change = sampledChange(comparison, measured.series, Number.MIN_VALUE);
        const added = (change.added * (msPer(measured.unit) ?? 1)) / OVER_THE_MEAN[statisticOf(measured.metric)];
        const weight = weightOf(measured);
        return comparison.during.count > 0 ? [{ measured, change, added: added * weight, weight }] : [];
      }),
  );
  if (all.length === 0) return null;
  const perRequest = (some: typeof all): number => sumOf(some, 'added') / sumOf(some, 'weight') || 0;
  // A delay to every request shows best in the median, and one to a few of them only in the tail.
  const changes = [...groupBy(all, ({ measured }) => statisticOf(measured.metric)).values()].reduce((a, b) =>
    perRequest(b) > perRequest(a) ? b : a,
  );
  const total = sumOf(changes, 'added');
  const { measured, change } = changes.reduce((a, b) => (b.added > a.added ? b : a));
  const { instance, metric, series, unit } = measured;
  if (change.strength === 0 && total === 0) return unchanged(instance);
  const text = tookSentence(
    requestsPhrase(scene.state, flow.service, metric),
    change.value,
    change.usual,
    unit,
    statisticPhrase(metric),
  );
  const fact = periodFact(period, change, {
    signal: 'metrics',
    measure: `latency${statisticPhrase(metric)}`,
    unit,
    text,
  });
  const itsOwn = changes.reduce((sum, each) => sum + (each.measured.instance === instance ? each.added : 0), 0);
  return {
    instance,
    added: perRequest(changes),
    strength: change.strength,
    fact,
    plot: samplesPlot(series, change),
    isOneInstance: itsOwn > 0.8 * total,
  };
}

function failureChange(scene: Scene, period: Period, flow: Flow, requests: number | null): MeasuredChange | null {
  const changes = flow.failures.map((measured) => {
    const knee = measured.isShare ? HARM.leastFailedShare / 2 : peakOf(measured.series.windows) / 30;
    const change = sampledChange(period.compare(measured.series, ENOUGH_SAMPLES), measured.series, knee);
    return { measured, change, added: change.added / (measured.isShare ? 1 : requests || 1) };
  });
  const [member] = [...flow.failures, ...flow.latency, ...(flow.traffic ? [flow.traffic] : [])];
  if (changes.length === 0) return flow.traffic && unchanged(member.instance);
  const { measured, change, added } = changes.reduce((a, b) => (b.added > a.added ? b : a));
  const { instance, metric, series } = measured;
  if (change.strength === 0) return unchanged(instance);
  const unit = measured.isShare ? 'share' : measured.unit;
  const text = failuresSentence(
    requestsPhrase(scene.state, flow.service, metric, false),
    change.value,
    change.usual,
    unit,
  );
  const fact = periodFact(period, change, { signal: 'metrics', measure: 'failed requests', unit, text });
  return {
    instance,
    added: requests === 0 ? 0 : added,
    strength: change.strength,
    fact,
    plot: samplesPlot(series, change),
    isOneInstance: false,
  };
}

/** Of the services whose spans do not measure it better. */
export function metricChanges(
  scene: Scene,
  period: Period,
  part: Part,
  isTraced: (service: number) => boolean,
): FlowChange[] {
  return scene.flows.flatMap((flow) => {
    const { service, callee } = flow;
    if (callee === -1 || isTraced(service)) return [];
    const { traffic } = flow;
    const rate = traffic && meanOf(period.compare(traffic.series).during);
    const requests = rate === null || Number.isNaN(rate) ? null : rate;
    const change =
      part === 'added_time' ? latencyChange(scene, period, flow) : failureChange(scene, period, flow, requests);
    return change ? [{ service, callee, requests, ...change }] : [];
  });
}

export function loggedChanges(
  { state, now }: Scene,
  period: Period,
  part: Part,
  isTraced: (service: number) => boolean,
): FlowChange[] {
  const seconds = ((period.until ?? now) - period.since) / 1000;
  const changeOf = (instance: Instance, callee: number | null, { duration, failures }: Requests): FlowChange[] => {
    const isTime = part === 'added_time';
    const comparison = period.compare(isTime ? duration : failures);
    const { count } = comparison.during;
    if (count === 0) return [];
    const change = isTime ? addedTime(comparison) : addedFailures(comparison);
    const { name } = state.services[instance.service];
    const phrase =
      callee === null ? `requests to ${name}` : `${possessive(name)} calls to ${state.services[callee].name}`;
    const text = isTime
      ? tookSentence(phrase, change.value, change.usual, 'ms')
      : failedSentence(phrase, change.value, change.usual);
    const fact = periodFact(period, change, {
      signal: 'logs',
      measure: isTime ? 'time of requests' : 'failed requests',
      unit: isTime ? 'ms' : 'share',
      text,
    });
    return [
      {
        instance,
        service: instance.service,
        callee,
        added: change.added / count,
        strength: change.strength,
        requests: count / seconds,
        isOneInstance: false,
        fact,
      },
    ];
  };
  return state.services
    .filter(({ id, logged }) => logged.failures.count > 0 && !isTraced(id))
    .flatMap(({ instances, logged }) =>
      [...instances.values()].flatMap((instance, index) => [
        ...(index === 0 ? changeOf(instance, null, logged) : []),
        ...[...instance.proxied].flatMap(([callee, requests]) => changeOf(instance, callee, requests)),
      ]),
    );
}

/** A traced service, as far as its callers inherit from it. What it adds itself is known exactly, from its spans. */
export function tracedChange(
  { now }: Scene,
  period: Period,
  { served }: Service,
  part: Part,
): Pick<FlowChange, 'added' | 'strength' | 'requests'> {
  const comparison = period.compare(part === 'added_time' ? served.duration : served.failures);
  const { added, strength } = part === 'added_time' ? addedTime(comparison) : addedFailures(comparison);
  return {
    added: added / comparison.during.count,
    strength,
    requests: comparison.during.count / (((period.until ?? now) - period.since) / 1000),
  };
}
