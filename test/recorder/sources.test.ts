import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import kafkajs from 'kafkajs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { consumeKafka } from '../../src/recorder/sources/kafka.js';
import { poll } from '../../src/recorder/sources/poller.js';
import { scratch } from '../support/paths.js';
import { end, printed } from '../support/servers.js';
import { gauge, otlpMetrics, recorded, type Started, startRecorder } from './support.js';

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
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/stats/?full=1`;
  const [poller] = recorderSettings.parse({
    pollers: [{ url, name: 'pool', service: 'db', token: 'abc', exclude: ['*.idle'] }],
  }).pollers;
  await poll(poller, on.recorder);
  expect((await on.recorder.status()).warnings).toEqual([expect.stringMatching(/^Poller pool: .*404/)]);
  status = 200;
  await poll(poller, on.recorder);
  await poll(poller, on.recorder);
  server.close().closeAllConnections();
  const sample = [
    { service: 'db', name: 'pool.busy', value: 3 },
    { name: 'hits_total', kind: 'counter' },
    { name: 'seen', value: 'Bearer abc'.length },
  ];
  expect(await recorded(on.dir, 'metrics')).toMatchObject([...sample, ...sample]);
  expect((await on.recorder.status()).warnings).toEqual([]);
});

const hasKcat = spawnSync('kcat', ['-V']).status === 0;
if (!hasKcat) console.warn('Skipping the test of Kafka: kcat is not installed.');

test.skipIf(!hasKcat)("Kafka's messages are stored, a bad one is passed, and offsets are committed", async () => {
  // librdkafka ignores the address that it is given, and starts its mock broker on loopback.
  const mock = spawn('kcat', ['-P', '-b', '127.0.0.1:1', '-t', 'lines', '-X', 'test.mock.num.brokers=1']);
  try {
    const address = /replaced with (127\.0\.0\.1:\d+)\s/;
    const brokers = [address.exec(await printed(mock, address))![1]];
    const client = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
    const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await producer.connect();
    const type = otlpRequestType('metrics');
    const [packed, plain] = ['packed', 'plain'].map((name) => otlpMetrics('cart', [gauge(name, Date.now(), 1)]));
    const send = (topic: string, values: (string | Buffer)[], compression = kafkajs.CompressionTypes.None) =>
      producer.send({ topic, compression, messages: values.map((value) => ({ value, partition: 0 })) });
    await send('otlp', [Buffer.from(type.encode(type.fromObject(packed)).finish()), 'not OTLP', JSON.stringify(plain)]);
    await send('lines', Array(2).fill('{"service": "cart", "message": "again"}'), kafkajs.CompressionTypes.GZIP);
    await producer.disconnect();

    const { kafka } = recorderSettings.parse({ kafka: { brokers, topics: { otlp: 'metrics', lines: 'events' } } });
    const consumer = consumeKafka(kafka!, on.recorder);
    const admin = client.admin();
    await vi.waitFor(
      async () => {
        const topics = await admin.fetchOffsets({ groupId: 'faultline', topics: ['lines', 'otlp'] });
        expect(
          topics.map(({ partitions }) => Math.max(...partitions.map(({ offset }) => Number(offset)))).sort(),
        ).toEqual([2, 3]);
      },
      { timeout: 60_000, interval: 500 },
    );
    await Promise.all([consumer.stop(), admin.disconnect()]);
    expect((await recorded(on.dir, 'metrics')).map(({ name }) => name)).toEqual(['packed', 'plain']);
    expect(await recorded(on.dir, 'logs')).toHaveLength(2);
    expect((await on.recorder.status()).recent.refusals).toBe(1);
  } finally {
    await end(mock, 'SIGKILL');
  }
});
