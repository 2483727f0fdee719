/** Links a trace's spans into a tree, without making an object for each. */
import type { OpenTrace } from '../state.js';

/** An open trace holds these numbers for each span, in this order. */
const ID = 0;
const PARENT = 1;
const SITE = 2;
const START = 3;
const DURATION = 4;
const FAILED = 5;
const FIELDS = 6;

export function spansIn({ spans }: OpenTrace): number {
  return spans.length / FIELDS;
}

/** In place of the flag for a failure: the request was the caller's mistake, as when it asks for what does not exist. */
export const DECLINED = -1;

export function wasDeclined({ spans }: OpenTrace, span: number): boolean {
  return spans[span * FIELDS + FAILED] === DECLINED;
}

/** When a span began by its sender's own clock. */
export function givenStartOf({ spans }: OpenTrace, span: number): number {
  return spans[span * FIELDS + START];
}

/** The site of the span that ended last. */
export function lastSiteIn({ spans }: OpenTrace): number | undefined {
  return spans[spans.length - FIELDS + SITE];
}

export const NO_PARENT = -1;
/** Ends a list, and stands for a parent that we have not seen. */
export const NONE = -1;
/** In place of a parent, for the second copy of a span. */
export const DUPLICATE = -2;

/** Spans as columns, linked into a tree. Children are listed from the last to end to the first. */
export interface SpanTree {
  start: ArrayLike<number>;
  duration: ArrayLike<number>;
  firstChild: ArrayLike<number>;
  nextSibling: ArrayLike<number>;
}

/** One trace at a time, in arrays that are reused, since there may be millions of traces. */
export class TraceTree implements SpanTree {
  size = 0;
  duplicates = 0;
  site = new Int32Array(0);
  start = new Float64Array(0);
  duration = new Float64Array(0);
  failed = new Uint8Array(0);
  parent = new Int32Array(0);
  firstChild = new Int32Array(0);
  nextSibling = new Int32Array(0);
  /** Heads and links of each span's list of logs, which are indices into the trace's own `logs`, halved. */
  firstLog = new Int32Array(0);
  nextLog = new Int32Array(0);
  private id = new Int32Array(0);
  /** An open-addressed table from a span's id to its index. */
  private slots = new Int32Array(0);
  private mask = 0;

  /** `isServer` tells which of two spans with one id, as Zipkin writes a call's halves, is the inner one. */
  load({ spans, logs }: OpenTrace, isServer: (site: number) => boolean): void {
    const size = spans.length / FIELDS;
    this.reset(size, logs.length / 2);
    for (let span = 0, at = 0; span < size; span++, at += FIELDS) {
      this.id[span] = spans[at + ID];
      this.site[span] = spans[at + SITE];
      this.start[span] = spans[at + START];
      this.duration[span] = spans[at + DURATION];
      this.failed[span] = Number(spans[at + FAILED] > 0);
      this.parent[span] = NONE;
      this.firstLog[span] = NONE;
      this.register(span, isServer);
    }
    for (let span = 0; span < size; span++) {
      const parentId = spans[span * FIELDS + PARENT];
      if (this.parent[span] === NONE && parentId !== NO_PARENT) {
        const parent = this.slots[this.slotOf(parentId)];
        if (parent !== span) this.parent[span] = parent;
      }
    }
    this.link();
    for (let log = 0; log < logs.length / 2; log++) {
      const span = this.slots[this.slotOf(logs[2 * log])];
      if (span === NONE) continue;
      this.nextLog[log] = this.firstLog[span];
      this.firstLog[span] = log;
    }
  }

  /** Lists each span's children. To be called again if their times are changed. */
  link(): void {
    this.firstChild.fill(NONE, 0, this.size);
    for (let span = 0; span < this.size; span++) if (this.parent[span] >= 0) this.adopt(this.parent[span], span);
  }

  /** Whether the span says that it has no parent, rather than naming one that we have not seen. */
  isRoot({ spans }: OpenTrace, span: number): boolean {
    return this.parent[span] === NONE && spans[span * FIELDS + PARENT] === NO_PARENT;
  }

  private reset(size: number, logCount: number): void {
    if (size > this.id.length) {
      const room = 2 * size;
      for (const name of ['id', 'site', 'parent', 'firstChild', 'nextSibling', 'firstLog'] as const)
        this[name] = new Int32Array(room);
      this.start = new Float64Array(room);
      this.duration = new Float64Array(room);
      this.failed = new Uint8Array(room);
    }
    if (logCount > this.nextLog.length) this.nextLog = new Int32Array(2 * logCount);
    this.mask = (4 << (31 - Math.clz32(size | 1))) - 1;
    if (this.mask >= this.slots.length) this.slots = new Int32Array(this.mask + 1);
    for (let slot = 0; slot <= this.mask; slot++) this.slots[slot] = NONE;
    this.size = size;
    this.duplicates = 0;
  }

  private slotOf(id: number): number {
    let slot = id & this.mask;
    while (this.slots[slot] !== NONE && this.id[this.slots[slot]] !== id) slot = (slot + 1) & this.mask;
    return slot;
  }

  private register(span: number, isServer: (site: number) => boolean): void {
    const slot = this.slotOf(this.id[span]);
    const twin = this.slots[slot];
    if (twin === NONE) this.slots[slot] = span;
    else if (this.site[twin] === this.site[span] || this.parent[twin] >= 0) {
      this.parent[span] = DUPLICATE;
      this.duplicates++;
    } else {
      const inner = isServer(this.site[span]) ? span : twin;
      this.parent[inner] = inner === span ? twin : span;
      this.slots[slot] = inner;
    }
  }

  /** Spans mostly come in the order in which they end, so the place is nearly always the front of the list. */
  private adopt(parent: number, child: number): void {
    const { start, duration, firstChild, nextSibling } = this;
    const end = start[child] + duration[child];
    let before = NONE;
    let after = firstChild[parent];
    while (after !== NONE && start[after] + duration[after] > end) {
      before = after;
      after = nextSibling[after];
    }
    nextSibling[child] = after;
    if (before === NONE) firstChild[parent] = child;
    else nextSibling[before] = child;
  }
}

/** A span's time that none of its children covers. Children that overlap count once. */
export function selfTime({ start, duration, firstChild, nextSibling }: SpanTree, span: number): number {
  let own = duration[span];
  // Offsets from the span's start keep the precision that epoch times lack.
  let coveredFrom = duration[span];
  for (let child = firstChild[span]; child !== NONE; child = nextSibling[child]) {
    const offset = start[child] - start[span];
    const from = Math.max(0, offset);
    const to = Math.min(coveredFrom, offset + duration[child]);
    if (to <= from) continue;
    own -= to - from;
    coveredFrom = from;
  }
  return own;
}
