/** Request metrics in each vendor's names and labels, as import stores them: counters as rates, histograms as quantiles. */
import { SECOND } from '../../scenario.js';
import { type Call, hasFailed, type Outcome } from '../play.js';
import { type Attributes, type Instance, isUp, type Signal } from '../world.js';
import type { Sink } from './sink.js';
import { databaseAttributes, errorTypeOf } from './traces.js';

const BUCKETS_MS = [0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10_000];

interface Measurement {
  /** Absent where the Collector reports for everyone. */
  sender?: Instance;
  outcome: Outcome;
  labels: Attributes;
  counter?: string;
  histogram?: string;
  unit?: 's' | 'ms';
  /** The quantiles of a summary, which are exact. A histogram's are read off its buckets. */
  summary?: number[];
}

type Dialect = (call: Call) => (Measurement | false | undefined)[];

const isHttp = ({ part, operation }: Call): boolean => part.kind !== 'queue' && operation.target.startsWith('/');

function served(call: Call, rest: (outcome: Outcome) => Omit<Measurement, 'outcome'>): Measurement | false | undefined {
  return isHttp(call) && call.server && { sender: call.instance, outcome: call.server, ...rest(call.server) };
}

function asked(
  call: Call,
  rest: (outcome: Outcome, caller: string) => Omit<Measurement, 'outcome'>,
): Measurement | false | undefined {
  const { caller, client } = call;
  return isHttp(call) && caller && { sender: caller, outcome: client, ...rest(client, caller.service.name) };
}

function otel(name: string, labels: Attributes): Omit<Measurement, 'outcome'> {
  return { counter: `${name}_count`, histogram: name, unit: 's', labels };
}

function otelHttp({ operation }: Call, outcome: Outcome, leastError: number): Attributes {
  const errorType = errorTypeOf(outcome, leastError);
  return {
    'error.type': errorType,
    'http.request.method': operation.verb,
    'http.response.status_code': outcome.status,
  };
}

function istio({ caller, part }: Call, reporter: string, { status }: Outcome): Omit<Measurement, 'outcome'> {
  const labels = {
    reporter,
    source_workload: caller?.service.name ?? 'unknown',
    destination_workload: part.kind === 'service' ? part.name : 'unknown',
    destination_service: part.address,
    destination_service_name: part.name,
    request_protocol: 'http',
    response_code: String(status ?? 503),
    response_flags: status ? '-' : 'UF',
  };
  return { counter: 'istio_requests_total', histogram: 'istio_request_duration_milliseconds', unit: 'ms', labels };
}

function linkerd(outcome: Outcome, ends: Attributes): Omit<Measurement, 'outcome'> {
  const classification = hasFailed(outcome) ? 'failure' : 'success';
  const labels = { ...ends, classification, status_code: String(outcome.status ?? 502) };
  return { counter: 'response_total', histogram: 'response_latency_ms', unit: 'ms', labels };
}

function spanMetrics(outcome: Outcome, kind: string, name: string, peer?: string): Omit<Measurement, 'outcome'> {
  const status = errorTypeOf(outcome, kind === 'CLIENT' ? 400 : 500) ? 'ERROR' : 'UNSET';
  const labels = {
    'span.name': name,
    'span.kind': `SPAN_KIND_${kind}`,
    'status.code': `STATUS_CODE_${status}`,
    'service.peer.name': peer,
  };
  return { counter: 'traces.span.metrics.calls', histogram: 'traces.span.metrics.duration', unit: 'ms', labels };
}

function serviceGraph(call: Call): ReturnType<Dialect> {
  if (!isHttp(call)) return [];
  const { caller, part, client, server } = call;
  const virtual = caller && server ? undefined : 'virtual_node';
  const labels = { client: caller?.service.name ?? 'user', server: part.name, connection_type: virtual };
  const name = 'traces_service_graph_request';
  return [
    { outcome: client, labels, counter: `${name}_total`, histogram: `${name}_client_seconds`, unit: 's' },
    server && { outcome: server, labels, histogram: `${name}_server_seconds`, unit: 's' },
    hasFailed(client) && { outcome: client, labels, counter: `${name}_failed_total` },
  ];
}

const DIALECTS: Partial<Record<Signal, Dialect>> = {
  'otel-server': (call) => [
    served(call, (outcome) =>
      otel('http.server.request.duration', { ...otelHttp(call, outcome, 500), 'http.route': call.operation.target }),
    ),
  ],
  'otel-client': (call) => [
    asked(call, (outcome) =>
      otel('http.client.request.duration', {
        ...otelHttp(call, outcome, 400),
        'server.address': call.part.address,
        'server.port': call.part.port,
      }),
    ),
    call.part.kind === 'database' && {
      sender: call.caller,
      outcome: call.client,
      ...otel('db.client.operation.duration', {
        ...databaseAttributes(call),
        'db.operation.name': call.operation.verb,
        'error.type': call.client.exception?.type,
      }),
    },
  ],
  prometheus: (call) => [
    served(call, ({ status }) => ({ counter: 'http_requests_total', labels: { code: `${String(status)[0]}xx` } })),
    served(call, () => ({ histogram: 'http_request_duration_seconds', unit: 's', summary: [95], labels: {} })),
  ],
  p95: (call) => [served(call, () => ({ histogram: 'latency', unit: 'ms', summary: [95], labels: {} }))],
  'istio-source': (call) => [asked(call, (outcome) => istio(call, 'source', outcome))],
  'istio-destination': (call) => [served(call, (outcome) => istio(call, 'destination', outcome))],
  linkerd: (call) => [
    served(call, (outcome) => linkerd(outcome, { direction: 'inbound', deployment: call.part.name })),
    asked(call, (outcome, deployment) =>
      linkerd(outcome, {
        direction: 'outbound',
        deployment,
        authority: `${call.part.address}:${call.part.port}`,
        dst_deployment: call.part.kind === 'service' ? call.part.name : undefined,
      }),
    ),
  ],
  'service-graph': serviceGraph,
  'span-metrics': (call) => [
    served(call, (outcome) => spanMetrics(outcome, 'SERVER', `${call.operation.verb} ${call.operation.target}`)),
    asked(call, (outcome) => spanMetrics(outcome, 'CLIENT', call.operation.verb, call.part.name)),
  ],
};

/** Interpolated within a bucket, as Prometheus does it, which is why real quantiles move in steps. */
function bucketQuantile(sorted: number[], rank: number): number {
  const bucket = BUCKETS_MS.findIndex((bound) => bound >= sorted[Math.ceil(rank) - 1]);
  if (bucket < 0) return BUCKETS_MS[BUCKETS_MS.length - 1];
  const [low, high] = [BUCKETS_MS[bucket - 1], BUCKETS_MS[bucket]];
  const below = sorted.filter((ms) => ms <= low).length;
  const inside = sorted.filter((ms) => ms <= high).length - below;
  return low + ((high - low) * (rank - below)) / inside;
}

function writeSeries(
  sink: Sink,
  { sender, labels, counter, histogram, unit, summary }: Measurement,
  outcomes: Outcome[],
): void {
  const { sampleMs } = sink.world;
  const service = sender?.service.name ?? 'otel-collector';
  outcomes.sort((a, b) => a.time + a.ms - (b.time + b.ms));
  let next = 0;
  for (const time of sink.samples(sender)) {
    const durations: number[] = [];
    while (next < outcomes.length && outcomes[next].time + outcomes[next].ms <= time)
      durations.push(outcomes[next++].ms);
    // A series exists from its first request on, and the first interval is only partly inside the recording.
    if (next === 0 || time < sampleMs || (sender && !isUp(sender, time))) continue;
    const write = (name: string, value: number, unit?: string): void =>
      sink.add('metrics', { time, service, name, value, unit, kind: 'gauge' }, sender, labels);
    if (counter) write(counter, (durations.length * SECOND) / sampleMs, '/s');
    if (!histogram || durations.length === 0) continue;
    durations.sort((a, b) => a - b);
    for (const percent of summary ?? [50, 95, 99]) {
      const rank = (durations.length * percent) / 100;
      const ms = summary ? durations[Math.ceil(rank) - 1] : bucketQuantile(durations, rank);
      write(`${histogram}_p${percent}`, unit === 's' ? ms / SECOND : ms, unit);
    }
  }
}

export function writeRequestMetrics(sink: Sink, calls: Call[]): void {
  const series = new Map<string, { first: Measurement; outcomes: Outcome[] }>();
  for (const dialect of sink.world.signals.flatMap((signal) => DIALECTS[signal] ?? [])) {
    for (const each of calls.flatMap(dialect)) {
      if (!each) continue;
      const key = `${each.sender?.id} ${each.counter} ${each.histogram} ${Object.values(each.labels)}`;
      const known = series.get(key);
      if (known) known.outcomes.push(each.outcome);
      else series.set(key, { first: each, outcomes: [each.outcome] });
    }
  }
  for (const { first, outcomes } of series.values()) writeSeries(sink, first, outcomes);
}
