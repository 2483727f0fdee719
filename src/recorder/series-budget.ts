import { metricsOf } from '../engine/fleet.js';
import type { State } from '../engine/state.js';

/** The engine keeps some kilobytes for each series, and looks at all of them for each verdict. */
const MOST_SERIES = 20_000;

/**
 * Keeps a live engine within {@link MOST_SERIES} by giving up metrics. One goes for every service at once, so that
 * none is judged on more evidence than another. Those whose names mean nothing to the engine go first, the largest first.
 */
export function shedMetrics(state: State, shed: Set<string>): void {
  if (
    state.metricCount <= MOST_SERIES &&
    !state.sources.some(({ metrics }) => [...metrics.keys()].some((name) => shed.has(name)))
  )
    return;
  const byName = new Map<string, { series: number; telling: boolean }>();
  for (const { name, nature } of state.sources.flatMap(metricsOf)) {
    const tally = byName.get(name) ?? { series: 0, telling: false };
    byName.set(name, {
      series: tally.series + 1,
      telling: tally.telling || (nature !== 'other' && nature !== 'inert'),
    });
  }
  // Rows that were offered before a metric was given up can bring it back.
  const rank = ([name, { telling }]: [string, { telling: boolean }]): number => (shed.has(name) ? -1 : Number(telling));
  for (const [name, { series }] of [...byName].sort((a, b) => rank(a) - rank(b) || b[1].series - a[1].series)) {
    if (state.metricCount <= MOST_SERIES && !shed.has(name)) return;
    for (const source of state.sources) source.metrics.delete(name);
    state.metricCount -= series;
    shed.add(name);
  }
}
