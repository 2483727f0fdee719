import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { Refusal } from '../../src/recorder/refusal.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { consumeKafka } from '../../src/recorder/sources/kafka.js';
import { poll } from '../../src/recorder/sources/poller.js';
import { SetAside } from '../../src/recorder/sources/set-aside.js';
import { scratch } from '../support/paths.js';
import { hasKcat, startKafka } from './kafka.js';
import { gauge, jsonLines, otlpMetrics, recorded, type Started, startRecorder } from './support.js';

let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => on.stop());

test('a poller flattens what it fetches, and a failure is a warning until it passes', async () => {
  let status = 404;
  const server = createServer((request, response) => {
    const body = {
      message: 'ok',
      version: '1',
      pool: { busy: 3, idle: 1 },
      hits_total: 9,
      seen: request.headers.authorization?.length,
    };
    response.writeHead(request.url === '/stats/?full=1' ? status : 404).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/stats/?full=1`;
  const [poller] = recorderSettings.parse({
    pollers: [{ url, name: 'pool', service: 'db', token: 'abc', exclude: ['*.idle'] }],
  }).pollers;
  await poll(poller, on.recorder);
  expect((await on.recorder.status()).warnings).toEqual([expect.stringMatching(/^Poller pool: .*404/)]);
  status = 200;
  await poll(poller, on.recorder);
  await poll(poller, on.recorder);
  const sample = [
    { service: 'db', name: 'pool.busy', value: 3 },
    { name: 'hits_total', kind: 'counter' },
    { name: 'seen', value: 'Bearer abc'.length },
  ];
  expect(await recorded(on.dir, 'metrics')).toMatchObject([...sample, ...sample]);
  expect((await on.recorder.status()).warnings).toEqual([]);
});

test.runIf(hasKcat())("Kafka's messages are stored, a bad one is set aside, and offsets are committed", async () => {
  const { brokers, client, send } = await startKafka();
  const type = otlpRequestType('metrics');
  const [packed, plain] = ['packed', 'plain'].map((name) => otlpMetrics('cart', [gauge(name, Date.now(), 1)]));
  await send('otlp', [
    Buffer.from(type.encode(type.fromObject(packed)).finish()),
    'not OTLP, password=hunter2',
    JSON.stringify(plain),
  ]);
  await send('lines', Array(2).fill('{"service": "cart", "message": "again"}'), kafkajs.CompressionTypes.GZIP);
  // A message that was refused for a passing reason is sent again whole.
  const take = on.recorder.take.bind(on.recorder);
  vi.spyOn(on.recorder, 'take')
    .mockImplementationOnce((payload) => {
      structuredClone(payload.body, { transfer: [payload.body.buffer] });
      return Promise.reject(new Refusal('overload', 'Busy.', 0));
    })
    .mockImplementation(take);

  const { kafka } = recorderSettings.parse({ kafka: { brokers, topics: { otlp: 'metrics', lines: 'events' } } });
  const consumer = consumeKafka(kafka!, on.recorder);
  const admin = client.admin();
  try {
    await vi.waitFor(
      async () => {
        const topics = await admin.fetchOffsets({ groupId: 'faultline', topics: ['lines', 'otlp'] });
        const committed = topics.map(({ partitions }) => Math.max(...partitions.map(({ offset }) => Number(offset))));
        expect(committed.sort()).toEqual([2, 3]);
      },
      { timeout: 100_000, interval: 500 },
    );
  } finally {
    await Promise.all([consumer.stop(), admin.disconnect()]);
  }
  expect((await recorded(on.dir, 'metrics')).map(({ name }) => name).sort()).toEqual(['packed', 'plain']);
  expect(await recorded(on.dir, 'logs')).toHaveLength(2);
  const { recent, warnings } = await on.recorder.status();
  expect([recent.refusals, warnings]).toEqual([2, [expect.stringMatching(/1 message from Kafka, in .*unreadable/)]]);
  expect(readFileSync(join(on.dir, 'unreadable', 'otlp-0-1'), 'utf8')).toBe('not OTLP, password=[redacted]');
});

test.runIf(hasKcat())('batches that librdkafka has compressed are read, whichever the codec', async () => {
  const { brokers } = await startKafka();
  const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
  for (const codec of codecs) {
    const input = jsonLines(Array(500).fill({ service: codec, message: 'the same again, '.repeat(20) }));
    execFileSync('kcat', ['-P', '-b', brokers[0], '-t', 'lines', '-p', '0', '-X', `compression.codec=${codec}`], {
      input,
    });
  }
  const decoded = vi.fn();
  for (const [type, load] of Object.entries(kafkajs.CompressionCodecs))
    vi.spyOn(kafkajs.CompressionCodecs, type as any).mockImplementation(() => decoded(type) ?? load());
  const consumer = consumeKafka(
    recorderSettings.parse({ kafka: { brokers, topics: { lines: 'events' } } }).kafka!,
    on.recorder,
  );
  await vi
    .waitFor(async () => expect(await recorded(on.dir, 'logs')).toHaveLength(2000), { timeout: 100_000, interval: 300 })
    .finally(consumer.stop);
  // librdkafka sends a batch as it is if it thinks that the broker lacks the codec.
  expect(new Set(decoded.mock.calls.flat()).size).toBe(codecs.length);
});

test('messages that were set aside go with the recording, and the warning with them', async () => {
  const unreadable = new SetAside(on.recorder);
  const folder = join(on.dir, 'unreadable');
  const binary = Buffer.from([0x0a, 0xff, 0x00]);
  for (const name of ['old', 'new']) await unreadable.keep(name, binary);
  utimesSync(join(folder, 'old'), 0, 0);
  await unreadable.tidy();
  expect([readdirSync(folder), readFileSync(join(folder, 'new'))]).toEqual([['new'], binary]);
  rmSync(folder, { recursive: true });
  await unreadable.tidy();
  expect((await on.recorder.status()).warnings).toEqual([]);
});
