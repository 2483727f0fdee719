/** Harm as request metrics show it: a latency, a count of failures or a success rate. */

import type { Series } from '../../engine/series/series.js';
import { cadenceOf, peakOf, poolSeries, totalsBetween } from '../../engine/series/series.js';
import { instanceField, type Plot } from '../finding.js';
import { wholeHistory } from '../instances.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import type { LevelTest } from '../statistics/level-rises.js';
import { levelRises } from '../statistics/level-rises.js';
import type { Rise } from '../statistics/rises.js';
import { logarithmicAbove } from '../statistics/scale.js';
import { risesIn } from '../statistics/settled.js';
import {
  failuresSentence,
  requestsPhrase,
  routeOf,
  type Statistic,
  statisticOf,
  statisticPhrase,
  tookSentence,
} from '../wording.js';
import type { Failures, Flow, Measured } from './flows.js';
import { isAlwaysTraced, isTraced, msPer } from './flows.js';
import type { Harm } from './harm.js';
import { endOf, gravityOfFailures, gravityOfWaiting } from './harm.js';
import { hasEnoughFailed, hasEnoughSlow, isOfTheSlowest } from './sample-sizes.js';
import { withoutSpikes } from './spikes.js';

/** A level under this share of a series' peak is as good as none. */
const NEAR_NONE = 1 / 30;

const MAX_PREDECESSORS = 20;

/** `reference` stands in for a baseline. */
export function sampleRises(
  series: Series,
  { scale, ratio, added }: Omit<LevelTest, 'cadence'>,
  reference?: number[],
): Rise[] {
  const find = (part: Series): Rise[] => {
    const test = { scale, ratio, added, cadence: Math.max(1, cadenceOf(part.windows, part.count)) };
    const rises = levelRises(part.windows, reference ?? part.baseline, test);
    return rises.length === 0 ? rises : withoutSpikes(rises, part, test);
  };
  return reference ? find(series) : risesIn(series, { amount: 0, share: (1 - 1 / ratio) / 2 }, find);
}

export function samplesPlot({ windows }: Series, { value, usual }: Record<'value' | 'usual', number>): Plot {
  return { windows, logarithmic: false, spread: Math.max(usual / 6, (value - usual) / 20) };
}

export function sampledHarm(
  scene: Scene,
  { series, instance }: Measured,
  rise: Rise,
  harm: Pick<Harm, 'service' | 'kind' | 'gravity' | 'served' | 'operation'> &
    Pick<Fact, 'measure' | 'unit' | 'text' | 'related'>,
): Harm {
  const { service, kind, gravity, served, operation, ...fact } = harm;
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
    operation,
    fromStart: rise.fromStart && series.baseline.length > 0,
    fact: { signal: 'metrics', time: since, until, value, usual, ...fact, ...ofInstance },
    plot: samplesPlot(series, { value, usual }),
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

/** The slowest few requests say little, so they count only where nothing measures the others. */
function givesWay(flow: Flow, measured: Measured): boolean {
  const has = (...statistics: Statistic[]): boolean =>
    flow.latency.some(({ metric }) => statistics.includes(statisticOf(metric)));
  const statistic = statisticOf(measured.metric);
  if (statistic === 'extreme') return has('mean', 'median', 'tail');
  return statistic === 'tail' && has('mean', 'median') && isOfTheSlowest(flow, measured);
}

function waiting(scene: Scene, flow: Flow, measured: Measured): Harm[] {
  const { metric, series, unit } = measured;
  if (givesWay(flow, measured)) return [];
  const ms = msPer(unit);
  const test = {
    scale: logarithmicAbove(Number.MIN_VALUE),
    ratio: HARM.statisticRatios[statisticOf(metric)],
    added: ms === null ? 0 : HARM.leastAddedMs / ms,
  };
  const predecessors = predecessorsOf(measured, flow, scene);
  return sampleRises(series, test, predecessors)
    .filter((rise) => hasEnoughSlow(flow, measured, rise, (predecessors ?? series.baseline).length > 0))
    .map((rise) => {
      const { level, usual } = rise;
      // A high percentile swings further than the requests that most people make.
      const ratio = ((level / usual) * HARM.latencyRatio) / test.ratio;
      return sampledHarm(scene, measured, rise, {
        ...placeOf(scene, flow),
        kind: 'latency',
        operation: routeOf(metric),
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

function failing(scene: Scene, flow: Flow, measured: Failures): Harm[] {
  const { metric, series, isShare } = measured;
  const peak = peakOf(series.windows);
  const added = isShare ? HARM.leastFailedShare : measured.unit.endsWith('%') ? 100 * HARM.leastFailedShare : 0;
  if (!(peak > added)) return [];
  const scale = logarithmicAbove(isShare ? HARM.leastFailedShare / 2 : peak * NEAR_NONE);
  const operation = metric.nature === 'success' ? routeOf(metric) : undefined;
  const requests = requestsPhrase(scene.state, flow.service, metric, operation !== undefined);
  const unit = isShare ? 'share' : measured.unit;
  return sampleRises(series, { scale, ratio: HARM.failureRatio, added })
    .filter((rise) => !wasIdle(flow, rise) && hasEnoughFailed(flow, measured, rise))
    .map((rise) =>
      sampledHarm(scene, measured, rise, {
        ...placeOf(scene, flow),
        kind: 'errors',
        operation,
        gravity: isShare ? gravityOfFailures(rise.level - rise.usual) : gravityOfWaiting(rise.level / rise.usual, null),
        measure: 'failed requests',
        unit,
        text: failuresSentence(requests, rise.level, rise.usual, unit),
      }),
    );
}

export function metricHarm(scene: Scene): Harm[] {
  const { state, flows, servedFlows } = scene;
  return flows.flatMap((flow) => {
    const service = state.services[flow.service];
    // Calls to nobody in particular may be long polls. Those that matter show in spans, or in the caller's own latency.
    if ((flow.callee === -1 && state.requests.count > 0) || isAlwaysTraced(service, flow, scene.now)) return [];
    const latency = flow.callee === -1 && servedFlows.get(flow.service)?.latency.length ? [] : flow.latency;
    return [
      ...latency.flatMap((each) => waiting(scene, flow, each)),
      ...flow.failures.flatMap((each) => failing(scene, flow, each)),
    ].filter(({ since, until, vagueness }) => !isTraced(service, since - vagueness, until));
  });
}
