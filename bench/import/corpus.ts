/** Exports of a made-up shop, in each format, of any length. */
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';

const START = Date.UTC(2026, 2, 2, 10);
const ROWS_PER_BATCH = 200;
const SERVICES = 'storefront cart checkout pricing stock search mailer billing'.split(' ');
const ROUTES = ['/cart', '/cart/items', '/checkout', '/search', '/price', '/stock/reserve'];

/** A number from 0 to 2^32 that depends only on its arguments, so every run reads the same files. */
export function noise(index: number, salt = 0): number {
  const mixed = Math.imul(index ^ (index >>> 13) ^ Math.imul(salt + 1, 0x632be5ab), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0;
}

export const hex = (index: number, words: number): string =>
  Array.from({ length: words }, (_, word) =>
    noise(index, word + words)
      .toString(16)
      .padStart(8, '0'),
  ).join('');
export const service = (index: number): string => SERVICES[noise(index) % SERVICES.length];
export const route = (index: number): string => ROUTES[(noise(index, 1) >>> 8) % ROUTES.length];
export const value = (index: number): number => (noise(index, 2) % 100_000) / 100;
export const time = (index: number): number => START + index * 3;
export const iso = (index: number): string => new Date(time(index)).toISOString();
export const level = (index: number): string => (noise(index, 3) % 20 === 0 ? 'error' : 'info');
export const range = <Item>(batch: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: ROWS_PER_BATCH }, (_, offset) => make(batch * ROWS_PER_BATCH + offset));
export const lines =
  (make: (index: number) => string) =>
  (batch: number): string =>
    `${range(batch, make).join('\n')}\n`;
const pairs = (attributes: object): object[] =>
  Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } }));

export function message(index: number): string {
  if (index % 200 === 0) return `sent receipt to buyer${noise(index) % 999}@example.com`;
  return `handled GET ${route(index)} for order ${noise(index, 4) % 1e6} in ${value(index)} ms with status 200`;
}

function tags(index: number): Record<string, string> {
  return {
    'http.method': 'GET',
    'http.route': route(index),
    'http.status_code': '200',
    'net.peer.port': String(noise(index) % 60_000),
  };
}

function otlpSpans(batch: number, id: (hex: string) => unknown): object {
  const spans = range(batch, (index) => ({
    traceId: id(hex(index >> 3, 4)),
    spanId: id(hex(index, 2)),
    parentSpanId: id(index % 8 ? hex(index - 1, 2) : ''),
    name: `GET ${route(index)}`,
    kind: 2,
    startTimeUnixNano: `${time(index)}000000`,
    endTimeUnixNano: `${time(index) + (noise(index) % 90)}123000`,
    attributes: pairs(tags(index)),
  }));
  return {
    resourceSpans: [{ resource: { attributes: pairs({ 'service.name': service(batch) }) }, scopeSpans: [{ spans }] }],
  };
}

function otlpMetrics(batch: number): object {
  const point = (index: number): object => ({
    timeUnixNano: `${START + batch * 1000}000000`,
    asDouble: value(index),
    attributes: pairs({ shard: `s${index % ROWS_PER_BATCH}` }),
  });
  const metrics = [{ name: 'queue.depth', gauge: { dataPoints: range(batch, point) } }];
  return {
    resourceMetrics: [
      { resource: { attributes: pairs({ 'service.name': service(batch) }) }, scopeMetrics: [{ metrics }] },
    ],
  };
}

function framed(request: object): Buffer {
  const type = otlpRequestType('traces');
  const bytes = type.encode(type.fromObject(request)).finish();
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

function jaegerTrace(batch: number): object {
  const spans = range(batch, (index) => ({
    traceID: hex(batch, 4),
    spanID: hex(index, 2),
    operationName: `GET ${route(index)}`,
    references: [{ refType: 'CHILD_OF', traceID: hex(batch, 4), spanID: hex(index - 1, 2) }],
    startTime: time(index) * 1000,
    duration: noise(index) % 90_000,
    tags: Object.entries({ ...tags(index), 'span.kind': 'server' }).map(([key, value]) => ({
      key,
      type: 'string',
      value,
    })),
    processID: service(index),
  }));
  return {
    traceID: hex(batch, 4),
    spans,
    processes: Object.fromEntries(SERVICES.map((serviceName) => [serviceName, { serviceName, tags: [] }])),
  };
}

function zipkinSpan(index: number): object {
  const ids = { traceId: hex(index >> 3, 4), id: hex(index, 2), parentId: hex(index - 1, 2) };
  const times = { timestamp: time(index) * 1000, duration: noise(index) % 90_000 };
  return {
    ...ids,
    ...times,
    kind: 'SERVER',
    name: route(index),
    localEndpoint: { serviceName: service(index) },
    tags: tags(index),
  };
}

function logRecord(index: number): object {
  return {
    time: iso(index),
    level: level(index),
    service: service(index),
    msg: message(index),
    trace_id: hex(index >> 3, 4),
    route: route(index),
  };
}

function plainLine(index: number): string {
  const frames =
    index % 100
      ? ''
      : `\njava.lang.IllegalStateException: locked${'\n\tat com.example.shop.Basket.close(Basket.java:41)'.repeat(8)}`;
  return `${iso(index)} ${level(index).toUpperCase()} [${service(index)}] ${message(index)}${frames}`;
}

export interface Format {
  /** What parses it when faultline is not involved. */
  parser: 'json' | 'json lines' | 'lines' | 'csv' | 'protobuf';
  batch(batch: number): string | Buffer;
  /** What goes before, between and after the batches. */
  around?: [string, string, string];
}

export const json =
  (make: (batch: number) => unknown) =>
  (batch: number): string =>
    JSON.stringify(make(batch));
const queryResult = (type: string): Format['around'] => [
  `{"status":"success","data":{"resultType":"${type}","result":[`,
  ',',
  ']}}',
];

export const FORMATS: Record<string, Format> = {
  'OTLP spans, JSON Lines': {
    parser: 'json lines',
    batch: json((batch) => otlpSpans(batch, String)),
    around: ['', '\n', '\n'],
  },
  'OTLP spans, protobuf': {
    parser: 'protobuf',
    batch: (batch) => framed(otlpSpans(batch, (id) => Buffer.from(id, 'hex'))),
  },
  'OTLP metrics, JSON Lines': { parser: 'json lines', batch: json(otlpMetrics), around: ['', '\n', '\n'] },
  Jaeger: { parser: 'json', batch: json(jaegerTrace), around: ['{"data":[', ',', ']}'] },
  Zipkin: {
    parser: 'json',
    batch: (batch) => JSON.stringify(range(batch, zipkinSpan)).slice(1, -1),
    around: ['[', ',', ']'],
  },
  'Prometheus result': {
    parser: 'json',
    batch: json((batch) => ({
      metric: { __name__: 'queue_depth', service: service(batch), shard: `s${batch}` },
      values: range(batch, (index) => [START / 1000 + (index % ROWS_PER_BATCH) * 15, String(value(index))]),
    })),
    around: queryResult('matrix'),
  },
  'Prometheus text': {
    parser: 'lines',
    batch: (batch) =>
      lines((index) => {
        const series = index % ROWS_PER_BATCH;
        const [name, sample] =
          series % 2 ? ['requests_total', batch * 1000 + value(index)] : ['queue_depth', value(index)];
        return `${name}{job="${service(series)}",shard="s${series}"} ${sample} ${START + batch * 1000}`;
      })(batch),
  },
  'long CSV': {
    parser: 'csv',
    batch: lines((index) => `${iso(index)},${service(index)},latency_ms,${route(index)},${value(index)}`),
    around: ['time,service,name,route,value\n', '', ''],
  },
  'wide CSV': {
    parser: 'csv',
    batch: lines((index) => [time(index), ...SERVICES.map((_, column) => value(index * 8 + column))].join()),
    around: [`Time,${SERVICES}\n`, '', ''],
  },
  'span CSV': {
    parser: 'csv',
    batch: lines((index) =>
      [
        hex(index >> 3, 4),
        hex(index, 2),
        hex(index - 1, 2),
        service(index),
        route(index),
        time(index) * 1000,
        noise(index) % 90_000,
      ].join(),
    ),
    around: ['traceID,spanID,parentSpanID,serviceName,operationName,startTime,duration\n', '', ''],
  },
  'JSON Lines logs': { parser: 'json lines', batch: lines((index) => JSON.stringify(logRecord(index))) },
  logfmt: {
    parser: 'lines',
    batch: lines(
      (index) =>
        `time=${iso(index)} level=${level(index)} service=${service(index)} msg="${message(index)}" route=${route(index)}`,
    ),
  },
  'plain logs': { parser: 'lines', batch: lines(plainLine) },
  Loki: {
    parser: 'json',
    batch: json((batch) => ({
      stream: { service_name: service(batch) },
      values: range(batch, (index) => [`${time(index)}000000`, message(index)]),
    })),
    around: queryResult('streams'),
  },
  Elasticsearch: {
    parser: 'json',
    batch: (batch) =>
      JSON.stringify(range(batch, (index) => ({ _id: hex(index, 2), _source: logRecord(index) }))).slice(1, -1),
    around: ['{"hits":{"hits":[', ',', ']}}'],
  },
};

/** A file's content in pieces, until it has `bytes`. */
export function* contentOf(
  { batch, around: [before, between, after] = ['', '', ''] }: Format,
  bytes: number,
): Generator<string | Buffer> {
  yield before;
  for (let index = 0, size = 0; size < bytes; index++) {
    const piece = batch(index);
    size += piece.length;
    if (index > 0) yield between;
    yield piece;
  }
  yield after;
}
