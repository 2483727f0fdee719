/** What every detector reads: the engine's state, and what is worked out from it once for all of them. */

import type { Series } from '../engine/series/series.js';
import type { DeploymentEvent, Instance, State } from '../engine/state.js';
import type { CallGraph } from '../engine/traces/call-graph.js';
import type { LogGroup } from './detectors/log-groups.js';
import type { Flow } from './harm/flows.js';
import type { Symptom } from './result.js';
import type { View } from './views.js';

export interface Scene {
  state: State;
  graph: CallGraph;
  /** The stretch that is looked at. `now` is the newest event of any service, unless it is an episode in the past. */
  from: number;
  now: number;
  view: View;
  symptom: { service: number; kind: Symptom['kind'] } | null;
  /** Production's services, or those beside the symptom. */
  isJudged(service: number): boolean;
  flows: Flow[];
  /** Among those, the requests that each service serves, by its id. */
  servedFlows: Map<number, Flow>;
  /** For each instance with no normal past of its own, the siblings to judge it by. */
  standIns: Map<Instance, Instance[]>;
  /** By service id. */
  logGroups: LogGroup[][];
  deployments: Map<number, DeploymentEvent[]>;
  /** The stand-ins' series that have been pooled, by the first of them. */
  pools: Map<Series, { members: Series[]; pooled: Series }>;
}
