/** Turns one trace into observations: whose time it was, who called whom, what failed first, and what steps ran. */

import { logMs } from '../operations.js';
import type { Ledger } from '../series/ledger.js';
import { createDetailedSeries, createSeries } from '../series/series.js';
import type { Instance, Link, OpenTrace, Operation, Requests, Site, State } from '../state.js';
import { alignClocks, showsSkew } from './align-clocks.js';
import { walkCriticalPath } from './critical-path.js';
import { DUPLICATE, givenStartOf, NONE, selfTime, TraceTree, wasDeclined } from './trace-tree.js';

const MAX_STEPS = 200;
const MAX_PATHS = 100;

const tree = new TraceTree();
/** By span of the loaded trace. */
const operations: Operation[] = [];
const instances: Instance[] = [];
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

function createLink(isAsync: boolean): Link {
  const [gap, failures, unanswered] = [createDetailedSeries(), createDetailedSeries(), createDetailedSeries()];
  return { gap, failures, unanswered, isAsync, operations: new Map() };
}

const [createCallLink, createMessageLink] = [(): Link => createLink(false), (): Link => createLink(true)];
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
      const { kind, service, role } = operations[span];
      if (role === 'untimed' && kind !== 'consumer') continue;
      const serves = kind === 'server' || kind === 'consumer';
      // A call that was made outside any request serves nobody.
      const begins = isRoot && kind !== 'client' && kind !== 'producer';
      const enters = parent === NONE ? begins || serves : operations[parent].service !== service || kind === 'consumer';
      this.measureSpan(span, enters);
      if (enters) entries.push(span);
    }
    for (const entry of entries) this.measureRun(entry);
    if (root !== NONE) this.measureRequest(root);
    const { received } = this.trace;
    for (let at = 0; at < received.length; at += 2) {
      const consumer = received[at];
      const message = this.state.messages.get(received[at + 1]);
      if (message && tree.parent[consumer] === NONE)
        this.recordMessage(this.state.sites[message.site], message.sent, consumer);
    }
  }

  private measureSpan(span: number, enters: boolean): void {
    const operation = operations[span];
    const outgoing =
      operation.kind === 'client' || operation.kind === 'producer' || (operation.kind === 'unknown' && !enters);
    const site = this.state.sites[tree.site[span]];
    const time = tree.start[span];
    let waitedFor = 0;
    let answer = NONE;
    let link: Link | null = null;
    for (let child = tree.firstChild[span]; child !== NONE; child = tree.nextSibling[child]) {
      const { service: callee, kind, role } = operations[child];
      if (kind === 'consumer' || (operation.kind === 'producer' && callee !== operation.service)) {
        this.recordMessage(site, givenStartOf(this.trace, span) + tree.duration[span], child);
        continue;
      }
      if (role !== 'untimed') waitedFor++;
      if (callee === operation.service) continue;
      link = this.recordCall(span, callee, tree.failed[child] | (outgoing ? tree.failed[span] : 0), 0);
      answer = child;
      if (outgoing) this.ledger.entry(operation.callees, callee, present);
    }
    if (outgoing && link && waitedFor === 1) {
      this.ledger.observe(link.gap, time, logMs(tree.duration[span] - tree.duration[answer]), this.id);
      return;
    }
    const isCall = waitedFor === 0 && (outgoing || operation.peer !== -1) && operation.role !== 'pool';
    if (isCall && this.measureUnanswered(span)) return;
    if (!enters && (operation.role === 'pool' || (isCall && operation.address !== null)))
      this.recordRequest(operation.requests, span);
    this.ledger.observe(site.selfTime, time, logMs(selfTime(tree, span)), this.id);
  }

  /** A call whose callee left no span: a database or queue, or a service that is down. False if the callee is unknown. */
  private measureUnanswered(span: number): boolean {
    const { callees, peer, requests } = operations[span];
    const traced = callees.size > 0;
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
    if (traced) return true;
    this.ledger.observe(link.gap, tree.start[span], logMs(tree.duration[span]), this.id);
    this.recordRequest(requests, span);
    return true;
  }

  private recordCall(span: number, callee: number, failed: number, unanswered: number): Link {
    const link = this.ledger.entry(instances[span].links, callee, createCallLink);
    this.ledger.entry(link.operations, operations[span].id, present);
    this.ledger.observe(link.failures, tree.start[span], failed, this.id);
    this.ledger.observe(link.unanswered, tree.start[span], unanswered, this.id);
    return link;
  }

  private recordMessage(from: Site, sent: number, consumer: number): void {
    const { ledger, state, id } = this;
    const { service, queueWait } = operations[consumer];
    const time = tree.start[consumer];
    ledger.entry(state.operations[from.operation].consumers, service, present);
    // No message shows a consumer's clock, so the wait is by the two senders' own: an offset is then only a constant.
    ledger.observe(queueWait, time, logMs(Math.max(1, givenStartOf(this.trace, consumer) - sent)), id);
    const sender = state.instances[from.instance];
    if (sender.service !== service)
      ledger.observe(ledger.entry(sender.links, service, createMessageLink).failures, time, 0, id);
  }

  private recordRequest({ duration, failures }: Requests, span: number, took = logMs(tree.duration[span])): void {
    this.ledger.observe(duration, tree.start[span], took, this.id);
    this.ledger.observe(failures, tree.start[span], tree.failed[span], this.id);
  }

  /** A run is everything that one service did for one request, from the span by which the request entered it. */
  private measureRun(entry: number): void {
    const { ledger, id } = this;
    const operation = operations[entry];
    const time = tree.start[entry];
    let failedInside = false;
    let failedBelow = false;
    // A request that is declined ends early with nobody at fault, so its steps say nothing.
    let whole = !wasDeclined(this.trace, entry);
    let lastCall = NONE;
    mark++;
    runSteps.length = 0;
    waiting.push(entry);
    for (let span = waiting.pop(); span !== undefined; span = waiting.pop()) {
      const { callees, peer, kind, role, id: operationId } = operations[span];
      for (let log = tree.firstLog[span]; log !== NONE; log = tree.nextLog[log])
        addStep(stepKey('log', this.trace.logs[2 * log + 1]));
      if (role === 'untimed' && span !== entry) continue;
      if (tree.failed[span]) {
        if (role !== 'pool' && (callees.size > 0 || peer !== -1)) failedBelow = true;
        else failedInside = true;
      }
      // A call is named by the span that answers it, since clients often give all their calls one name.
      const isCall = callees.size > 0 && kind !== 'producer';
      const mayBeAnswered = kind === 'client' && (peer === -1 || this.state.services[peer].kind === 'service');
      if (span !== entry && !isCall && !mayBeAnswered) addStep(stepKey('operation', operationId));
      if (isCall && tree.firstChild[span] === NONE) whole = false;
      for (let child = tree.firstChild[span]; child !== NONE; child = tree.nextSibling[child]) {
        const step = operations[child];
        if (step.kind === 'consumer') continue;
        if (step.service === operation.service) waiting.push(child);
        else {
          addStep(stepKey('operation', step.id));
          if (tree.failed[child]) failedBelow = true;
          if (lastCall === NONE || tree.start[child] > tree.start[lastCall]) lastCall = child;
        }
      }
    }
    // A call whose answer was not recorded is a gap in the data, not a step that vanished.
    if (whole) this.recordSteps(operation, time, lastCall === NONE ? -1 : operations[lastCall].service);
    const took = logMs(tree.duration[entry]);
    ledger.observe(this.state.sites[tree.site[entry]].duration, time, took, id);
    this.recordRequest(operation.requests, entry, took);
    this.recordRequest(this.state.services[operation.service].served, entry, took);
    ledger.observe(instances[entry].failures, time, tree.failed[entry], id);
    ledger.observe(instances[entry].ownFailures, time, failedInside && !failedBelow ? 1 : 0, id);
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
    instances[span] = state.instances[site.instance];
  }
  if (state.hasSkew || showsSkew(tree, operations, instances)) {
    alignClocks(tree, operations, instances, !ledger.provisional);
    state.hasSkew ||= !ledger.provisional;
  }
  new Measurement(state, ledger, id, trace).measure();
  return tree.duplicates;
}
