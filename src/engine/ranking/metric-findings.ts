import { metricsOf } from '../fleet.js';
import { groupBy } from '../group-by.js';
import { type Nature, unitInName } from '../metric-nature.js';
import { readingsOf } from '../metrics.js';
import { compareText, median } from '../robust.js';
import { type Series, totalsBetween } from '../series.js';
import type { FaultKind } from '../snapshot.js';
import type { Metric, Source } from '../state.js';
import { type Finding, type Scene, TROUBLE } from './finding.js';
import { joinedLate } from './instances.js';
import { backgroundOf, roughnessOf, typicalOf } from './level-analysis.js';
import { levelFinding, mayHaveShifted } from './level-findings.js';
import type { LevelOptions } from './level-shift.js';

interface Reading {
  /** How much a rise and a fall say about the service itself. */
  rise: number;
  fall: number;
  /** The least change that matters, as shares of the series' own level and of the same metric's level across services. */
  ownFloor: number;
  peerFloor: number;
  fault: FaultKind;
  explainedBy?: 'callees' | 'callers';
}

/** Causes outweigh symptoms, and symptoms outweigh what a service only shares with others. */
const READINGS: Record<Exclude<Nature, 'inert'>, Reading> = {
  cpu: { rise: 1.1, fall: 0, ownFloor: 0.12, peerFloor: 0.12, fault: 'cpu' },
  memory: { rise: 1.1, fall: 0, ownFloor: 0.07, peerFloor: 0.03, fault: 'memory' },
  disk: { rise: 0.7, fall: 0, ownFloor: 0.25, peerFloor: 0.25, fault: 'disk' },
  saturation: { rise: 0.7, fall: 0, ownFloor: 0.2, peerFloor: 0.1, fault: 'other', explainedBy: 'callees' },
  latency: { rise: 0.8, fall: 0, ownFloor: 0.1, peerFloor: 0.03, fault: 'latency', explainedBy: 'callees' },
  'outgoing-latency': { rise: 0.6, fall: 0, ownFloor: 0.12, peerFloor: 0.03, fault: 'network', explainedBy: 'callees' },
  errors: { rise: 0.8, fall: 0, ownFloor: 0.3, peerFloor: 1, fault: 'errors', explainedBy: 'callees' },
  'outgoing-errors': { rise: 0.7, fall: 0, ownFloor: 0.3, peerFloor: 1, fault: 'errors', explainedBy: 'callees' },
  success: { rise: 0, fall: 0.8, ownFloor: 0.004, peerFloor: 0, fault: 'errors', explainedBy: 'callees' },
  traffic: { rise: 0.2, fall: 0.9, ownFloor: 0.1, peerFloor: 0.02, fault: 'behaviour', explainedBy: 'callers' },
  transfer: { rise: 0.2, fall: 0.3, ownFloor: 0.15, peerFloor: 0.05, fault: 'behaviour', explainedBy: 'callers' },
  node: { rise: 0.25, fall: 0, ownFloor: 0.15, peerFloor: 0.25, fault: 'other' },
  other: { rise: 0.6, fall: 0.6, ownFloor: 0.1, peerFloor: 0.1, fault: 'other' },
};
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
const MOST_FLOORS = 100;
const IS_A_SHARE = /ratio|percent|pct|share|%|^1$/i;
/** Memory creeps up over days, so its difference from a baseline says little unless we saw it change. */
const MEMORY_DRIFT = 0.4;

function optionsFor({ rise, fall, ownFloor }: Reading): LevelOptions {
  const directions = ([1, -1] as const).filter((direction) => (direction > 0 ? rise : fall) > 0);
  return { logarithmic: false, leastChange: 2 * ownFloor, directions };
}

const OPTIONS = Object.fromEntries(Object.entries(READINGS).map(([nature, reading]) => [nature, optionsFor(reading)]));

function labelOf({ name, attributes }: Metric): string {
  const { label } = unitInName(name);
  return attributes.length > 2 ? `${label} {${attributes.replace(/[{}"]/g, '').slice(0, 80)}}` : label;
}

/** What a metric is like across services. */
interface Peers {
  level: number;
  roughness: number;
}

function peersAmong(members: Metric[]): Peers {
  const middleOf = (measure: (series: Series, nature: Nature) => number): number =>
    median(
      members.map((metric) => Math.abs(measure(readingsOf(metric).series, metric.nature))).filter((value) => value > 0),
    ) || 0;
  const occasional = members.some(({ nature }) => READINGS[nature as 'errors'].fault === 'errors');
  return {
    level: middleOf((series, nature) => (occasional ? backgroundOf(series, OPTIONS[nature]) : typicalOf(series))),
    roughness: middleOf(roughnessOf),
  };
}

/** Finds a metric's peers by its name. Only the few names that have shifted somewhere are ever asked for. */
function peerFinder({ state, standIns }: Scene): (name: string) => Peers {
  const byName = new Map<string, Metric[]>();
  const found = new Map<string, Peers>();
  for (const source of state.sources) {
    // An instance that may have been sick from its first sample cannot say what is usual.
    if (!standIns.has(source))
      groupBy(
        metricsOf(source).filter(({ nature }) => nature !== 'inert'),
        ({ name }) => name,
        byName,
      );
  }
  return (name) => {
    const peers = found.get(name) ?? peersAmong(byName.get(name) ?? []);
    found.set(name, peers);
    return peers;
  };
}

/** The series that count an instance's requests, by name. */
function requestsOf(source: Source): Series[] {
  return metricsOf(source)
    .filter(({ nature }) => nature === 'traffic')
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.attributes, b.attributes))
    .map((metric) => readingsOf(metric).series);
}

function servedNothing(source: Source, since: number, until: number | null): boolean {
  const counts = requestsOf(source).map(({ windows }) =>
    totalsBetween(windows, since, until ?? Number.POSITIVE_INFINITY),
  );
  return counts.some(({ count }) => count > 0) && counts.every(({ sum }) => sum === 0);
}

/** How much more or less a metric says than its nature alone suggests, given what else we know of its service. */
function relevanceOf(scene: Scene, source: Source, nature: Nature): number {
  const { state } = scene;
  const service = state.services[source.service];
  if (nature === 'traffic' && [...service.sources.values()].some((other) => joinedLate(scene, other)))
    return TRAFFIC_IN_ROLLOUT;
  if (nature === 'node' && ![...service.sources.values()].flatMap(metricsOf).some((metric) => metric.nature === 'cpu'))
    return OWN_MACHINE;
  if (state.requests.count === 0 || !SUMMARISED_BY_TRACES.includes(nature)) return 1;
  // A service that no traced request passed through slowed none of them.
  return service.criticalPath.count > 0 ? BESIDE_TRACES : BESIDE_TRACES ** 2;
}

function findingOf(scene: Scene, source: Source, metric: Metric, peersOf: (name: string) => Peers): Finding | null {
  const { nature } = metric;
  if (nature === 'inert') return null;
  const { rise, fall, ownFloor, peerFloor, fault, explainedBy = null } = READINGS[nature];
  const { series, unit } = readingsOf(metric);
  if (!mayHaveShifted(scene, source, series, OPTIONS[nature])) return null;
  const peer = peersOf(metric.name);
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
      return Math.max(ownFloor * low, peerFloor * peer.level, fromNothing ? (high - low) / MOST_FLOORS : 0);
    },
    leastNoise: Math.max(ownFloor / 2, peer.roughness),
    weight: ({ direction, fromStart, since, until }) =>
      (direction > 0 ? rise : fall) *
      (fromStart && nature === 'memory' ? MEMORY_DRIFT : 1) *
      relevanceOf(scene, source, nature) *
      (PER_REQUEST.includes(nature) && servedNothing(source, since, until) ? IDLE : 1),
  });
}

/** The share of its requests that a service failed, or a number in proportion to it across services. */
function failedShare(source: Source, metric: Metric, { fact }: Finding): number {
  const change = Math.abs(fact.value - (fact.usual ?? 0));
  if (metric.nature === 'success' || IS_A_SHARE.test(metric.unit) || IS_A_SHARE.test(metric.name)) return change;
  const [requests] = requestsOf(source);
  return change / ((requests && typicalOf(requests)) || 1);
}

export function metricFindings(scene: Scene): Finding[] {
  const peersOf = peerFinder(scene);
  const found: { source: Source; metric: Metric; finding: Finding }[] = [];
  for (const source of scene.state.sources) {
    for (const metric of metricsOf(source)) {
      const finding = findingOf(scene, source, metric, peersOf);
      if (finding) found.push({ source, metric, finding });
    }
  }
  // Errors that rise from nothing all look infinitely large. They are diluted on their way up through the callers,
  // so among services that show them, the one that fails the largest share of its requests is nearest the cause.
  const failing = found.filter(({ finding }) => finding.fault === 'errors');
  for (const group of groupBy(failing, ({ metric }) => metric.name).values()) {
    const shares = group.map(({ source, metric, finding }) => failedShare(source, metric, finding));
    const largest = Math.max(...shares.filter((_, i) => group[i].finding.strength >= TROUBLE / 2), 0);
    for (const [i, { finding }] of group.entries()) finding.strength *= Math.min(1, shares[i] / largest) ** 0.3;
  }
  return found.map(({ finding }) => finding);
}
