/** Tells a rollout from an autoscaler that wakes a Deployment. Kubernetes words both as scaling a replica set up from 0. */
import { LRUCache } from 'lru-cache';

/** The count before came in version 1.26, after the new one, and later moved in front of it. */
const SCALED = /^Scaled (up|down) replica set (\S+) (?:from (\d+) )?to (\d+)(?: from (\d+))?/;
const MAX_DEPLOYMENTS = 20_000;
/** A Deployment follows its autoscaler at once, but their events come from different clocks. */
const WAKING_MS = 10_000;

interface Scaling {
  replicaSet: string;
  isUp: boolean;
  from?: number;
  to: number;
}

export function scalingIn(message: string): Scaling | undefined {
  const [, direction, replicaSet, before, to, from = before] = SCALED.exec(message) ?? [];
  if (!replicaSet) return undefined;
  return { replicaSet, isUp: direction === 'up', from: from === undefined ? undefined : Number(from), to: Number(to) };
}

/** What each Deployment last did. It outlives a document or a request, since events may come one at a time. */
export class Scalings {
  private readonly running = new LRUCache<string, { replicaSet: string; rolledOutAt?: number }>({
    max: MAX_DEPLOYMENTS,
  });
  private readonly wokenAt = new LRUCache<string, number>({ max: MAX_DEPLOYMENTS });

  noteWaking(deployment: string, time: number): void {
    this.wokenAt.set(deployment, time);
  }

  noteAsleep(deployment: string, replicaSet: string): void {
    this.running.set(deployment, { replicaSet });
  }

  /** Notes a scaling, and says whether it starts a rollout. The same event gets the same answer when it is sent again. */
  startsRollout(deployment: string, { replicaSet, isUp, from, to }: Scaling, time: number): boolean {
    const running = this.running.get(deployment);
    if (running?.replicaSet === replicaSet) return running.rolledOutAt === time && isUp && !from;
    const isWoken = !running && Math.abs(time - (this.wokenAt.get(deployment) ?? Number.NaN)) <= WAKING_MS;
    const isRollout = isUp && !isWoken && (from === undefined ? to === 1 : from === 0);
    if (isUp || !running) this.running.set(deployment, { replicaSet, rolledOutAt: isRollout ? time : undefined });
    return isRollout;
  }
}
