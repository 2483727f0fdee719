/**
 * Keeps a live engine within {@link MAX_SERIES} by giving up metrics. Those of instances that have long gone are the
 * first. Then the least telling go: from instances that have stopped, and only after that for every service at once, so
 * that none is judged on more evidence than another. They come back when there is room, as after a rolling deploy.
 */
import { counted } from '../common/format.js';
import { metricsOf } from '../engine/fleet.js';
import type { Nature } from '../engine/series/metric-nature.js';
import type { Instance, State } from '../engine/state.js';

/** The engine keeps some kilobytes for each series, and looks at all of them for each verdict. */
const MAX_SERIES = 20_000;
/** Metrics are only taken back up to this, so that none comes and goes with each new pod. */
const ROOMY_SERIES = 0.85 * MAX_SERIES;
const STOPPED_MS = 90_000;
/** Until then, the last numbers of an instance that has died may explain an outage. */
const GONE_MS = 10 * 60_000;
/** Long enough for a metric that was taken back to have come from every instance. */
const REVIEW_MS = 5 * 60_000;
const WORTHS = [0, 1, 2, 3];

interface Tally {
  name: string;
  series: number;
  worth: number;
}

/** Metrics that show harm are kept longest, then those that count requests, and then those that might explain it. */
function worthOf(nature: Nature): number {
  if (/latency|errors|success|backlog/.test(nature)) return 3;
  if (/traffic|restarts/.test(nature)) return 2;
  return nature === 'other' || nature === 'inert' ? 0 : 1;
}

/** One that only the baseline has had no metrics since. */
function isSilent({ partitions: { metrics } }: Instance, { cursor, start, inBaseline }: State, ms: number): boolean {
  return cursor - (metrics?.lastArrival ?? (inBaseline ? cursor : start)) > Math.max(ms, 3 * (metrics?.interval ?? 0));
}

function sendingIn(state: State): Instance[] {
  return state.instances.filter((instance) => instance.metrics.size > 0 && !isSilent(instance, state, STOPPED_MS));
}

function drop(state: State, { metrics }: Instance, name: string): void {
  state.metricCount -= metrics.get(name)?.size ?? 0;
  metrics.delete(name);
}

function dropFromSilent(state: State, ms: number, mostWorth = Number.POSITIVE_INFINITY): void {
  for (const instance of state.instances) {
    if (instance.metrics.size === 0 || !isSilent(instance, state, ms)) continue;
    for (const [name, variants] of instance.metrics)
      if ([...variants.values()].every(({ nature }) => worthOf(nature) <= mostWorth)) drop(state, instance, name);
  }
}

/** The largest first, and of equals the newest, which has the least history to lose. */
function talliesOf(instances: Instance[]): Tally[] {
  const byName = new Map<string, Tally>();
  for (const { name, nature } of instances.flatMap(metricsOf)) {
    const tally = byName.get(name) ?? { name, series: 0, worth: 0 };
    if (tally.series++ === 0) byName.set(name, tally);
    tally.worth = Math.max(tally.worth, worthOf(nature));
  }
  return [...byName.values()].reverse().sort((a, b) => b.series - a.series);
}

export class SeriesBudget {
  /** The metrics that have been given up, in that order, with the series that each had for each instance of the fleet. */
  readonly shed = new Map<string, { perInstance: number; worth: number }>();
  private checkedCount = 0;
  private reviewedAt = 0;

  enforce(state: State): void {
    // Rows that were offered before a metric was given up can bring it back.
    if (state.metricCount !== this.checkedCount && this.shed.size > 0) this.dropShed(state);
    if (state.metricCount > MAX_SERIES) this.makeRoom(state);
    else if (this.shed.size > 0 && state.cursor - this.reviewedAt >= REVIEW_MS) this.takeBack(state);
    this.checkedCount = state.metricCount;
  }

  /** A sentence on what has been given up, if anything has. */
  describe(): string[] {
    const { size } = this.shed;
    if (size === 0) return [];
    return [
      `There are too many series to follow live, so it leaves out ${counted(size, 'metric')}. A replay has them all.`,
    ];
  }

  private dropShed(state: State): void {
    for (const instance of state.instances)
      for (const name of instance.metrics.keys()) if (this.shed.has(name)) drop(state, instance, name);
  }

  private makeRoom(state: State): void {
    dropFromSilent(state, GONE_MS);
    for (const worth of WORTHS) {
      if (state.metricCount > MAX_SERIES) dropFromSilent(state, STOPPED_MS, worth);
      if (state.metricCount > MAX_SERIES) this.giveUp(state, worth);
    }
  }

  private giveUp(state: State, mostWorth: number): void {
    const sending = sendingIn(state);
    for (const { name, series, worth } of talliesOf(sending)) {
      if (state.metricCount <= MAX_SERIES) return;
      if (worth > mostWorth) continue;
      for (const instance of state.instances) drop(state, instance, name);
      this.shed.set(name, { perInstance: series / sending.length, worth });
      this.reviewedAt = state.cursor;
    }
  }

  private takeBack(state: State): void {
    this.reviewedAt = state.cursor;
    const sending = sendingIn(state);
    // A fleet that is silent says nothing of how large it will be.
    if (sending.length === 0) return;
    let room = ROOMY_SERIES - sending.flatMap(metricsOf).length;
    for (const [name, { perInstance }] of [...this.shed].reverse().sort(([, a], [, b]) => b.worth - a.worth)) {
      if (perInstance * sending.length > room) continue;
      room -= perInstance * sending.length;
      this.shed.delete(name);
    }
  }
}
