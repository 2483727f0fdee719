/** Spans and application logs, as OpenTelemetry's instrumentations write them under the current conventions. */
import type { Row } from '../../../src/engine/tables.js';
import { stackOf } from '../exceptions.js';
import { type Call, hasFailed, type Outcome } from '../play.js';
import { type Attributes, ageOf, type Instance } from '../world.js';
import type { Sink } from './sink.js';

/** A new process opens connections for this long, and then never again. */
const POOL_FILLS_MS = 30_000;

interface Context {
  traceId: string;
  spanId?: string;
  sampled: boolean;
}

export function pathOf({ operation, id }: Call): string {
  return operation.target.replace(':id', String(id));
}

export function errorTypeOf({ status, exception }: Outcome, leastStatus: number): string | undefined {
  if (status) return status >= leastStatus ? String(status) : undefined;
  return exception && (/ECONN\w+/.exec(exception.message)?.[0] ?? exception.type);
}

function exceptionAttributes({ exception }: Outcome): Attributes {
  if (!exception) return {};
  const { type, message } = exception;
  return { 'exception.type': type, 'exception.message': message, 'exception.stacktrace': stackOf(exception) };
}

function messaging(call: Call, type: string): Attributes {
  const topic = call.operation.target;
  return { 'messaging.system': 'kafka', 'messaging.destination.name': topic, 'messaging.operation.type': type };
}

export function databaseAttributes({ part }: Call): Attributes {
  const system = part.kind === 'cache' ? 'redis' : 'postgresql';
  const namespace = part.kind === 'cache' ? '0' : 'shop';
  return {
    'db.system.name': system,
    'db.namespace': namespace,
    'server.address': part.address,
    'server.port': part.port,
  };
}

class Tracer {
  private readonly producers = new Map<Call, string>();

  constructor(private readonly sink: Sink) {}

  private span(
    sender: Instance,
    parent: Context,
    kind: string,
    operation: string,
    outcome: Outcome,
    attributes: Attributes,
  ): Context {
    const { random, signals } = this.sink.world;
    const context = { ...parent, spanId: random.hex(16) };
    if (!parent.sampled || !signals.includes('spans')) return context;
    // The conventions make a 4xx an error of the client's span, and not of the server's.
    const errorType = errorTypeOf(outcome, kind === 'client' ? 400 : 500);
    const row: Row<'spans'> = {
      time: outcome.time,
      service: sender.service.name,
      trace_id: parent.traceId,
      span_id: context.spanId,
      parent_id: parent.spanId,
      operation,
      kind,
      duration_ms: Math.round(outcome.ms * 1000) / 1000,
      error: errorType !== undefined,
    };
    this.sink.add('spans', row, sender, { ...attributes, 'error.type': errorType, ...exceptionAttributes(outcome) });
    return context;
  }

  private log(sender: Instance, context: Context, outcome: Outcome, level: string, text: string): void {
    const { world } = this.sink;
    const time = outcome.time + outcome.ms;
    if (!world.signals.includes('logs') || !world.writesLogs(sender.service, time)) return;
    if (level === 'info' && !context.sampled) return;
    const { exception } = outcome;
    const message = exception ? `${text}\n${stackOf(exception)}` : text;
    const ids = world.signals.includes('spans') ? { trace_id: context.traceId, span_id: context.spanId } : {};
    const attributes = { 'exception.type': exception?.type, 'exception.message': exception?.message };
    this.sink.add('logs', { time, service: sender.service.name, level, message, ...ids }, sender, attributes);
  }

  private querySpans(call: Call, caller: Instance, parent: Context): Context {
    const { operation, client, part, effect } = call;
    const database = databaseAttributes(call);
    let outcome: Outcome = { ...client, status: undefined };
    if (part.kind === 'database') {
      const waitMs = effect.poolWaitMs ?? 0.1;
      const exception = effect.poolWaitMs ? client.exception : undefined;
      const wait = this.span(
        caller,
        parent,
        'client',
        'pg-pool.connect',
        { time: client.time, ms: waitMs, exception },
        database,
      );
      if (exception) return wait;
      if (ageOf(caller, client.time) < POOL_FILLS_MS && call.id % 2 === 0) {
        this.span(caller, wait, 'client', 'pg.connect', { time: client.time, ms: waitMs }, database);
      }
      outcome = { ...outcome, time: client.time + waitMs, ms: client.ms - waitMs };
    }
    const name = part.kind === 'cache' ? operation.verb : `${operation.verb} ${operation.target}`;
    const text = operation.statement?.replaceAll(':id', String(call.id));
    const attributes = { ...database, 'db.operation.name': operation.verb, 'db.query.text': text };
    return this.span(caller, parent, 'client', name, outcome, attributes);
  }

  private clientSpans(call: Call, caller: Instance, parent: Context): Context {
    const { operation, client, part } = call;
    if (operation.statement) return this.querySpans(call, caller, parent);
    const peer = { 'server.address': part.address, 'server.port': part.port };
    if (part.kind === 'queue') {
      const sent = this.span(caller, parent, 'producer', `send ${part.name}`, client, {
        ...messaging(call, 'send'),
        ...peer,
      });
      if (call.consumed) this.producers.set(call.consumed, `${sent.traceId}:${sent.spanId}`);
      return sent;
    }
    const origin = part.kind === 'outside' ? `https://${part.address}` : `http://${part.address}:${part.port}`;
    return this.span(caller, parent, 'client', operation.verb, client, {
      'http.request.method': operation.verb,
      'url.full': origin + pathOf(call),
      ...peer,
      'http.request.resend_count': call.attempt || undefined,
      'http.response.status_code': client.status,
    });
  }

  trace(call: Call, parent: Context): void {
    const { world } = this.sink;
    const { caller, instance, server, operation, user } = call;
    let context = parent;
    if (caller) {
      context = this.clientSpans(call, caller, parent);
      if (call.part.kind === 'cache' && hasFailed(call.client))
        this.log(caller, parent, call.client, 'warn', 'cache read failed');
      if (call.attempt > 0)
        this.log(caller, parent, { time: call.time, ms: 0 }, 'warn', `retrying, attempt ${call.attempt + 1}`);
    }
    if (!instance || !server) return;
    const name = `${operation.verb} ${operation.target}`;
    if (operation === world.shop.consume) {
      const links = world.signals.includes('links') ? this.producers.get(call) : undefined;
      context = this.span(instance, context, 'consumer', name, server, { ...messaging(call, 'process'), links });
    } else {
      context = this.span(instance, context, 'server', name, server, {
        'http.request.method': operation.verb,
        'http.route': operation.target,
        'url.path': pathOf(call),
        'url.scheme': 'http',
        'http.response.status_code': server.status,
        'app.region': user.region,
        'app.customer': user.customer,
        ...call.effect.attributes,
      });
    }
    if (server.exception) this.log(instance, context, server, 'error', 'request failed');
    else if (server.status === 402) this.log(instance, context, server, 'warn', `card declined for order ${call.id}`);
    else if (caller || operation === world.shop.consume) {
      const text = `handled ${operation.verb} ${pathOf(call)} in ${Math.round(server.ms)} ms`;
      if (!hasFailed(server) && call.id % 2 === 0) this.log(instance, context, server, 'info', text);
    }
    for (const child of call.children) this.trace(child, context);
  }
}

export function writeTraces(sink: Sink, roots: Call[]): void {
  const { random, tracedShare, signals } = sink.world;
  if (!signals.includes('spans') && !signals.includes('logs')) return;
  const tracer = new Tracer(sink);
  for (const root of roots) tracer.trace(root, { traceId: random.hex(32), sampled: random.chance(tracedShare) });
}
