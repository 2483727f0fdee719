/** Lets a snapshot count traces that are still open without changing what comes later. */
import { STRIDE } from './layout.js';
import { copySeries, observeInTrace, openWidthOf, type Series } from './series.js';

/** A series as it was. Open traces touch only its last few windows, so only those are copied, from `from` on. */
interface Original {
  fields: Series;
  from: number;
  tail: number[];
}

/** The only way in which measuring a trace writes to the state, so that a provisional measurement can be undone. */
export class Ledger {
  private readonly originals = new Map<Series, Original>();
  private readonly additions: [Map<number, unknown>, number][] = [];

  constructor(readonly provisional: boolean) {}

  observe(series: Series, time: number, value: number, trace: string): void {
    if (this.provisional) this.keep(series, time);
    observeInTrace(series, time, value, trace);
  }

  private keep(series: Series, time: number): void {
    let original = this.originals.get(series);
    if (!original) {
      original = { fields: copySeries(series), from: series.windows.length, tail: [] };
      this.originals.set(series, original);
    }
    const { windows } = original.fields;
    // Making room gives a series new windows, and leaves the old ones alone.
    if (series.windows !== windows) return;
    let { from } = original;
    while (from > 0 && windows[from - STRIDE] > time - openWidthOf(series)) from -= STRIDE;
    if (from === original.from) return;
    original.tail = windows.slice(from, original.from).concat(original.tail);
    original.from = from;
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
    for (const [series, { fields, from, tail }] of this.originals) {
      for (let at = 0; at < tail.length; at++) fields.windows[from + at] = tail[at];
      fields.windows.length = from + tail.length;
      copySeries(fields, series);
    }
    for (const [map, key] of this.additions) map.delete(key);
  }
}
