/** How each nature of metric is read. */
import type { Nature } from '../../engine/series/metric-nature.js';
import type { FaultKind } from '../result.js';
import type { LevelOptions } from '../statistics/level-shift.js';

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
export const READINGS: Record<Exclude<Nature, 'inert'>, Reading> = {
  cpu: { rise: 1.1, fall: 0, ownFloor: 0.12, peerFloor: 0.12, fault: 'cpu' },
  memory: { rise: 1.1, fall: 0, ownFloor: 0.07, peerFloor: 0.03, fault: 'memory' },
  disk: { rise: 0.7, fall: 0, ownFloor: 0.25, peerFloor: 0.25, fault: 'disk' },
  saturation: { rise: 0.7, fall: 0, ownFloor: 0.2, peerFloor: 0.1, fault: 'other', explainedBy: 'callees' },
  backlog: { rise: 0.7, fall: 0, ownFloor: 0.2, peerFloor: 0.1, fault: 'backlog', explainedBy: 'callees' },
  restarts: { rise: 0.9, fall: 0, ownFloor: 0.2, peerFloor: 0.1, fault: 'crash' },
  headroom: { rise: 0, fall: 0.5, ownFloor: 0.15, peerFloor: 0.05, fault: 'other' },
  runtime: { rise: 0.25, fall: 0, ownFloor: 0.3, peerFloor: 0.25, fault: 'other' },
  'outgoing-traffic': {
    rise: 0.2,
    fall: 0.3,
    ownFloor: 0.15,
    peerFloor: 0.05,
    fault: 'behaviour',
    explainedBy: 'callers',
  },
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

function optionsFor({ rise, fall, ownFloor }: Reading): LevelOptions {
  const directions = ([1, -1] as const).filter((direction) => (direction > 0 ? rise : fall) > 0);
  return { logarithmic: false, leastChange: 2 * ownFloor, directions };
}

export const OPTIONS = Object.fromEntries(
  Object.entries(READINGS).map(([nature, reading]) => [nature, optionsFor(reading)]),
);
