/** Lets a snapshot count traces that are still open without changing what comes later. */
import { grown } from '../../common/typed-arrays.js';
import { COUNT, SQUARES, STRIDE, SUM } from './layout.js';
import { noteTrace, observe, type Series, unsettle, windowFor } from './series.js';

const NUMBERS_KEPT = 7;

/** The only way in which measuring a trace writes to the state, so that a provisional measurement can be undone. */
export class Ledger {
  /** For each provisional observation: its series, and what it overwrote there. */
  private readonly observed: Series[] = [];
  private numbers = new Float64Array(0);
  private readonly traces: (string | null)[] = [];
  private readonly additions: [Map<number, unknown>, number][] = [];

  constructor(readonly provisional: boolean) {}

  observe(series: Series, time: number, value: number, trace: string): void {
    const at = windowFor(series, time, !this.provisional);
    if (this.provisional) this.keep(series, at);
    observe(series, time, value, at);
    noteTrace(series, time, value, trace);
  }

  private keep(series: Series, at: number): void {
    let next = NUMBERS_KEPT * this.observed.length;
    this.observed.push(series);
    this.numbers = grown(this.numbers, next + NUMBERS_KEPT);
    const { numbers } = this;
    numbers[next++] = at;
    numbers[next++] = series.windows[at];
    numbers[next++] = series.windows[at + SUM];
    numbers[next++] = series.windows[at + SQUARES];
    numbers[next++] = series.sum;
    numbers[next++] = series.peakValue;
    numbers[next] = series.peakTime;
    this.traces.push(series.peakTrace, series.lastTrace, series.firstTrace);
  }

  /** The map's value for `key`, made with `create` if there is none. */
  entry<Value>(map: Map<number, Value>, key: number, create: () => Value): Value {
    let value = map.get(key);
    if (value === undefined) {
      value = create();
      map.set(key, value);
      if (this.provisional) this.additions.push([map, key]);
    }
    return value;
  }

  undo(): void {
    const { observed, numbers, traces } = this;
    for (let series = observed.pop(); series; series = observed.pop()) {
      const { windows } = series;
      let next = NUMBERS_KEPT * observed.length;
      const at = numbers[next++];
      unsettle(series, windows[at]);
      windows[at] = numbers[next++];
      windows[at + SUM] = numbers[next++];
      windows[at + SQUARES] = numbers[next++];
      series.sum = numbers[next++];
      series.peakValue = numbers[next++];
      series.peakTime = numbers[next];
      series.firstTrace = traces.pop() ?? null;
      series.lastTrace = traces.pop() ?? null;
      series.peakTrace = traces.pop() ?? null;
      series.count--;
      series.analysis = null;
      if (--windows[at + COUNT] > 0) continue;
      for (let to = at; to + STRIDE < windows.length; to++) windows[to] = windows[to + STRIDE];
      for (let field = 0; field < STRIDE; field++) windows.pop();
    }
    for (const [map, key] of this.additions.splice(0)) map.delete(key);
  }
}
