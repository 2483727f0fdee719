import { metricsOf } from '../fleet.js';
import { type Nature, unitInName } from '../metric-nature.js';
import { readingsOf } from '../metrics.js';
import { median } from '../robust.js';
import type { FaultKind } from '../snapshot.js';
import type { Metric } from '../state.js';
import type { Finding, Scene } from './finding.js';
import { levelFinding } from './level-findings.js';
import { type LevelOptions, levelOf } from './level-shift.js';
import { groupBy } from './log-groups.js';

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
  traffic: { rise: 0.2, fall: 0.8, ownFloor: 0.1, peerFloor: 0.02, fault: 'behaviour', explainedBy: 'callers' },
  node: { rise: 0.25, fall: 0, ownFloor: 0.15, peerFloor: 0.25, fault: 'other' },
  other: { rise: 0.6, fall: 0.6, ownFloor: 0.1, peerFloor: 0.1, fault: 'other' },
};
/** Traces measure latency request by request, so where there are traces a summary of it adds little. */
const LATENCY_BESIDE_TRACES = 0.5;
/** Something from nothing has no scale but its own, so no change counts as more than this many floors. */
const MOST_FLOORS = 100;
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

function peersByName({ state }: Scene): Map<string, Peers> {
  const metrics = state.sources.flatMap(metricsOf).filter(({ nature }) => nature !== 'inert');
  const middleOf = (values: number[]): number => median(values.filter((value) => value > 0)) || 0;
  return new Map(
    [...groupBy(metrics, ({ name }) => name)].map(([name, members]) => {
      const analyses = members.map((metric) => levelOf(readingsOf(metric).series, OPTIONS[metric.nature]));
      const occasional = members.some(({ nature }) => READINGS[nature as 'errors'].fault === 'errors');
      const level = middleOf(analyses.map(({ typical, background }) => Math.abs(occasional ? background : typical)));
      return [name, { level, roughness: middleOf(analyses.map(({ roughness }) => roughness)) }];
    }),
  );
}

export function metricFindings(scene: Scene): Finding[] {
  const peers = peersByName(scene);
  const traced = scene.state.requests.count > 0;
  const findings: Finding[] = [];
  for (const source of scene.state.sources) {
    for (const metric of metricsOf(source)) {
      const { nature } = metric;
      if (nature === 'inert') continue;
      const { rise, fall, ownFloor, peerFloor, fault, explainedBy = null } = READINGS[nature];
      const { series, unit } = readingsOf(metric);
      const peer = peers.get(metric.name) as Peers;
      const redundant = traced && (nature === 'latency' || nature === 'outgoing-latency');
      const finding = levelFinding(scene, {
        source,
        series,
        sibling(other) {
          const same = other.metrics.get(metric.name)?.get(metric.attributes);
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
        // A fall is measured against where it ended, so that falling to a tenth counts like rising tenfold.
        floor: ({ level, usual }) => {
          const [low, high] = [Math.abs(level), Math.abs(usual)].sort((a, b) => a - b);
          return Math.max(ownFloor * low, peerFloor * peer.level, low < high / 1e4 ? high / MOST_FLOORS : 0);
        },
        leastNoise: Math.max(ownFloor / 2, peer.roughness),
        weight: ({ direction, fromStart }) =>
          (direction > 0 ? rise : fall) *
          (fromStart && nature === 'memory' ? MEMORY_DRIFT : 1) *
          (redundant ? LATENCY_BESIDE_TRACES : 1),
      });
      if (finding) findings.push(finding);
    }
  }
  return findings;
}
