/** Turns one trace into observations: whose time it was, who called whom, what failed first, and what steps ran. */

import type { Ledger } from '../series/ledger.js';
import { createSeries } from '../series/series.js';
import type { Instance, Link, OpenTrace, Operation, State } from '../state.js';
import { walkCriticalPath } from './critical-path.js';
import { DUPLICATE, NONE, selfTime, TraceTree } from './trace-tree.js';

/** Timestamps say little below this, and the logarithm of zero would swamp every mean. */
const SHORTEST_MS = 0.01;
const MAX_STEPS = 200;
const MAX_PATHS = 100;

const tree = new TraceTree();
/** By span of the loaded trace. */
const operations: Operation[] = [];
const sources: Instance[] = [];
const entries: number[] = [];
const waiting: number[] = [];
/** Marks that let each step of a run, and each service of a trace, be counted once without making a set. */
const stepMarks: number[] = [];
const serviceMarks: number[] = [];
const serviceOwnMs: number[] = [];
const runSteps: number[] = [];
const touchedServices: number[] = [];
let mark = 0;

/** A step of a run is an operation, the service's own or one that it calls, or a kind of log line. */
export function stepKey(what: 'operation' | 'log', id: number): number {
  return 2 * id + (what === 'log' ? 1 : 0);
}

export function isLogStep(key: number): boolean {
  return (key & 1) === 1;
}

export function idOfStep(key: number): number {
  return key >> 1;
}

function scramble(key: number): number {
  const mixed = Math.imul(key + 1, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
}

function logMs(ms: number): number {
  return Math.log(Math.max(SHORTEST_MS, ms));
}

const createLink = (): Link => ({ gap: createSeries(), failures: createSeries(), unanswered: createSeries() });
const present = (): true => true;

class Measurement {
  constructor(
    private readonly state: State,
    private readonly ledger: Ledger,
    private readonly id: string,
    private readonly trace: OpenTrace,
  ) {}

  measure(): void {
    let root = NONE;
    entries.length = 0;
    for (let span = 0; span < tree.size; span++) {
      if (tree.parent[span] === DUPLICATE) continue;
      const isRoot = tree.isRoot(this.trace, span);
      if (isRoot && (root === NONE || tree.duration[span] > tree.duration[root])) root = span;
      const parent = tree.parent[span];
      const { kind, service } = operations[span];
      const serves = kind === 'server' || kind === 'consumer';
      const enters = parent === NONE ? isRoot || serves : operations[parent].service !== service;
      this.measureSpan(span, enters);
      if (enters) entries.push(span);
    }
    for (const entry of entries) this.measureRun(entry);
    if (root !== NONE) this.measureRequest(root);
  }

  private measureSpan(span: number, enters: boolean): void {
    const operation = operations[span];
    const first = tree.firstChild[span];
    const outgoing =
      operation.kind === 'client' || operation.kind === 'producer' || (operation.kind === 'unknown' && !enters);

    for (let child = first; child !== NONE; child = tree.nextSibling[child]) {
      const callee = operations[child].service;
      if (callee === operation.service) continue;

      const link = this.recordCall(span, callee, tree.failed[child] | (outgoing ? tree.failed[span] : 0), 0);
      if (!outgoing) continue;
      this.ledger.entry(operation.callees, callee, present);
      // A consumer runs after its producer has returned, so their durations have nothing to do with each other.
      if (operations[child].kind === 'consumer' || operation.kind === 'producer') continue;
      if (child === first && tree.nextSibling[child] === NONE) {
        this.ledger.observe(link.gap, tree.start[span], logMs(tree.duration[span] - tree.duration[child]), this.id);
        return;
      }
    }
    if (first === NONE && (outgoing || operation.peer !== -1) && this.measureUnanswered(span)) return;
    if (operation.kind === 'producer' && this.measureUnanswered(span)) return;
    this.ledger.observe(
      this.state.sites[tree.site[span]].selfTime,
      tree.start[span],
      logMs(selfTime(tree, span)),
      this.id,
    );
  }

  /** A call whose callee left no span: a database or queue, or a service that is down. False if the callee is unknown. */
  private measureUnanswered(span: number): boolean {
    const { callees, peer, kind } = operations[span];
    const traced = callees.size > 0 && kind !== 'producer';
    const callee = !traced
      ? peer
      : callees.size === 1
        ? (callees.keys().next().value as number)
        : callees.has(peer)
          ? peer
          : -1;
    // Where the callee usually leaves a span, this one's time cannot be split between the two, so it is no one's.
    if (callee === -1) return traced;
    const link = this.recordCall(span, callee, tree.failed[span], tree.failed[span]);
    if (!traced) this.ledger.observe(link.gap, tree.start[span], logMs(tree.duration[span]), this.id);
    return true;
  }

  private recordCall(span: number, callee: number, failed: number, unanswered: number): Link {
    const link = this.ledger.entry(sources[span].links, callee, createLink);
    this.ledger.observe(link.failures, tree.start[span], failed, this.id);
    this.ledger.observe(link.unanswered, tree.start[span], unanswered, this.id);
    return link;
  }

  /** A run is everything that one service did for one request, from the span by which the request entered it. */
  private measureRun(entry: number): void {
    const { ledger, id } = this;
    const operation = operations[entry];
    const time = tree.start[entry];
    let failedInside = false;
    let failedBelow = false;
    let whole = true;
    let lastCall = NONE;
    mark++;
    runSteps.length = 0;
    waiting.push(entry);
    for (let span = waiting.pop(); span !== undefined; span = waiting.pop()) {
      const { callees, peer, kind, id: operationId } = operations[span];
      for (let log = tree.firstLog[span]; log !== NONE; log = tree.nextLog[log])
        addStep(stepKey('log', this.trace.logs[2 * log + 1]));
      if (tree.failed[span]) {
        if (callees.size > 0 || peer !== -1) failedBelow = true;
        else failedInside = true;
      }
      // A call is named by the span that answers it, since clients often give all their calls one name.
      const isCall = callees.size > 0 && kind !== 'producer';
      if (span !== entry && !isCall) addStep(stepKey('operation', operationId));
      if (isCall && tree.firstChild[span] === NONE) whole = false;
      for (let child = tree.firstChild[span]; child !== NONE; child = tree.nextSibling[child]) {
        const step = operations[child];
        if (step.service === operation.service) waiting.push(child);
        else if (step.kind !== 'consumer') {
          addStep(stepKey('operation', step.id));
          if (tree.failed[child]) failedBelow = true;
          if (lastCall === NONE || tree.start[child] > tree.start[lastCall]) lastCall = child;
        }
      }
    }
    // A call whose answer was not recorded is a gap in the data, not a step that vanished.
    if (whole) this.recordSteps(operation, time, lastCall === NONE ? -1 : operations[lastCall].service);
    ledger.observe(this.state.sites[tree.site[entry]].duration, time, logMs(tree.duration[entry]), id);
    ledger.observe(sources[entry].failures, time, tree.failed[entry], id);
    ledger.observe(sources[entry].ownFailures, time, failedInside && !failedBelow ? 1 : 0, id);
  }

  private recordSteps({ runs, steps, paths }: Operation, time: number, lastCallee: number): void {
    const { ledger, id } = this;
    let path = 0;
    for (const key of runSteps) {
      // Ordinary log lines stay out of the path: their templates shift as the miner learns, and many are optional.
      if (!isLogStep(key) || this.state.logKinds[idOfStep(key)].isError) path = (path + scramble(key)) & 0x3fffffff;
      if (steps.size < MAX_STEPS || steps.has(key)) ledger.observe(ledger.entry(steps, key, createSeries), time, 1, id);
    }
    const known =
      paths.get(path) ??
      (paths.size < MAX_PATHS && ledger.entry(paths, path, () => ({ runs: createSeries(), lastCallee })));
    if (known) ledger.observe(known.runs, time, 1, id);
    ledger.observe(runs, time, 1, id);
  }

  private measureRequest(root: number): void {
    const { ledger, id, state } = this;
    const time = tree.start[root];
    let failed = 0;
    mark++;
    touchedServices.length = 0;
    for (let span = 0; span < tree.size; span++) {
      failed |= tree.failed[span];
      touch(operations[span].service);
    }
    walkCriticalPath(tree, root, addOwnTime);
    ledger.observe(state.requests, time, failed, id);
    for (const service of touchedServices) {
      ledger.observe(state.services[service].criticalPath, time, serviceOwnMs[service], id);
      if (failed) ledger.observe(state.services[service].failedRequests, time, 1, id);
    }
  }
}

function addStep(key: number): void {
  if (stepMarks[key] !== mark) runSteps.push(key);
  stepMarks[key] = mark;
}

function touch(service: number): void {
  if (serviceMarks[service] === mark) return;
  serviceMarks[service] = mark;
  serviceOwnMs[service] = 0;
  touchedServices.push(service);
}

/** A call's own time is the wait for its callee, so it goes to the callee where we know who that is. */
function addOwnTime(span: number, ownMs: number): void {
  const { service, peer, callees } = operations[span];
  const child = tree.firstChild[span];
  const owner =
    child === NONE
      ? callees.size === 0 && peer !== -1
        ? peer
        : service
      : callees.size > 0
        ? operations[child].service
        : service;
  touch(owner);
  serviceOwnMs[owner] += ownMs;
}

/** Returns how many of the trace's spans were duplicates. */
export function measureTrace(state: State, ledger: Ledger, id: string, trace: OpenTrace): number {
  if (trace.spans.length === 0) return 0;
  tree.load(trace, (site) => state.operations[state.sites[site].operation].kind === 'server');
  while (stepMarks.length < 2 * Math.max(state.operations.length, state.logKinds.length)) stepMarks.push(0);
  while (serviceMarks.length < state.services.length) {
    serviceMarks.push(0);
    serviceOwnMs.push(0);
  }
  for (let span = 0; span < tree.size; span++) {
    const site = state.sites[tree.site[span]];
    operations[span] = state.operations[site.operation];
    sources[span] = state.sources[site.source];
  }
  new Measurement(state, ledger, id, trace).measure();
  return tree.duplicates;
}
