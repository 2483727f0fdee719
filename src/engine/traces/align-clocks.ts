/** Puts a trace's spans on one clock. A callee's span that lies outside its call would count as the caller's own time. */
import type { Instance, Operation } from '../state.js';
import { readInTrace, SKEW_MS } from '../time/clock.js';
import { NONE, type TraceTree } from './trace-tree.js';

/** How far the child's clock is ahead of its parent's, or 0 where their times fit or need not. */
function skewOf({ start, duration }: TraceTree, operations: Operation[], parent: number, child: number): number {
  const offset = start[child] - start[parent];
  if ((offset >= 0 && offset <= duration[parent]) || duration[child] > duration[parent]) return 0;
  if (operations[child].kind === 'consumer' || operations[parent].kind === 'producer') return 0;
  const skew = offset - (duration[parent] - duration[child]) / 2;
  return Math.abs(skew) > SKEW_MS ? skew : 0;
}

/** `operations` and `instances` are by span. Only a trace that is measured for good may teach the clocks. */
export function alignClocks(tree: TraceTree, operations: Operation[], instances: Instance[], learns: boolean): void {
  const waiting: [span: number, skew: number, topOffset: number][] = [];
  for (let span = 0; span < tree.size; span++) {
    if (tree.parent[span] === NONE) waiting.push([span, 0, instances[span].clock.offset]);
  }
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const [span, skew, topOffset] = next;
    for (let child = tree.firstChild[span]; child !== NONE; child = tree.nextSibling[child]) {
      const crosses = instances[child] !== instances[span];
      if (crosses && operations[child].kind === 'consumer') {
        waiting.push([child, 0, instances[child].clock.offset]);
        continue;
      }
      const total = crosses ? skew + skewOf(tree, operations, span, child) : skew;
      waiting.push([child, total, topOffset]);
      if (!crosses || !learns) continue;
      readInTrace(instances[child].clock, total);
      if (tree.parent[span] === NONE || skew === 0) instances[span].clock.inTraces ??= 0;
    }
    tree.start[span] -= skew + topOffset;
  }
  tree.link();
}

export function showsSkew(tree: TraceTree, operations: Operation[], instances: Instance[]): boolean {
  for (let span = 0; span < tree.size; span++) {
    const parent = tree.parent[span];
    if (parent >= 0 && instances[parent] !== instances[span] && skewOf(tree, operations, parent, span) !== 0)
      return true;
  }
  return false;
}
