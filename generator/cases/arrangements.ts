/** Steps that several cases share. */
import { SECOND } from '../scenario.js';
import type { Answer } from './case.js';
import type { Part } from './shop.js';
import { ageOf, type Exception, type World } from './world.js';

export const SLOW = ['slow', 'latency', 'took', 'takes', 'longer'];
export const FAILING = ['fail', 'error', '500', '503'];
export const TIMES_SLOWER = 'times its own time';
export const SHARE_FAILING = 'share of its requests that fail';

export function blame(culprit: Part, ...mentions: string[][]): Answer {
  return { culprits: [culprit.name], mentions };
}

/** A service that every page needs once, so that the case's size is the number of its requests. */
export function busyService({ seed, shop }: World): Part {
  return seed % 4 < 2 ? shop.catalog : shop.pricing;
}

export function slowDown(world: World, slowdown: number, part = busyService(world)): Answer {
  world.afflict(part, () => ({ slowdown }));
  return blame(part, SLOW);
}

export function breakDown(
  world: World,
  share: number,
  part = busyService(world),
  status = 500,
  exception?: Exception,
): Answer {
  world.afflict(part, () => world.random.chance(share) && { status, exception });
  return blame(part, exception ? [exception.type] : FAILING);
}

/** A process is `slowdown` times slower at its start, and busier, and settles within half a minute. */
export function warmUp(world: World, slowdown: number): void {
  const coldness = (ageMs: number): number => Math.exp(-ageMs / (8 * SECOND));
  world.effects.push(({ instance, time }) => {
    const cold = instance ? coldness(ageOf(instance, time)) : 0;
    return cold > 0.01 && { slowdown: 1 + (slowdown - 1) * cold };
  });
  world.extraCpu = (instance, time) => 0.6 * coldness(ageOf(instance, time) / 4);
}

/** Traffic climbs to `factor` times the usual over the trouble's first half minute. */
export function surge(world: World, factor: number): void {
  world.traffic = (time) =>
    world.troubled(time) ? 1 + (factor - 1) * Math.min(1, (time - world.onset) / (30 * SECOND)) : 1;
}

/** Traffic, and latency a little, follow the time of day. One instance of each service keeps the rows few. */
export function dailyCycle(world: World): void {
  world.signals = ['prometheus'];
  world.traffic = (time) => 1 + 0.6 * Math.sin((2 * Math.PI * time) / (24 * 3600 * SECOND));
  world.effects.push(({ time }) => ({ slowdown: 0.85 + 0.15 * world.traffic(time) }));
  for (const service of world.shop.services) {
    for (const spare of world.instancesOf(service).slice(1)) spare.until = 0;
  }
}

/** Adds a staging copy of the shop, with less traffic, and returns it. */
export function addStaging(world: World): World {
  const staging = world.twin('staging');
  Object.assign(staging, {
    environment: 'staging',
    onset: world.onset,
    recovery: world.recovery,
    durationMs: world.durationMs,
  });
  staging.requestsPerSecond *= world.random.between(0.3, 0.5);
  for (const instance of staging.instances) instance.host = 'ip-10-9-0-17';
  world.neighbour = staging;
  return staging;
}
