/** Each service's span latency in tumbling windows: the heatmap's cells. */

import type { LatencyCell, Service, State } from '../state.js';
import { tumble, widthToCover } from '../time/windows.js';
import { addToSketch, createSketch, mergeSketch, quantileOf } from './sketch.js';

const MAX_COLUMNS = 60;

/** A span counts in the window in which it started, as it does for `tumble(time, …)` in a query. */
export function observeLatency(state: State, service: Service, start: number, duration: number): void {
  // The key is a small integer, which a Map finds much faster than a time.
  const column = Math.floor(start / state.windowMs) - Math.floor(state.gridStart / state.windowMs);
  if (column < 0) return;
  let cell = service.latency.get(column);
  if (!cell) {
    cell = { sketch: createSketch(), p99: Number.NaN };
    service.latency.set(column, cell);
  }
  addToSketch(cell.sketch, duration);
  cell.p99 = Number.NaN;
}

export function p99Of(cell: LatencyCell): number {
  if (Number.isNaN(cell.p99)) cell.p99 = quantileOf(cell.sketch, 0.99);
  return cell.p99;
}

/** A service's cells at a width no narrower than the grid's own. The grid is left as it is. */
export function cellsAt(state: State, service: Service, width: number): Map<number, LatencyCell> {
  if (width === state.windowMs) return service.latency;
  const first = tumble(state.gridStart, state.windowMs);
  const cells = new Map<number, LatencyCell>();
  for (const [column, { sketch }] of service.latency) {
    const wider = Math.floor((first + column * state.windowMs) / width) - Math.floor(state.gridStart / width);
    const cell = cells.get(wider) ?? { sketch: createSketch(), p99: Number.NaN };
    mergeSketch(cell.sketch, sketch);
    cells.set(wider, cell);
  }
  return cells;
}

/** The width follows the time played so far, never the incident's end, which the engine must not know. */
export function columnWidthAt(state: State, now: number): number {
  return widthToCover(state.gridStart, now, MAX_COLUMNS);
}

export function widenGrid(state: State, now: number): void {
  const width = columnWidthAt(state, now);
  if (width <= state.windowMs) return;
  for (const service of state.services) service.latency = cellsAt(state, service, width);
  state.revisedWindows = new Set([...state.revisedWindows].map((start) => tumble(start, width)));
  state.windowMs = width;
}
