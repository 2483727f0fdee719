import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pino } from 'pino';
import type { TableName } from '../../src/engine/tables.js';
import { openTable } from '../../src/incident/table-reader.js';
import { importSettings } from '../../src/ingest/settings.js';
import { captureRecording } from '../../src/recorder/capture.js';
import { Routes } from '../../src/recorder/http/routes.js';
import { Recorder } from '../../src/recorder/recorder.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { readRecording } from '../../src/recorder/storage/reader.js';
import { scratch } from '../support/paths.js';

/** The recorder and its routes with no bot, which start in a moment. `host` is where the routes believe they are. */
export async function startRecorder(dir: string, given: object = {}, host = '127.0.0.1') {
  const settings = recorderSettings.parse(given);
  const log = pino({ level: process.env.TEST_LOG ?? 'silent' });
  const recorder = await Recorder.open({ dir, settings, importing: importSettings.parse({}), log });
  const routes = new Routes(settings, { recorder: () => recorder, alert: async () => 0 });
  const handle = routes.handlerOn(host, false);
  const server = createServer((request, response) => handle(request, response) || response.writeHead(404).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = async () => {
    server.close().closeAllConnections();
    await recorder.stop();
  };
  return { url, dir, recorder, routes, stop };
}

export type Started = Awaited<ReturnType<typeof startRecorder>>;

export async function post(url: string, body: unknown, headers: Record<string, string> = {}) {
  const isRaw = typeof body === 'string' || body instanceof Uint8Array;
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: isRaw ? body : JSON.stringify(body),
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  const isJson = response.headers.get('content-type') === 'application/json';
  return { status: response.status, headers: response.headers, bytes, json: isJson ? JSON.parse(`${bytes}`) : null };
}

export function jsonLines(records: unknown[]) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** Every recorded row of a table, in order of arrival. */
export async function recorded(dir: string, table: TableName) {
  const rows: any[] = [];
  for await (const { blocks } of readRecording(dir, { tables: [table] })) {
    for (const [, { length, columns }] of blocks) {
      for (let row = 0; row < length; row++)
        rows.push(Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]])));
    }
  }
  return rows;
}

/** The rows of a table of the incident that the recording's last hour makes. */
export async function captured(dir: string, table: TableName) {
  const out = join(scratch(), 'captured');
  await captureRecording({ dir }, [Date.now() - 3_600_000, Date.now() + 1000], out);
  const rows: any[] = [];
  for (const part of await openTable(out, table)) {
    const { length, ...columns } = await part.read();
    for (let row = 0; row < length; row++)
      rows.push(Object.fromEntries(Object.entries<any>(columns).map(([name, column]) => [name, column?.[row]])));
  }
  return rows;
}

export const nanos = (ms: number) => `${Math.round(ms)}000000`;

export function resourceOf(service: string) {
  return { attributes: [{ key: 'service.name', value: { stringValue: service } }] };
}

export function otlpMetrics(service: string, metrics: object[]) {
  return { resourceMetrics: [{ resource: resourceOf(service), scopeMetrics: [{ metrics }] }] };
}

export function gauge(name: string, time: number, value: number | string) {
  return { name, gauge: { dataPoints: [{ timeUnixNano: nanos(time), asDouble: value }] } };
}

export function otlpSpans(service: string, spans: { id: number; start: number; end: number; failed?: boolean }[]) {
  const items = spans.map(({ id, start, end, failed }) => ({
    traceId: id.toString(16).padStart(32, '0'),
    spanId: id.toString(16).padStart(16, '0'),
    name: 'GET /',
    kind: 2,
    startTimeUnixNano: nanos(start),
    endTimeUnixNano: nanos(end),
    status: { code: failed ? 2 : 0 },
  }));
  return { resourceSpans: [{ resource: resourceOf(service), scopeSpans: [{ spans: items }] }] };
}
