/** Finds the operations that a share of the harm is about. */

import { groupBy } from '../../common/group-by.js';
import type { Link, Operation, Requests, Service, Site } from '../../engine/state.js';
import type { Scene } from '../scene.js';

/** Each of its operations, on every instance that runs it. */
export function sitesOf(scene: Scene, { instances }: Service): Map<Operation, Site[]> {
  const sites = [...instances.values()].flatMap((instance) => [...instance.sites.values()]);
  return groupBy(sites, ({ operation }) => scene.state.operations[operation]);
}

export function worstOperation(
  scene: Scene,
  links: Link[],
  badness: (requests: Requests) => number,
): Operation | undefined {
  const operations = links.flatMap((link) => [...link.operations.keys()].map((id) => scene.state.operations[id]));
  return operations
    .map((operation) => ({ operation, bad: badness(operation.requests) }))
    .sort((a, b) => b.bad - a.bad)[0]?.operation;
}
