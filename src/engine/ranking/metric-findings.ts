import { metricsOf } from '../fleet.js';
import { type Nature, unitInName } from '../metric-nature.js';
import { readingsOf } from '../metrics.js';
import { median } from '../robust.js';
import type { FaultKind } from '../snapshot.js';
import type { Metric } from '../state.js';
import type { Finding, Scene } from './finding.js';
import { levelFinding } from './level-findings.js';
import { type LevelOptions, levelOf } from './level-shift.js';

interface Reading {
  /** How much a rise and a fall say about the service itself. */
  rise: number;
  fall: number;
  /** Floors under the spread, as shares of the series' own level and of the same metric's level across services. */
  ownFloor: number;
  peerFloor: number;
  fault: FaultKind;
  /** Callers inherit it. */
  symptom?: true;
}

/** Causes outweigh symptoms, and symptoms outweigh what a service only shares with others. */
const READINGS: Record<Exclude<Nature, 'inert'>, Reading> = {
  cpu: { rise: 1, fall: 0, ownFloor: 0.15, peerFloor: 0.25, fault: 'cpu' },
  memory: { rise: 1, fall: 0, ownFloor: 0.08, peerFloor: 0.04, fault: 'memory' },
  disk: { rise: 0.7, fall: 0, ownFloor: 0.25, peerFloor: 0.25, fault: 'disk' },
  saturation: { rise: 0.7, fall: 0, ownFloor: 0.2, peerFloor: 0.1, fault: 'other', symptom: true },
  latency: { rise: 0.8, fall: 0, ownFloor: 0.12, peerFloor: 0.03, fault: 'latency', symptom: true },
  'outgoing-latency': { rise: 0.6, fall: 0, ownFloor: 0.15, peerFloor: 0.03, fault: 'network', symptom: true },
  errors: { rise: 0.8, fall: 0, ownFloor: 0.3, peerFloor: 0.3, fault: 'errors', symptom: true },
  'outgoing-errors': { rise: 0.6, fall: 0, ownFloor: 0.3, peerFloor: 0.3, fault: 'errors', symptom: true },
  success: { rise: 0, fall: 0.9, ownFloor: 0.005, peerFloor: 0, fault: 'errors', symptom: true },
  traffic: { rise: 0.25, fall: 0.6, ownFloor: 0.15, peerFloor: 0.02, fault: 'behaviour' },
  node: { rise: 0.25, fall: 0, ownFloor: 0.15, peerFloor: 0.25, fault: 'other' },
  other: { rise: 0.6, fall: 0.6, ownFloor: 0.15, peerFloor: 0.1, fault: 'other' },
};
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

/** Each metric's typical level across services. */
function peerLevels({ state }: Scene): Map<string, number> {
  const levels = new Map<string, number[]>();
  for (const source of state.sources) {
    for (const metric of metricsOf(source)) {
      if (metric.nature === 'inert') continue;
      const level = Math.abs(levelOf(readingsOf(metric).series, OPTIONS[metric.nature]).typical);
      if (!(level > 0)) continue;
      const known = levels.get(metric.name);
      if (known) known.push(level);
      else levels.set(metric.name, [level]);
    }
  }
  return new Map([...levels].map(([name, values]) => [name, median(values)]));
}

export function metricFindings(scene: Scene): Finding[] {
  const peers = peerLevels(scene);
  const findings: Finding[] = [];
  for (const source of scene.state.sources) {
    for (const metric of metricsOf(source)) {
      const { nature } = metric;
      if (nature === 'inert') continue;
      const { rise, fall, ownFloor, peerFloor, fault, symptom = false } = READINGS[nature];
      const { series, unit } = readingsOf(metric);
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
        inherited: symptom,
        felt: nature === 'latency' || nature === 'errors' || nature === 'success' || nature === 'traffic',
        signal: 'metrics',
        measure: () => labelOf(metric),
        unit,
        // A fall is measured against where it ended, so that falling to a tenth counts like rising tenfold.
        floor: ({ level, usual }) =>
          Math.max(
            ownFloor * Math.max(Math.min(Math.abs(level), Math.abs(usual)), Math.abs(usual) / 20),
            peerFloor * (peers.get(metric.name) ?? 0),
          ),
        weight: ({ direction, fromStart }) =>
          (direction > 0 ? rise : fall) * (fromStart && nature === 'memory' ? MEMORY_DRIFT : 1),
      });
      if (finding) findings.push(finding);
    }
  }
  return findings;
}
