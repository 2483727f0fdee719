import { LRUCache } from 'lru-cache';
import { UNKNOWN } from '../tables.js';

type Timeline = { time: number; version: string }[];

/** Pods come and go for as long as a recorder runs. This is twice as many as a tally tells apart. */
const MAX_INSTANCES = 20_000;

function versionAt(timeline: Timeline | undefined, time: number): string | undefined {
  return timeline?.findLast((entry) => entry.time <= time)?.version;
}

/** Which version ran where and when, for rows that do not say. */
export class Versions {
  private readonly ofServices = new Map<string, Timeline>();
  private readonly ofInstances = new LRUCache<string, Timeline>({ max: MAX_INSTANCES });

  constructor(private readonly otherwise = UNKNOWN) {}

  /** A deployment with no instance is the whole service's. */
  deployed(service: string, instance: string | null, time: number, version: string): void {
    const [timelines, key] = instance ? [this.ofInstances, `${service}\n${instance}`] : [this.ofServices, service];
    const timeline = timelines.get(key) ?? [];
    timeline.splice(timeline.findLastIndex((entry) => entry.time <= time) + 1, 0, { time, version });
    timelines.set(key, timeline);
  }

  /** An instance's own word outranks a service's deployment, since old and new instances overlap during one. */
  reported(service: string, instance: string, time: number, version: string): void {
    const timeline = this.timelineOf(service, instance);
    if (versionAt(timeline, time) !== version)
      this.deployed(service, instance, timeline ? time : Number.NEGATIVE_INFINITY, version);
  }

  at(service: string, instance: string | null, time: number): string {
    const own = versionAt(this.timelineOf(service, instance), time);
    return own ?? versionAt(this.ofServices.get(service), time) ?? this.otherwise;
  }

  private timelineOf(service: string, instance: string | null): Timeline | undefined {
    return instance && this.ofInstances.size > 0 ? this.ofInstances.get(`${service}\n${instance}`) : undefined;
  }
}
