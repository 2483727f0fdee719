/** The lab incidents in `incidents/`. This file holds their answers. */
import type { FaultName } from './faults.js';
import type { ServiceName } from './protocol.js';

export interface Scenario {
  name: string;
  culprit: ServiceName;
  fault: FaultName;
  /** How long the shop is healthy for. */
  calmSeconds: number;
  /** A service that gets a harmless deploy shortly before the fault. */
  decoy?: ServiceName;
}

export const SCENARIOS: Scenario[] = [
  { name: 'alder', culprit: 'shipping', fault: 'delay', calmSeconds: 55 },
  { name: 'birch', culprit: 'cart', fault: 'leak', calmSeconds: 42 },
  { name: 'cedar', culprit: 'checkout', fault: 'bad-deploy', calmSeconds: 48 },
  { name: 'elm', culprit: 'catalog', fault: 'cpu', calmSeconds: 60 },
  { name: 'fir', culprit: 'inventory', fault: 'early-return', calmSeconds: 51 },
  { name: 'hazel', culprit: 'payments', fault: 'exception', calmSeconds: 58, decoy: 'checkout' },
  { name: 'juniper', culprit: 'shipping', fault: 'crash-loop', calmSeconds: 46 },
  { name: 'larch', culprit: 'inventory', fault: 'slow-deploy', calmSeconds: 44 },
  { name: 'maple', culprit: 'checkout', fault: 'early-return', calmSeconds: 62 },
  { name: 'oak', culprit: 'payments', fault: 'cpu', calmSeconds: 49, decoy: 'cart' },
  { name: 'pine', culprit: 'catalog', fault: 'delay', calmSeconds: 53, decoy: 'gateway' },
  { name: 'rowan', culprit: 'gateway', fault: 'leak', calmSeconds: 45 },
  { name: 'spruce', culprit: 'cart', fault: 'crash-loop', calmSeconds: 57 },
  { name: 'willow', culprit: 'payments', fault: 'slow-deploy', calmSeconds: 50 },
  { name: 'yew', culprit: 'inventory', fault: 'exception', calmSeconds: 47 },
];
