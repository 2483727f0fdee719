/** Which spans a request was really waiting for. Parallel and background work delays nobody. */
import { NONE, type SpanTree } from './trace-tree.js';

/** A child may seem to end this long after the next one starts, since clocks differ and timestamps are rounded. */
const OVERLAP_MS = 1;

const waiting: number[] = [];

/**
 * Visits the spans that the root was waiting for, each with its own milliseconds on that path.
 * From a span's end, go back to the child that ended last, then to the one that ended last before that began, and so on.
 * Only durations cross from one machine to another, so skewed clocks shift no time between services.
 */
export function walkCriticalPath(tree: SpanTree, root: number, visit: (span: number, ownMs: number) => void): void {
  const { start, duration, firstChild, nextSibling } = tree;
  waiting.push(root);
  for (let span = waiting.pop(); span !== undefined; span = waiting.pop()) {
    let own = duration[span];
    let before = Number.POSITIVE_INFINITY;
    for (let child = firstChild[span]; child !== NONE; child = nextSibling[child]) {
      // A child longer than the time that is left was not waited for: it is background work.
      if (start[child] + duration[child] > before + OVERLAP_MS || duration[child] > own + OVERLAP_MS) continue;
      own -= duration[child];
      before = start[child];
      waiting.push(child);
    }
    visit(span, Math.max(0, own));
  }
}
