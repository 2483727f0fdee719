import { metricsOf } from '../engine/fleet.js';
import type { State } from '../engine/state.js';

/** The engine keeps some kilobytes for each series, and looks at all of them for each verdict. */
const MAX_SERIES = 20_000;

/**
 * Keeps a live engine within {@link MAX_SERIES} by giving up metrics. One goes for every service at once, so that
 * none is judged on more evidence than another. Those whose names mean nothing to the engine go first, the largest first.
 */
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

  private giveUp(state: State): void {
    const { shed } = this;
    const byName = new Map<string, { name: string; series: number; worth: number }>();
    for (const { name, nature } of state.instances.flatMap(metricsOf)) {
      const tally = byName.get(name) ?? { name, series: 0, worth: shed.has(name) ? -1 : 0 };
      if (tally.series++ === 0) byName.set(name, tally);
      if (tally.worth === 0 && nature !== 'other' && nature !== 'inert') tally.worth = 1;
    }
    for (const { name, series } of [...byName.values()].sort((a, b) => a.worth - b.worth || b.series - a.series)) {
      if (state.metricCount <= MAX_SERIES && !shed.has(name)) return;
      for (const instance of state.instances) instance.metrics.delete(name);
      state.metricCount -= series;
      shed.add(name);
    }
  }
}

/** What a verdict must admit when the live engine had too many series. */
export function shedLines(shed = 0): string[] {
  return shed > 0
    ? [`There are too many series to follow live, so ${shed} metrics are left out. A replay has them all.`]
    : [];
}
