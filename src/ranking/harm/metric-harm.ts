/** Harm as request metrics show it: a latency, a count of failures or a success rate. */

import { clamp } from '../../common/clamp.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, meansOf, poolSeries, totalsBetween, totalsOver } from '../../engine/series/series.js';
import { instanceField } from '../finding.js';
import { wholeHistory } from '../instances.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import { analysed } from '../statistics/analysed.js';
import type { LevelTest, Rise } from '../statistics/rises.js';
import { levelRises, logarithmicAbove } from '../statistics/rises.js';
import { failuresSentence, requestsPhrase, statisticOf, statisticPhrase, tookSentence } from '../wording.js';
import type { Flow, Measured } from './flows.js';
import { isTraced, msPer } from './flows.js';
import type { Harm } from './harm.js';
import { endOf, gravityOfFailures, gravityOfWaiting, lengthOf, withoutHabits } from './harm.js';

/** A level under this share of a series' peak is as good as none. */
const NEAR_NONE = 1 / 30;

const UNCOUNTED_RATIO = 6;
const MAX_PREDECESSORS = 20;

/** A spike is noise in a series that has had two others like it, and so is one that a moment's hiccup could make. */
function withoutSpikes(rises: Rise[], earlier: Rise[], cadence: number, recordedMs: number): Rise[] {
  const all = [...earlier, ...rises];
  const leastMs = clamp(recordedMs / 6, HARM.slowForMs, HARM.smoothedForMs);
  const length = (rise: Rise): number => lengthOf(rise) + (rise.until === null ? cadence : 0);
  const isLike = (other: Rise, rise: Rise): boolean =>
    other !== rise && other.level >= rise.level / 2 && length(other) >= length(rise) / 2;
  const isSpike = (rise: Rise): boolean =>
    length(rise) < Math.max(2 * HARM.smoothedForMs, 3 * cadence) &&
    all.filter((other) => isLike(other, rise)).length >= 2;
  return withoutHabits(rises).filter((rise) => rise.count >= 2 && length(rise) >= leastMs && !isSpike(rise));
}

/** `reference` stands in for a baseline. */
export function sampleRises(series: Series, asked: Omit<LevelTest, 'cadence'>, reference?: number[]): Rise[] {
  const find = (): Rise[] => {
    const { windows, baseline, count } = series;
    const test = { ...asked, cadence: Math.max(1, cadenceOf(windows, count)) };
    const rises = levelRises(windows, reference ?? baseline, test);
    return rises.length === 0
      ? rises
      : withoutSpikes(rises, levelRises(baseline, [], test), test.cadence, count * test.cadence);
  };
  return reference ? find() : analysed(series, 'rises', find);
}

/** How many events a rate stands for over a rise, or null if its unit does not say. */
function eventsIn(rate: Pick<Measured, 'series' | 'unit'> | null | undefined, rise: Rise): number | null {
  if (!rate?.unit.endsWith('/s')) return null;
  const { windows, count } = rate.series;
  return (totalsOver(windows, rise.since, rise.until).sum * cadenceOf(windows, count)) / 1000;
}

export function peakOf({ windows }: Series): number {
  return greatestOf(meansOf(windows, false));
}

export function sampledHarm(
  scene: Scene,
  { series, instance }: Measured,
  rise: Rise,
  harm: Pick<Harm, 'service' | 'kind' | 'gravity' | 'served'> & Pick<Fact, 'measure' | 'unit' | 'text' | 'related'>,
): Harm {
  const { service, kind, gravity, served, ...fact } = harm;
  const { since, level: value, usual } = rise;
  const vagueness = cadenceOf(series.windows, series.count);
  const until = endOf(rise, vagueness, scene);
  const ofInstance = service === instance.service && kind === 'latency' ? instanceField(instance) : {};
  return {
    service,
    kind,
    since,
    until,
    vagueness,
    gravity,
    served,
    fromStart: rise.fromStart && series.baseline.length > 0,
    fact: { signal: 'metrics', time: since, until, value, usual, ...fact, ...ofInstance },
    plot: { windows: series.windows, logarithmic: false, spread: Math.max(usual / 6, (value - usual) / 20) },
  };
}

/** Slow or failing calls are harm at whoever is called. */
function placeOf(
  { state }: Scene,
  { service, callee }: Flow,
): Pick<Harm, 'service' | 'served'> & Pick<Fact, 'related'> {
  if (callee === null || callee === -1) return { service, served: callee === null, related: [] };
  return { service: callee, served: true, related: [state.services[service].name] };
}

/** For a series that began late, as after a restart or a rollout, the same measure on the processes before it. */
export function predecessorsOf(
  { series, metric, instance }: Measured,
  { latency }: Flow,
  { standIns }: Scene,
): number[] | undefined {
  if (series.baseline.length > 0) return undefined;
  const began = series.windows[0] - 2 * cadenceOf(series.windows, series.count);
  const earlier = latency.filter(
    (other) =>
      other.metric.key === metric.key &&
      other.series !== series &&
      (other.series.baseline.length > 0 ||
        other.series.windows[0] < began ||
        standIns.get(instance)?.includes(other.instance)),
  );
  return earlier.length > 0
    ? wholeHistory(poolSeries(earlier.slice(0, MAX_PREDECESSORS).map((other) => other.series)))
    : undefined;
}

function waiting(scene: Scene, flow: Flow, measured: Measured): Harm[] {
  const { metric, series, unit } = measured;
  if (statisticOf(metric) === 'extreme' && flow.latency.some((other) => statisticOf(other.metric) !== 'extreme'))
    return [];
  const ms = msPer(unit);
  const test = {
    scale: logarithmicAbove(Number.MIN_VALUE),
    ratio: HARM.statisticRatios[statisticOf(metric)],
    added: ms === null ? 0 : HARM.leastAddedMs / ms,
  };
  const hasEnough = (rise: Rise): boolean =>
    (eventsIn(measured.requests ?? flow.traffic, rise) ?? Infinity) *
      Math.max(1, Math.log(rise.level / rise.usual) / Math.log(test.ratio)) >=
    HARM.statisticRequests[statisticOf(metric)];
  return sampleRises(series, test, predecessorsOf(measured, flow, scene))
    .filter(hasEnough)
    .map((rise) => {
      const { level, usual } = rise;
      // A high percentile swings further than the requests that most people make.
      const ratio = ((level / usual) * HARM.latencyRatio) / test.ratio;
      return sampledHarm(scene, measured, rise, {
        ...placeOf(scene, flow),
        kind: 'latency',
        gravity: gravityOfWaiting(ratio, ms === null ? null : ms * (level - usual)),
        measure: `latency${statisticPhrase(metric)}`,
        unit,
        text: tookSentence(
          requestsPhrase(scene.state, flow.service, metric),
          level,
          usual,
          unit,
          statisticPhrase(metric),
        ),
      });
    });
}

/** With no requests to describe, a success rate of zero is an artefact. */
function wasIdle({ traffic }: Flow, { since, until }: Rise): boolean {
  const { count, sum } = totalsBetween(traffic?.series.windows ?? [], since, until ?? Infinity);
  return count > 0 && sum === 0;
}

function failing(scene: Scene, flow: Flow, measured: Flow['failures'][number]): Harm[] {
  const { metric, series, isShare } = measured;
  const peak = peakOf(series);
  const added = isShare ? HARM.leastFailedShare : measured.unit.endsWith('%') ? 100 * HARM.leastFailedShare : 0;
  if (!(peak > added)) return [];
  const scale = logarithmicAbove(isShare ? HARM.leastFailedShare / 2 : peak * NEAR_NONE);
  const requests = requestsPhrase(scene.state, flow.service, metric, metric.nature === 'success');
  const unit = isShare ? 'share' : measured.unit;
  const isBeyondChance = (rise: Rise): boolean => {
    const requests = eventsIn(flow.traffic, rise);
    const failed = isShare ? requests && requests * rise.level : eventsIn(measured, rise);
    // Where nothing says how many failed, a stretch that is short beside the recording may be a few requests.
    const { sum, count } = totalsBetween(series.windows, -Infinity, rise.since);
    if (failed === null)
      return (
        (isShare || rise.count >= Math.min(6, series.count / 8)) && !(rise.level < (UNCOUNTED_RATIO * sum) / count)
      );
    const expected = Math.max(1, (failed * Math.max(rise.usual, sum / series.count)) / rise.level);
    return failed > expected && 2 * (failed * Math.log(failed / expected) - failed + expected) >= HARM.shareCertainty;
  };
  return sampleRises(series, { scale, ratio: HARM.failureRatio, added })
    .filter((rise) => !wasIdle(flow, rise) && isBeyondChance(rise))
    .map((rise) =>
      sampledHarm(scene, measured, rise, {
        ...placeOf(scene, flow),
        kind: 'errors',
        gravity: isShare ? gravityOfFailures(rise.level - rise.usual) : gravityOfWaiting(rise.level / rise.usual, null),
        measure: 'failed requests',
        unit,
        text: failuresSentence(requests, rise.level, rise.usual, unit),
      }),
    );
}

export function metricHarm(scene: Scene): Harm[] {
  const isTimed = new Set(
    scene.flows.flatMap(({ service, callee, latency }) => (callee === null && latency.length > 0 ? service : [])),
  );
  // Calls to nobody in particular may be long polls. Those that matter show in spans, or in the caller's own latency.
  const flows = scene.flows.flatMap((flow) => {
    if (flow.callee !== -1) return flow;
    return scene.state.requests.count > 0 ? [] : isTimed.has(flow.service) ? { ...flow, latency: [] } : flow;
  });
  return flows.flatMap((flow) =>
    [
      ...flow.latency.flatMap((each) => waiting(scene, flow, each)),
      ...flow.failures.flatMap((each) => failing(scene, flow, each)),
    ].filter(({ since, until, vagueness }) => !isTraced(scene.state.services[flow.service], since - vagueness, until)),
  );
}
