import { UNKNOWN } from '../tables.js';

type Timeline = { time: number; version: string }[];

function versionAt(timeline: Timeline | undefined, time: number): string | undefined {
  return timeline?.findLast((entry) => entry.time <= time)?.version;
}

/** Which version ran where and when, for rows that do not say. */
export class Versions {
  private readonly timelines = new Map<string, Timeline>();

  constructor(private readonly otherwise = UNKNOWN) {}

  /** A deployment with no instance is the whole service's. */
  deployed(service: string, instance: string | null, time: number, version: string): void {
    const key = `${service}\n${instance ?? ''}`;
    const timeline = this.timelines.get(key) ?? [];
    timeline.splice(timeline.findLastIndex((entry) => entry.time <= time) + 1, 0, { time, version });
    this.timelines.set(key, timeline);
  }

  /** An instance's own word outranks a service's deployment, since old and new instances overlap during one. */
  reported(service: string, instance: string, time: number, version: string): void {
    const timeline = this.timelines.get(`${service}\n${instance}`);
    if (versionAt(timeline, time) !== version)
      this.deployed(service, instance, timeline ? time : Number.NEGATIVE_INFINITY, version);
  }

  at(service: string, instance: string | null, time: number): string {
    const own = instance === null ? undefined : versionAt(this.timelines.get(`${service}\n${instance}`), time);
    return own ?? versionAt(this.timelines.get(`${service}\n`), time) ?? this.otherwise;
  }
}
