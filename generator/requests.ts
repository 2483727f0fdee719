import type { Call, Operation, Service } from './fleet.js';
import type { Instance } from './instances.js';
import { type Failure, grumble, routineLine, stackTrace } from './log-lines.js';
import type { Random } from './random.js';
import type { Recording } from './recording.js';
import type { Scenario } from './scenario.js';

const TIMEOUT_MS = 1000;
const TAIL_SHARE = 0.015;

/** A service as requests find it during the current second. */
export interface Pool {
  running: Instance[];
  /** False until a service that appears late has started; nobody calls it before then. */
  launched: boolean;
  /** How slow the service happens to be just now, around 1. */
  pace: number;
}

interface Outcome {
  end: number;
  /** Why it failed, as the caller would log it. */
  error?: string;
}

/** Walks user requests through the fleet. This is the only way in which a fault reaches other services. */
export class Requests {
  /** Null while the current request is not traced. */
  private traceId: string | null = null;

  constructor(
    private readonly random: Random,
    private readonly scenario: Scenario,
    private readonly pools: Map<Service, Pool>,
    private readonly recording: Recording,
  ) {}

  send(time: number): void {
    const { random, scenario } = this;
    const entry = scenario.fleet[0];
    this.traceId = random.chance(scenario.tracedShare) ? random.hex(32) : null;
    const instance = random.pick(this.poolOf(entry).running);
    if (instance) this.serve(instance, random.pick(entry.operations), time, null);
  }

  private poolOf(service: Service): Pool {
    return this.pools.get(service) as Pool;
  }

  private newSpanId(): string | null {
    return this.traceId && this.random.hex(16);
  }

  private workMs(instance: Instance, operation: Operation, time: number): number {
    const { random } = this;
    const { slowdown, stallMs } = instance.condition;
    const pace =
      this.poolOf(instance.service).pace * instance.pace * (1 + this.scenario.warmUp * instance.coldness(time));
    // A Pareto tail: now and then a request takes ten times as long for no reason.
    const tail = random.chance(TAIL_SHARE) ? Math.min(60, 2 / random.unit() ** 0.7) : 1;
    const stall = stallMs > 0 ? stallMs * random.factor(0.3) : 0;
    return operation.selfMs * random.factor(operation.spread) * pace * tail * slowdown + stall;
  }

  private failureOf({ condition, service }: Instance): Failure | null {
    if (this.random.chance(condition.throws)) return 'bug';
    if (this.random.chance(condition.exhausted)) return 'memory';
    return this.random.chance(service.errorRate) ? 'background' : null;
  }

  private serve(instance: Instance, operation: Operation, start: number, parentId: string | null): Outcome {
    const { random } = this;
    const spanId = this.newSpanId();
    const workMs = this.workMs(instance, operation, start);
    const failure = this.failureOf(instance);
    let outcome: Outcome = { end: start + workMs * 0.6 };
    if (failure) {
      outcome.error = 'status 500';
      if (spanId) this.log(instance, outcome.end, 'error', stackTrace(random, instance.service, failure), spanId);
    } else if (!random.chance(instance.condition.skips)) {
      outcome = this.runStages(instance, operation, outcome.end, spanId);
      outcome.end += workMs * 0.4;
      if (spanId && !outcome.error && random.chance(this.scenario.loggedShare)) {
        this.log(instance, outcome.end, 'info', routineLine(random, operation, outcome.end - start), spanId);
        if (random.chance(0.02)) this.log(instance, start, 'warn', grumble(random), spanId);
      }
    }
    instance.served.add(outcome.end - start, outcome.error !== undefined);
    if (spanId) this.span(instance, operation, 'server', start, outcome, spanId, parentId);
    return outcome;
  }

  private runStages(instance: Instance, operation: Operation, start: number, spanId: string | null): Outcome {
    const outcome: Outcome = { end: start };
    for (const stage of operation.stages) {
      const stageStart = outcome.end;
      for (const call of stage) {
        if (!this.poolOf(call.target.service).launched || !this.random.chance(call.chance)) continue;
        let last: Outcome = { end: stageStart };
        for (let round = 0; round < call.repeats && !last.error; round++) {
          last = this.call(instance, call, last.end + 0.02, spanId);
        }
        if (call.need !== 'background') outcome.end = Math.max(outcome.end, last.end);
        if (call.need === 'required' && last.error) outcome.error = 'status 502';
      }
      if (outcome.error) break;
    }
    return outcome;
  }

  private call(caller: Instance, { target, need }: Call, start: number, parentId: string | null): Outcome {
    const spanId = this.newSpanId();
    const outcome = this.exchange(caller, target, start, spanId);
    caller.called.add(outcome.end - start, outcome.error !== undefined);
    if (spanId) {
      this.span(caller, target, target.service.backend?.spanKind ?? 'client', start, outcome, spanId, parentId);
      if (outcome.error) {
        const message = `call to ${target.service.name} failed: ${outcome.error}`;
        this.log(caller, outcome.end, need === 'required' ? 'error' : 'warn', message, parentId);
      }
    }
    return outcome;
  }

  /** A call as its client sees it: there, served, and back. */
  private exchange(caller: Instance, target: Operation, start: number, spanId: string | null): Outcome {
    const { random } = this;
    const { networkMs, outgoingMs, failedCalls } = caller.condition;
    const arrival = start + this.wireMs(networkMs + outgoingMs);
    if (random.chance(failedCalls)) return { end: arrival, error: 'TLS handshake failed' };
    const callee = random.pick(this.poolOf(target.service).running);
    if (!callee) return { end: arrival, error: 'connection refused' };
    if (random.chance(callee.condition.drops)) return { end: start + TIMEOUT_MS, error: 'deadline exceeded' };
    const outcome = target.service.backend
      ? { end: arrival + this.workMs(callee, target, arrival) }
      : this.serve(callee, target, arrival, spanId);
    outcome.end += this.wireMs(callee.condition.networkMs);
    return outcome;
  }

  private wireMs(delayMs: number): number {
    return 0.15 + this.random.exponential(0.25) + delayMs * this.random.between(0.85, 1.15);
  }

  private span(
    instance: Instance,
    operation: Operation,
    kind: string,
    start: number,
    { end, error }: Outcome,
    spanId: string,
    parentId: string | null,
  ): void {
    if (!this.scenario.spans) return;
    this.recording.add('spans', {
      time: start,
      service: instance.service.name,
      instance: instance.name,
      trace_id: this.traceId as string,
      span_id: spanId,
      parent_id: parentId,
      operation: operation.name,
      kind,
      duration_ms: Math.round((end - start) * 100) / 100,
      error: error !== undefined,
      attributes: operation.service.backend?.attributes,
    });
  }

  private log(instance: Instance, time: number, level: string, message: string, spanId: string | null): void {
    if (!this.scenario.logs) return;
    const { spans } = this.scenario;
    this.recording.add('logs', {
      time,
      service: instance.service.name,
      instance: instance.name,
      version: instance.version,
      level,
      message,
      trace_id: spans ? this.traceId : null,
      span_id: spans ? spanId : null,
    });
  }
}
