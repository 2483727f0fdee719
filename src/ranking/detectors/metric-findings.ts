import { groupBy } from '../../common/group-by.js';
import { metricsOf } from '../../engine/fleet.js';
import { type Nature, unitInName } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { type Series, totalsBetween } from '../../engine/series/series.js';
import type { Instance, Metric } from '../../engine/state.js';
import { type Finding, type Scene, TROUBLE } from '../finding.js';
import { typicalOf } from '../statistics/level-analysis.js';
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
const IS_A_SHARE = /ratio|percent|pct|share|%|^1$/i;
/** Memory creeps up over days, so its difference from a baseline says little unless we saw it change. */
const MEMORY_DRIFT = 0.4;

function labelOf({ name, attributes }: Metric): string {
  const { label } = unitInName(name);
  return attributes.length > 2 ? `${label} {${attributes.replace(/[{}"]/g, '').slice(0, 80)}}` : label;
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
function relevanceOf({ state }: Scene, around: Surroundings, source: Instance, nature: Nature): number {
  const service = state.services[source.service];
  if (nature === 'traffic' && around.isRollingOut(service)) return TRAFFIC_IN_ROLLOUT;
  if (nature === 'node' && !around.hasCpuMetric(service)) return OWN_MACHINE;
  if (state.requests.count === 0 || !SUMMARISED_BY_TRACES.includes(nature)) return 1;
  // A service that no traced request passed through slowed none of them.
  return service.criticalPath.count > 0 ? BESIDE_TRACES : BESIDE_TRACES ** 2;
}

function findingOf(scene: Scene, around: Surroundings, source: Instance, metric: Metric): Finding | null {
  const { nature } = metric;
  if (nature === 'inert') return null;
  const { rise, fall, ownFloor, peerFloor, fault, explainedBy = null } = READINGS[nature];
  const { series, unit } = readingsOf(metric);
  if (!mayHaveShifted(scene, source, series, OPTIONS[nature])) return null;
  const peer = around.peersOf(metric.name);
  return levelFinding(scene, {
    source,
    series,
    sibling(other) {
      const variants = other.metrics.get(metric.name);
      // Attributes often hold the instance's own name or version, so a lone variant matches whatever they say.
      const same =
        variants?.size === 1 && source.metrics.get(metric.name)?.size === 1
          ? [...variants.values()][0]
          : variants?.get(metric.attributes);
      return same && readingsOf(same).series;
    },
    options: OPTIONS[nature],
    part: 'anomaly',
    fault,
    explainedBy,
    felt: nature === 'latency' || nature === 'errors' || nature === 'success' || nature === 'traffic',
    signal: 'metrics',
    measure: () => labelOf(metric),
    unit,
    floor({ level, usual }) {
      // A fall is measured against where it ended, so that falling to a tenth counts like rising tenfold.
      const [low, high] = [Math.abs(level), Math.abs(usual)].sort((a, b) => a - b);
      const fromNothing = low < high / 1e4 || fault === 'errors' || fault === 'behaviour';
      return Math.max(ownFloor * low, peerFloor * peer.level, fromNothing ? (high - low) / MAX_FLOORS : 0);
    },
    leastNoise: Math.max(ownFloor / 2, peer.roughness),
    weight: ({ direction, fromStart, since, until }) =>
      (direction > 0 ? rise : fall) *
      (fromStart && nature === 'memory' ? MEMORY_DRIFT : 1) *
      relevanceOf(scene, around, source, nature) *
      (PER_REQUEST.includes(nature) && servedNothing(around.requestsOf(source), since, until) ? IDLE : 1),
  });
}

/** The share of its requests that a service failed, or a number in proportion to it across services. */
function failedShare([requests]: Series[], metric: Metric, { fact }: Finding): number {
  const change = Math.abs(fact.value - (fact.usual ?? 0));
  if (metric.nature === 'success' || IS_A_SHARE.test(metric.unit) || IS_A_SHARE.test(metric.name)) return change;

  return change / ((requests && typicalOf(requests)) || 1);
}

export function metricFindings(scene: Scene): Finding[] {
  const around = surroundingsIn(scene);
  const found: { source: Instance; metric: Metric; finding: Finding }[] = [];
  for (const source of scene.state.sources) {
    for (const metric of metricsOf(source)) {
      const finding = findingOf(scene, around, source, metric);
      if (finding) found.push({ source, metric, finding });
    }
  }
  // Errors that rise from nothing all look infinitely large. They are diluted on their way up through the callers,
  // so among services that show them, the one that fails the largest share of its requests is nearest the cause.
  const failing = found.filter(({ finding }) => finding.fault === 'errors');
  for (const group of groupBy(failing, ({ metric }) => metric.name).values()) {
    const shares = group.map(({ source, metric, finding }) => failedShare(around.requestsOf(source), metric, finding));
    const largest = shares.reduce(
      (most, share, i) => (group[i].finding.strength >= TROUBLE / 2 ? Math.max(most, share) : most),
      0,
    );
    for (const [i, { finding }] of group.entries()) finding.strength *= Math.min(1, shares[i] / largest) ** 0.3;
  }
  return found.map(({ finding }) => finding);
}
