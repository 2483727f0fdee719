/** Metrics whose level shifted, each weighed by what its nature says about its service. */

import { groupBy } from '../../common/group-by.js';
import { metricsOf } from '../../engine/fleet.js';
import type { Nature } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { cadenceOf, peakOf, type Series, totalsBetween } from '../../engine/series/series.js';
import type { Instance, Metric } from '../../engine/state.js';
import { type Finding, overlap, TROUBLE } from '../finding.js';
import { isAShare } from '../harm/flows.js';
import { withoutHabits } from '../harm/harm.js';
import { plainName, plainUnit, readingSentence } from '../metric-wording.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { analysed } from '../statistics/analysed.js';
import { partSearched, searchedView, typicalOf } from '../statistics/level-analysis.js';
import { levelRises } from '../statistics/level-rises.js';
import type { Rise } from '../statistics/rises.js';
import { logarithmicAbove } from '../statistics/scale.js';
import { levelFinding, mayHaveShifted } from './level-findings.js';
import { OPTIONS, READINGS } from './metric-readings.js';
import { type Surroundings, surroundingsIn } from './metric-surroundings.js';

/** Traces show latency and traffic request by request, so where there are traces a summary of those adds little. */
const BESIDE_TRACES = 0.5;
const SUMMARISED_BY_TRACES: Nature[] = ['latency', 'outgoing-latency', 'traffic'];
/** A service with no CPU metric but its machine's probably has that machine to itself. */
const OWN_MACHINE = 3;
/** With no requests to describe, a success rate of zero or a wild latency is an artefact. */
const IDLE = 0.2;
const PER_REQUEST: Nature[] = ['success', 'latency', 'outgoing-latency'];
/** When instances come and go, each one's traffic changes for no worse reason than that. */
const TRAFFIC_IN_ROLLOUT = 0.15;
/** Something from nothing has no scale but its own, so no change counts as more than this many floors. */
const MAX_FLOORS = 100;
/** Memory creeps up over days, so its difference from a baseline says little unless we saw it change. */
const MEMORY_DRIFT = 0.4;
const HABIT = 0.2;

/** A job on a timer makes a metric rise again and again, which is no fault. */
function habitsOf(series: Series): Rise[] {
  const test = {
    scale: logarithmicAbove(peakOf(series.windows) / 100),
    ratio: HARM.partRatio,
    added: 0,
    cadence: cadenceOf(series.windows, series.count),
  };
  const rises = [...levelRises(series.baseline, [], test), ...levelRises(series.windows, series.baseline, test)];
  const news = withoutHabits(rises);
  return rises.filter((rise) => !news.includes(rise));
}

function isHabit(metric: Metric, finding: Finding): boolean {
  const part = partSearched(readingsOf(metric).series, OPTIONS[metric.nature]);
  return analysed(part, 'habits', habitsOf).some((rise) => overlap(rise, finding));
}

function servedNothing(requests: Series[], since: number, until: number | null): boolean {
  let sampled = false;
  for (const { windows } of requests) {
    const { count, sum } = totalsBetween(windows, since, until ?? Number.POSITIVE_INFINITY);
    if (sum !== 0) return false;
    sampled ||= count > 0;
  }
  return sampled;
}

/** How much more or less a metric says than its nature alone suggests, given what else we know of its service. */
function relevanceOf({ state }: Scene, around: Surroundings, instance: Instance, nature: Nature): number {
  const service = state.services[instance.service];
  if (nature === 'traffic' && around.isRollingOut(service)) return TRAFFIC_IN_ROLLOUT;
  if (nature === 'node' && !around.hasCpuMetric(service)) return OWN_MACHINE;
  if (state.requests.count === 0 || !SUMMARISED_BY_TRACES.includes(nature)) return 1;
  // A service that no traced request passed through slowed none of them.
  return service.criticalPath.count > 0 ? BESIDE_TRACES : BESIDE_TRACES ** 2;
}

function findingOf(scene: Scene, around: Surroundings, instance: Instance, metric: Metric): Finding | null {
  const { nature } = metric;
  if (nature === 'inert') return null;
  const { rise, fall, ownFloor, peerFloor, fault, explainedBy = null } = READINGS[nature];
  const { series } = readingsOf(metric);
  if (!mayHaveShifted(scene, instance, series, OPTIONS[nature])) return null;
  const peer = around.peersOf(metric.name);
  return levelFinding(scene, {
    instance,
    series,
    sibling(other) {
      const variants = other.metrics.get(metric.name);
      // Attributes often hold the instance's own name or version, so a lone variant matches whatever they say.
      const same =
        variants?.size === 1 && instance.metrics.get(metric.name)?.size === 1
          ? [...variants.values()][0]
          : variants?.get(metric.attributes);
      return same && readingsOf(same).series;
    },
    options: OPTIONS[nature],
    part: 'anomaly',
    fault,
    explainedBy,
    signal: 'metrics',
    measure: () => plainName(metric),
    lead: (value, hasRisen) => readingSentence(scene, instance, metric, value, hasRisen),
    unit: plainUnit(metric),
    floor({ level, usual }) {
      // A fall is measured against where it ended, so that falling to a tenth counts like rising tenfold.
      const [low, high] = [Math.abs(level), Math.abs(usual)].sort((a, b) => a - b);
      const fromNothing = low < high / 1e4 || fault === 'errors' || fault === 'behaviour';
      const ofAll = nature.endsWith('traffic')
        ? ownFloor *
          around
            .requestsOf(instance)
            .reduce((most, each) => Math.max(most, typicalOf(searchedView(scene, each, OPTIONS.traffic)) || 0), 0)
        : 0;
      return Math.max(
        ofAll * Number((instance.metrics.get(metric.name)?.size ?? 0) > 1),
        ownFloor * low,
        peerFloor * peer.level,
        fromNothing ? (high - low) / MAX_FLOORS : 0,
      );
    },
    leastNoise: Math.max(ownFloor / 2, peer.roughness),
    weight: ({ direction, fromStart, since, until }) =>
      (direction > 0 ? rise : fall) *
      (fromStart && nature === 'memory' ? MEMORY_DRIFT : 1) *
      relevanceOf(scene, around, instance, nature) *
      (PER_REQUEST.includes(nature) && servedNothing(around.requestsOf(instance), since, until) ? IDLE : 1),
  });
}

/** The share of its requests that a service failed, or a number in proportion to it across services. */
function failedShare([requests]: Series[], metric: Metric, { fact }: Finding): number {
  const change = Math.abs(fact.value - (fact.usual ?? 0));
  if (metric.nature === 'success' || isAShare(metric)) return change;

  return change / ((requests && typicalOf(requests)) || 1);
}

export function metricFindings(scene: Scene): Finding[] {
  const around = surroundingsIn(scene);
  const found: { instance: Instance; metric: Metric; finding: Finding }[] = [];
  for (const instance of scene.state.instances) {
    for (const metric of metricsOf(instance)) {
      const finding = findingOf(scene, around, instance, metric);
      if (!finding) continue;
      if (finding.strength >= TROUBLE && finding.fault !== 'errors' && isHabit(metric, finding))
        finding.strength *= HABIT;
      found.push({ instance, metric, finding });
    }
  }
  // Errors that rise from nothing all look infinitely large. They are diluted on their way up through the callers,
  // so among services that show them, the one that fails the largest share of its requests is nearest the cause.
  const failing = found.filter(({ finding }) => finding.fault === 'errors');
  for (const group of groupBy(failing, ({ metric }) => metric.name).values()) {
    const shares = group.map(({ instance, metric, finding }) =>
      failedShare(around.requestsOf(instance), metric, finding),
    );
    const largest = shares.reduce(
      (most, share, i) => (group[i].finding.strength >= TROUBLE / 2 ? Math.max(most, share) : most),
      0,
    );
    for (const [i, { finding }] of group.entries()) finding.strength *= Math.min(1, shares[i] / largest) ** 0.3;
  }
  return found.map(({ finding }) => finding);
}
