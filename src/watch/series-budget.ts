/**
 * Keeps a live engine within {@link MAX_SERIES} by giving up metrics. Those of instances that have gone are the first.
 * After them, one goes for every service at once, so that none is judged on more evidence than another.
 */
import { counted } from '../common/format.js';
import { metricsOf } from '../engine/fleet.js';
import type { Nature } from '../engine/series/metric-nature.js';
import type { Instance, State } from '../engine/state.js';

/** The engine keeps some kilobytes for each series, and looks at all of them for each verdict. */
const MAX_SERIES = 20_000;
const GONE_MS = 10 * 60_000;

/** Metrics that show harm are kept longest, then those that count requests, and then those that might explain it. */
function worthOf(nature: Nature): number {
  if (/latency|errors|success|backlog/.test(nature)) return 3;
  if (/traffic|restarts/.test(nature)) return 2;
  return nature === 'other' || nature === 'inert' ? 0 : 1;
}

/** One that only the baseline has had no metrics since. */
function hasGone({ partitions: { metrics } }: Instance, { cursor, start, inBaseline }: State): boolean {
  return (
    cursor - (metrics?.lastArrival ?? (inBaseline ? cursor : start)) > Math.max(GONE_MS, 3 * (metrics?.interval ?? 0))
  );
}

export class SeriesBudget {
  /** The names of the metrics that have been given up. */
  readonly shed = new Set<string>();
  private checkedCount = 0;

  enforce(state: State): void {
    // Rows that were offered before a metric was given up can bring it back, so any new series may have to go.
    if (state.metricCount !== this.checkedCount && (state.metricCount > MAX_SERIES || this.shed.size > 0))
      this.giveUp(state);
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

  private giveUp(state: State): void {
    const { shed } = this;
    for (const instance of state.instances) {
      if (state.metricCount <= MAX_SERIES || !hasGone(instance, state)) continue;
      state.metricCount -= metricsOf(instance).length;
      instance.metrics.clear();
    }
    const byName = new Map<string, { name: string; series: number; worth: number }>();
    for (const { name, nature } of state.instances.flatMap(metricsOf)) {
      const tally = byName.get(name) ?? { name, series: 0, worth: -1 };
      if (tally.series++ === 0) byName.set(name, tally);
      if (!shed.has(name)) tally.worth = Math.max(tally.worth, worthOf(nature));
    }
    for (const { name, series } of [...byName.values()].sort((a, b) => a.worth - b.worth || b.series - a.series)) {
      if (state.metricCount <= MAX_SERIES && !shed.has(name)) return;
      for (const instance of state.instances) instance.metrics.delete(name);
      state.metricCount -= series;
      shed.add(name);
    }
  }
}
