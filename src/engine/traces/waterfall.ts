/** One trace as a tree with its critical path, lined up span by span with a normal trace of the same request. */
import { walkCriticalPath } from './critical-path.js';
import { spanKindOf } from './span-meaning.js';
import { NONE, selfTime } from './trace-tree.js';

export interface TraceSpan {
  id: string;
  parentId: string | null;
  service: string;
  operation: string;
  kind: string | null;
  start: number;
  durationMs: number;
  error: boolean;
}

export interface Trace {
  id: string;
  /** In any order, and never none. */
  spans: TraceSpan[];
}

export interface TracePair {
  /** The service that the trace was chosen for. */
  service: string;
  /** The text of the fact that the trace is an example of, or null if it was chosen for being slow. */
  exampleOf: string | null;
  trace: Trace;
  usual: Trace | null;
}

/** A span in one trace. Times are milliseconds since that trace began. */
export interface Timing {
  from: number;
  to: number;
  /** The time in which none of its children was running. */
  ownMs: number;
  /** The stretches in which the whole request was waiting for this span's own work. */
  critical: [from: number, to: number][];
  error: boolean;
}

/** A step of the request. It is new if `usual` is null and there is a usual trace, and missing if `now` is null. */
export interface Step {
  service: string;
  operation: string;
  /** Set where the step is one call to another service, so that its own time was spent between the two. */
  callee: string | null;
  /** The index of the step that called it. */
  parent: number | null;
  now: Timing | null;
  usual: Timing | null;
}

interface SpanNode extends Timing {
  span: TraceSpan;
  index: number;
  /** By start. */
  children: SpanNode[];
}

/** Names the same step in two traces, although the operation may hold an id or a number. */
export function stepKey({ service, operation }: Pick<TraceSpan, 'service' | 'operation'>): string {
  return `${service}\0${operation.replace(/\b[a-f-]{0,64}\d[\da-f-]{0,128}\b/gi, '#')}`;
}

/** The stretches of a span that none of the given children, which are in order of start, covers. */
function gapsBetween({ from, to }: SpanNode, children: readonly SpanNode[]): Timing['critical'] {
  const gaps: Timing['critical'] = [];
  let reached = from;
  for (const child of [...children, { from: to, to }]) {
    if (Math.min(child.from, to) > reached) gaps.push([reached, Math.min(child.from, to)]);
    reached = Math.max(reached, child.to);
  }
  return gaps;
}

/** Uses the ranking's own measures, so that the picture and the score agree. The path starts at the longest root. */
function measure(nodes: readonly SpanNode[], roots: readonly SpanNode[]): void {
  const tree = {
    start: nodes.map(({ from }) => from),
    duration: nodes.map(({ span }) => span.durationMs),
    firstChild: nodes.map(() => NONE),
    nextSibling: nodes.map(() => NONE),
  };
  for (const { index, children } of nodes) {
    for (const child of children.toSorted((a, b) => a.to - b.to)) {
      tree.nextSibling[child.index] = tree.firstChild[index];
      tree.firstChild[index] = child.index;
    }
  }
  const onPath = new Set<SpanNode>();
  const longest = roots.reduce((a, b) => (b.span.durationMs > a.span.durationMs ? b : a));
  walkCriticalPath(tree, longest.index, (index) => onPath.add(nodes[index]));
  for (const node of nodes) node.ownMs = selfTime(tree, node.index);
  for (const node of onPath)
    node.critical = gapsBetween(
      node,
      node.children.filter((child) => onPath.has(child)),
    );
}

/** The trace's trees. A span whose parent is unknown, or is its own descendant, starts one. */
function treesOf(spans: readonly TraceSpan[]): SpanNode[] {
  const distinct = new Map(spans.map((span) => [`${span.id}\0${span.service}\0${span.kind}`, span]));
  const sorted = [...distinct.values()].sort(
    (a, b) => a.start - b.start || b.durationMs - a.durationMs || (a.id < b.id ? -1 : 1),
  );
  const nodes = sorted.map((span, index): SpanNode => {
    const from = span.start - sorted[0].start;
    return { span, index, from, to: from + span.durationMs, ownMs: 0, critical: [], error: span.error, children: [] };
  });
  // Zipkin gives a call's client and server one id: the server half hangs from the client, and takes the children.
  const isServer = ({ span }: SpanNode): boolean => spanKindOf(span.kind) === 'server';
  const clients = new Map(nodes.filter((node) => !isServer(node)).map((node) => [node.span.id, node]));
  const servers = new Map(nodes.filter(isServer).map((node) => [node.span.id, node]));
  const orphans = nodes.filter((node) => {
    const { id, parentId } = node.span;
    const parent =
      (isServer(node) && clients.get(id)) || (parentId !== null && (servers.get(parentId) ?? clients.get(parentId)));
    if (parent) parent.children.push(node);
    return !parent;
  });

  const seen = new Set<SpanNode>();
  const roots = [...orphans, ...nodes].filter((root) => {
    if (seen.has(root)) return false;
    const tree = [root];
    for (const node of tree) {
      seen.add(node);
      node.children = node.children.filter((child) => !seen.has(child));

      for (const child of node.children) tree.push(child);
    }
    return true;
  });
  measure(nodes, roots);
  return roots;
}

type Match = [now: SpanNode | undefined, usual: SpanNode | undefined];

/** Pairs siblings by name, the first with the first. Those only in the usual trace come last. */
function matchSiblings(now: readonly SpanNode[], usual: readonly SpanNode[]): Match[] {
  const waiting = new Map<string, SpanNode[]>();
  for (const node of usual.toReversed()) {
    const key = stepKey(node.span);
    if (!waiting.get(key)?.push(node)) waiting.set(key, [node]);
  }
  const matches = now.map((node): Match => [node, waiting.get(stepKey(node.span))?.pop()]);
  const missing = [...waiting.values()].flat().sort((a, b) => a.from - b.from);
  return [...matches, ...missing.map((node): Match => [undefined, node])];
}

function timingOf(node: SpanNode | undefined): Timing | null {
  return node ? { from: node.from, to: node.to, ownMs: node.ownMs, critical: node.critical, error: node.error } : null;
}

/** With no kinds recorded, a client span is one that its own service started and that holds only a remote span. */
function calleeOf({ span, children }: SpanNode, caller: Step | undefined): string | null {
  const kind = spanKindOf(span.kind);
  const isClient = kind === 'client' || (kind === 'unknown' && caller?.service === span.service);
  return isClient && children.length === 1 && children[0].span.service !== span.service
    ? children[0].span.service
    : null;
}

/** The steps of both traces, each after its caller, depth first. */
export function compareTraces(trace: Trace, usual: Trace | null): Step[] {
  const steps: Step[] = [];
  const pending: { match: Match; parent: number | null }[] = [];
  const visitLater = (matches: Match[], parent: number | null): void => {
    for (const match of matches.reverse()) pending.push({ match, parent });
  };
  visitLater(matchSiblings(treesOf(trace.spans), usual ? treesOf(usual.spans) : []), null);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [now, before] = next.match;
    const node = (now ?? before) as SpanNode;
    const { service, operation } = node.span;
    const callee = calleeOf(node, steps[next.parent ?? NONE]);
    steps.push({ service, operation, callee, parent: next.parent, now: timingOf(now), usual: timingOf(before) });
    visitLater(matchSiblings(now?.children ?? [], before?.children ?? []), steps.length - 1);
  }
  return steps;
}

/** The share of the two traces' steps that both have: 1 for the same request, 0 for unrelated ones. */
export function likeness(trace: Trace, other: Trace): number {
  const steps = compareTraces(trace, other);
  return steps.filter(({ now, usual }) => now && usual).length / steps.length;
}
