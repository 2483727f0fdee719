import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, test } from 'vitest';
import { framesOf } from '../../src/recorder/storage/frames.js';
import { listSegments } from '../../src/recorder/storage/layout.js';
import { scratch } from '../support/paths.js';
import { gauge, jsonLines, otlpMetrics, post, recorded, type Started, startRecorder } from './support.js';

const TIME = '2026-03-02T10:00:00Z';
const T = Date.parse(TIME);
const line = (message: string, service = 'cart') => ({ time: TIME, service, level: 'info', message });
let on: Started;
afterEach(() => on.stop());

async function start(settings: object = {}) {
  on = await startRecorder(scratch(), settings);
  return on.url;
}

test('JSON Lines keeps the good lines and counts the rest', async () => {
  const url = await start();
  const body = `\uFEFF${JSON.stringify(line('one'))}\r\n\r\n{"cut": \r\n{"msg":"two, from a@example.com","level":30}\r\n`;
  const before = Date.now();
  expect((await post(`${url}/v1/events?service=web`, body)).json).toEqual({
    stored: 2,
    rejected: 1,
    message: '1 × line that is not valid JSON',
  });
  const rows = await recorded(on.dir, 'logs');
  expect(rows).toMatchObject([
    { service: 'cart', time: T },
    { service: 'web', message: 'two, from [email]' },
  ]);
  expect(rows[1].time).toBeGreaterThanOrEqual(before);
});

test('a time with no zone is refused until the zone is given', async () => {
  const url = await start();
  const body = { ...line('one'), time: '2026-03-02 11:00:00' };
  expect(await post(`${url}/v1/events`, body)).toMatchObject({
    status: 400,
    json: { message: expect.stringContaining('?tz=') },
  });
  await post(`${url}/v1/events?tz=Europe/Berlin`, body);
  expect(await recorded(on.dir, 'logs')).toMatchObject([{ time: T }]);
});

test('_bulk answers each action, also when it is sent again', async () => {
  const url = await start();
  const body = jsonLines([
    { index: { _index: 'billing-2026.03.02' } },
    { '@timestamp': '2026-03-02T10:00:00', log: 'from Fluent Bit' },
    { delete: { _id: '1' } },
    { create: {} },
    { '@timestamp': TIME, message: 'from Logstash', service: { name: 'cart' } },
  ]);
  for (const _ of [1, 2]) {
    const { json } = await post(`${url}/es/logs/_bulk`, body, { 'content-type': 'application/x-ndjson' });
    expect(json).toMatchObject({
      errors: true,
      items: [{ index: { status: 201 } }, { delete: { status: 400 } }, { create: { status: 201 } }],
    });
  }
  expect(await recorded(on.dir, 'logs')).toMatchObject([
    { service: 'billing', time: T, message: 'from Fluent Bit' },
    { service: 'cart', message: 'from Logstash' },
  ]);
  expect((await post(`${url}/_bulk`, jsonLines([line('no action')]))).status).toBe(400);
  expect(await (await fetch(`${url}/es/`)).json()).toHaveProperty('version.number');
});

test('deploys, flags and settings are all deployments, with secrets masked', async () => {
  const url = await start();
  await post(`${url}/v1/changes`, [
    { service: 'cart', version: '2.1', author: 'ci', time: TIME },
    { service: 'cart', flag: 'new-basket', value: false, author: 'ops', time: TIME },
    { service: 'cart', type: 'config', key: 'pool.size', value: 5 },
    { service: 'cart', config: 'db.password', value: 'two words' },
  ]);
  expect(await recorded(on.dir, 'deployments')).toMatchObject([
    { version: '2.1', author: 'ci' },
    { service: 'cart', version: 'flag new-basket=false', author: 'ops', time: T },
    { version: 'config pool.size=5' },
    { version: 'config db.password=[redacted]' },
  ]);
  expect(await post(`${url}/v1/changes`, { version: '1' })).toMatchObject({
    status: 400,
    json: { message: expect.stringContaining('?service=') },
  });
});

test('a crash is one log event, and the same crash in two browsers is two', async () => {
  const url = await start();
  const stack = 'TypeError: x is undefined\n    at pay (https://shop.example/app.js:1:20)';
  for (const agent of ['Firefox', 'Safari', 'Safari'])
    await post(
      `${url}/v1/crashes`,
      { app: 'shop', release: '7', time: TIME, message: 'x is undefined', stack },
      { 'user-agent': agent },
    );
  await post(`${url}/v1/crashes?service=phone&version=3`, 'java.lang.Error: boom\n\tat a.B.c(B.java:1)\n', {
    'content-type': 'text/plain',
  });
  await post(`${url}/v1/crashes?service=shop`, [
    { type: 'crash', age: 10, url: 'https://shop.example', body: { reason: 'oom' } },
  ]);
  const crash = { service: 'shop', version: '7', level: 'error', message: `x is undefined\n${stack}` };
  expect(await recorded(on.dir, 'logs')).toMatchObject([
    crash,
    crash,
    { service: 'phone', version: '3', message: 'java.lang.Error: boom\n\tat a.B.c(B.java:1)' },
    { service: 'shop', message: 'Browser crash report: oom' },
  ]);
});

test('a batch that is sent again counts once: at the same moment, packed, or after a restart', async () => {
  const url = await start();
  const body = jsonLines([line('one'), line('two')]);
  const answers = await Promise.all([body, body, gzipSync(body)].map((each) => post(`${url}/v1/events`, each)));
  expect(answers.map(({ json }) => json.stored)).toEqual([2, 2, 2]);
  for (const _ of ['from the log', 'from Parquet']) {
    await on.stop();
    on = await startRecorder(on.dir);
    expect((await post(`${on.url}/v1/events`, body)).json).toMatchObject({ stored: 2, repeated: true });
    await on.recorder.tidy();
  }
  expect(await recorded(on.dir, 'logs')).toHaveLength(2);
});

test('each limit refuses with its own status', async () => {
  const url = await start({ limits: { body: '10kB', unpacked: '20kB', series: 2, rate: '1kB' } });
  expect((await post(`${url}/v1/events`, 'x'.repeat(3_000_000))).status).toBe(413);
  expect((await post(`${url}/v1/events`, gzipSync('x'.repeat(20_001)))).status).toBe(413);
  const three = await post(
    `${url}/v1/metrics`,
    otlpMetrics(
      'cart',
      ['a', 'b', 'c'].map((name) => gauge(name, T, 1)),
    ),
  );
  expect(three.json.partialSuccess).toMatchObject({
    rejectedDataPoints: '1',
    errorMessage: expect.stringMatching(/limit of 2/),
  });
  expect((await post(`${url}/v1/metrics`, otlpMetrics('cart', [gauge('a', T + 1, 2)]))).json).toEqual({});
  const burst = await Promise.all([1, 2, 3, 4].map((n) => post(`${url}/v1/events`, line(`${n} `.repeat(4500)))));
  const refused = burst.filter(({ status }) => status === 429);
  expect(Number(refused[0].headers.get('retry-after'))).toBeGreaterThan(0);
  expect(await recorded(on.dir, 'logs')).toHaveLength(4 - refused.length);
});

test('overload is answered with 429, and exactly what was acknowledged is stored', async () => {
  const url = await start({ limits: { body: '50kB', queue: '50kB' } });
  const send = (n: number) => post(`${url}/v1/events`, line(`${n} ${'x'.repeat(20_000)}`));
  const answers = [await send(0)];
  on.recorder.reserve(40_000);
  answers.push(await send(1));
  on.recorder.release(40_000);
  answers.push(...(await Promise.all(Array.from({ length: 38 }, (_, n) => send(n + 2)))));
  expect(new Set(answers.map(({ status, headers }) => `${status} ${headers.get('retry-after')}`))).toEqual(
    new Set(['200 null', '429 1']),
  );
  const taken = answers.flatMap(({ status }, n) => (status === 200 ? [n] : []));
  expect((await recorded(on.dir, 'logs')).map(({ message }) => Number.parseInt(message, 10)).sort()).toEqual(
    taken.sort(),
  );
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics).toContain(`faultline_refusals_total{reason="overload"} ${40 - taken.length}\n`);
  expect(metrics).toContain('faultline_queue_bytes 0\n');
});

test('a backlog is unpacked a frame at a time, however small it is when gzipped', async () => {
  await start();
  const bodyOf = (n: number) => gzipSync(jsonLines(Array(600).fill(line(`${n} ${'x '.repeat(500)}`))));
  const take = (n: number) => on.recorder.take({ kind: 'events', source: 'test', body: new Uint8Array(bodyOf(n)) });
  await Promise.all([1, 2, 3, 4, 5, 6].map(take));
  const [log] = await listSegments(on.dir);
  const frames = [...framesOf(readFileSync(log.path))].map((frame) => frame.open()!.batches.length);
  expect(Math.max(...frames)).toBeLessThanOrEqual(2);
  expect(await recorded(on.dir, 'logs')).toHaveLength(3600);
});

test('a clock in the wrong zone is borne, and one that is days ahead is told', async () => {
  const url = await start();
  const ahead = (hours: number) => ({ ...line('one'), time: Date.now() + hours * 3_600_000 });
  expect((await post(`${url}/v1/events`, [ahead(14), ahead(48)])).json).toMatchObject({
    stored: 1,
    rejected: 1,
    message: expect.stringMatching(/check the sender's clock/),
  });
});

test('many connections with small batches earn advice, and large batches do not', async () => {
  const url = await start();
  const send = (lines: number) =>
    Promise.all(
      Array.from({ length: 60 }, (_, n) =>
        post(`${url}/v1/events`, jsonLines(Array(lines).fill(line(`${n}`))), { connection: 'close' }),
      ),
    );
  await send(1);
  expect((await on.recorder.status()).warnings).toEqual([expect.stringMatching(/60 connections for small batches/)]);
  await send(50);
  expect((await on.recorder.status()).warnings).toEqual([]);
});
