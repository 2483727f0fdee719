/** A traced shop in which web calls cart and stock, for any stretch of time and with any faults. */
import { join } from 'node:path';
import { openIncident } from '../../src/incident/incident.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { backTest } from '../../src/watch/back-test.js';
import { CALM_MS } from '../../src/watch/patience.js';
import { parseScope } from '../../src/watch/scope.js';
import { nanos } from '../recorder/support.js';
import { scratch } from '../support/paths.js';

export const START = Date.parse('2026-03-02T10:00:00Z');
export const MINUTE = 60_000;

/** By service: how many times as long its own work takes, or that it fails. */
export type Faults = Record<string, number | 'fails'>;

export interface Shop {
  faultsAt?(time: number): Faults;
  environment?: string;
  everyMs?: number;
}

/** From 0 to 1, and the same in every run. */
const chance = (seed: number) => Math.abs(Math.sin(seed * 12.9898) * 43_758.5453) % 1;

export function spansOf(from: number, to: number, { faultsAt, environment, everyMs = 500 }: Shop = {}) {
  const spans = [];
  for (let visit = Math.ceil(from / everyMs); visit * everyMs < to; visit++) {
    const time = visit * everyMs;
    const callee = visit % 2 === 0 ? 'cart' : 'stock';
    const fault = faultsAt?.(time)[callee] ?? 1;
    const error = fault === 'fails';
    const took = 40 * (0.8 + 0.4 * chance(visit % 100_003)) * (error ? 1 : fault);
    const trace_id = `${environment ? 'e' : 'f'}${visit.toString(16).padStart(31, '0')}`;
    const attributes = environment ? JSON.stringify({ 'deployment.environment.name': environment }) : null;
    const span = (depth: number, service: string, kind: string, operation: string) => ({
      ...{ service, kind, operation, trace_id, error, attributes },
      time: time + depth,
      duration_ms: took + 2 * (2 - depth),
      span_id: `${depth + 1}`.padStart(16, 'a'),
      parent_id: depth === 0 ? null : `${depth}`.padStart(16, 'a'),
    });
    spans.push(
      span(0, 'web', 'server', `GET /${callee}`),
      span(1, 'web', 'client', `GET ${callee}`),
      span(2, callee, 'server', 'GET /items'),
    );
  }
  return spans;
}

export type Span = ReturnType<typeof spansOf>[number] & { arrival_time?: number };

export function otlpOf(spans: Span[]) {
  const resourceSpans = spans.map((span) => ({
    resource: {
      attributes: Object.entries({ 'service.name': span.service, ...JSON.parse(span.attributes ?? '{}') }).map(
        ([key, stringValue]) => ({ key, value: { stringValue } }),
      ),
    },
    scopeSpans: [
      {
        spans: [
          {
            traceId: span.trace_id,
            spanId: span.span_id,
            parentSpanId: span.parent_id ?? undefined,
            name: span.operation,
            kind: span.kind === 'server' ? 2 : 3,
            startTimeUnixNano: nanos(span.time),
            endTimeUnixNano: nanos(span.time + span.duration_ms),
            status: { code: span.error ? 2 : 0 },
          },
        ],
      },
    ],
  }));
  return { resourceSpans };
}

/** Faults from one minute after the start until another. */
export function during(...stretches: [from: number, to: number, Faults][]): Shop['faultsAt'] {
  return (time) =>
    Object.assign(
      {},
      ...stretches.flatMap(([from, to, faults]) =>
        time >= START + from * MINUTE && time < START + to * MINUTE ? faults : [],
      ),
    );
}

export async function incidentOf(spans: Span[], details = {}) {
  const dir = join(scratch(), 'incident');
  const writer = await IncidentWriter.create(dir);
  for (const span of spans) writer.add('spans', span);
  await writer.commit({ title: 'Shop', ...details });
  return dir;
}

/** Each thread's culprits, and the minutes in which it opened and closed. */
export async function threadsIn(spans: Span[], scope = '', details = {}) {
  const incident = await openIncident(await incidentOf(spans, details));
  const { threads } = await backTest(incident, { scope: parseScope(scope), scorer: 'default', calmMs: CALM_MS });
  const minute = (time: number | null) => (time === null ? 'open' : Math.floor((time - START) / MINUTE));
  return threads.map(({ culprits, opened, closed }) => `${culprits.join()} ${minute(opened)}-${minute(closed)}`);
}
