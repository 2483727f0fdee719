/** One trace as a tree with its critical path, lined up span by span with a normal trace of the same request. */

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
  /** The index of the step that called it. */
  parent: number | null;
  now: Timing | null;
  usual: Timing | null;
}

interface SpanNode extends Timing {
  span: TraceSpan;
  /** By start. */
  children: SpanNode[];
}

/** Names the same step in two traces, although the operation may hold an id or a number. */
export function stepKey({ service, operation }: Pick<TraceSpan, 'service' | 'operation'>): string {
  return `${service}\0${operation.replace(/\b[\da-f-]*\d[\da-f-]*\b/gi, '#')}`;
}

function ownTime({ from, to, children }: SpanNode): number {
  let [own, reached] = [0, from];
  for (const child of children) {
    own += Math.max(0, Math.min(child.from, to) - reached);
    reached = Math.max(reached, child.to);
  }
  return own + Math.max(0, to - reached);
}

/** Walks back from the end: the request waited for the child that finished last, then for the one before it began. */
function markCriticalPath(roots: readonly SpanNode[]): void {
  const longest = roots.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
  const pending = [{ node: longest, from: longest.from, until: longest.to }];
  for (const { node, from, until } of pending) {
    let reached = until;
    for (const child of node.children.toSorted((a, b) => b.to - a.to)) {
      // A child that outlives its parent was not waited for, but clocks differ a little from host to host.
      const outlives = child.to - node.to > (child.to - child.from) / 2;
      if (outlives || child.from >= reached || child.to <= from) continue;
      if (child.to < reached) node.critical.unshift([child.to, reached]);
      const begins = Math.max(child.from, from);
      pending.push({ node: child, from: begins, until: Math.min(child.to, reached) });
      reached = begins;
    }
    if (reached > from) node.critical.unshift([from, reached]);
  }
}

/** The trace's trees. A span whose parent is unknown, or is its own descendant, starts one. */
function treesOf(spans: readonly TraceSpan[]): SpanNode[] {
  const distinct = new Map(spans.map((span) => [`${span.id}\0${span.service}\0${span.kind}`, span]));
  const sorted = [...distinct.values()].sort(
    (a, b) => a.start - b.start || b.durationMs - a.durationMs || (a.id < b.id ? -1 : 1),
  );
  const nodes = sorted.map((span): SpanNode => {
    const from = span.start - sorted[0].start;
    return { span, from, to: from + span.durationMs, ownMs: 0, critical: [], error: span.error, children: [] };
  });
  // Zipkin gives a call's client and server one id: the server half hangs from the client, and takes the children.
  const isServer = ({ span }: SpanNode): boolean => /server/i.test(span.kind ?? '');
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
      node.ownMs = ownTime(node);
      for (const child of node.children) tree.push(child);
    }
    return true;
  });
  markCriticalPath(roots);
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
    const { service, operation } = ((now ?? before) as SpanNode).span;
    steps.push({ service, operation, parent: next.parent, now: timingOf(now), usual: timingOf(before) });
    visitLater(matchSiblings(now?.children ?? [], before?.children ?? []), steps.length - 1);
  }
  return steps;
}

/** The share of the two traces' steps that both have: 1 for the same request, 0 for unrelated ones. */
export function likeness(trace: Trace, other: Trace): number {
  const steps = compareTraces(trace, other);
  return steps.filter(({ now, usual }) => now && usual).length / steps.length;
}
