/** Lets a snapshot count traces that are still open without changing what comes later. */
import { copySeries, observeInTrace, type Series } from './series.js';

/** The only way in which measuring a trace writes to the state, so that a provisional measurement can be undone. */
export class Ledger {
  private readonly originals = new Map<Series, Series>();
  private readonly additions: [Map<number, unknown>, number][] = [];

  constructor(readonly provisional: boolean) {}

  observe(series: Series, time: number, value: number, trace: string): void {
    if (this.provisional && !this.originals.has(series)) {
      this.originals.set(series, copySeries(series));
      series.windows = series.windows.slice();
    }
    observeInTrace(series, time, value, trace);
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
    for (const [series, original] of this.originals) copySeries(original, series);
    for (const [map, key] of this.additions) map.delete(key);
  }
}
