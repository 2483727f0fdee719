/** A series' windows as columns, on the scale on which they are searched. */
import { grown } from '../../common/typed-arrays.js';
import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import type { Scale } from './scale.js';

/** A snapshot searches thousands of series, so each user keeps one of these and fills it again. */
export class Cells {
  length = 0;
  /** When the first window of each cell began, and its last. A cell's level is `sum / weight`. */
  from = new Float64Array(256);
  last = new Float64Array(256);
  weight = new Float64Array(256);
  sum = new Float64Array(256);

  clear(): this {
    this.length = 0;
    return this;
  }

  add(from: number, weight: number, sum: number): void {
    const cell = this.length++;
    if (cell === this.from.length) this.grow();
    this.from[cell] = this.last[cell] = from;
    this.weight[cell] = weight;
    this.sum[cell] = sum;
  }

  private grow(): void {
    for (const column of ['from', 'last', 'weight', 'sum'] as const) this[column] = grown(this[column], this.length);
  }

  fill(windows: readonly number[], scale: Scale): this {
    this.clear();
    for (let at = 0; at < windows.length; at += STRIDE) {
      const weight = windows[at + COUNT];
      this.add(windows[at], weight, weight * scale.to(windows[at + SUM] / weight));
    }
    return this;
  }

  /** Of the first `end` cells together. NaN for none. */
  level(end = this.length): number {
    let sum = 0;
    for (let cell = 0; cell < end; cell++) sum += this.sum[cell];
    return sum / this.totalWeight(end);
  }

  totalWeight(end = this.length): number {
    let weight = 0;
    for (let cell = 0; cell < end; cell++) weight += this.weight[cell];
    return weight;
  }

  /** The level that half of the weight lies under, by selection. It uses the cells up. */
  takeMedian(): number {
    const { weight, sum: levels } = this;
    for (let cell = 0; cell < this.length; cell++) levels[cell] /= weight[cell];
    let left = this.totalWeight() / 2;
    let pivot = Number.NaN;
    for (let high = this.length; high > 0; ) {
      pivot = levels[high >> 1];
      let under = 0;
      let equal = 0;
      for (let cell = 0; cell < high; cell++) {
        if (levels[cell] < pivot) under += weight[cell];
        else if (!(levels[cell] > pivot)) equal += weight[cell];
      }
      const side = left <= under ? -1 : left <= under + equal ? 0 : 1;
      if (side === 0) break;
      if (side > 0) left -= under + equal;
      let kept = 0;
      for (let cell = 0; cell < high; cell++) {
        if (!(side * (levels[cell] - pivot) > 0)) continue;
        levels[kept] = levels[cell];
        weight[kept++] = weight[cell];
      }
      high = kept;
    }
    return pivot;
  }
}
