import { gzipSync } from 'node:zlib';
import snappy from 'snappyjs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseJson } from '../../src/ingest/json.js';
import { decompress } from '../../src/recorder/compression.js';
import { scratch } from '../support/paths.js';
import { post, type Started, startRecorder } from './support.js';

let on: Started;
beforeAll(async () => {
  on = await startRecorder(scratch());
});
afterAll(() => on.stop());

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
const PROTOBUF = { 'content-type': 'application/x-protobuf' };

test.each([
  ['deep lists', '/v1/events', () => nested(15e6), 400, /nested more than/],
  ['deep OTLP', '/v1/traces', () => `{"resourceSpans": ${nested(3e6)}}`, 400, /nested more than/],
  ['a deep line', '/_bulk', () => `{"index": {}}\n{"a": ${nested(3e6)}}\n`, 400, /nested more than/],
  ['JSON in a line of JSON', '/v1/events', () => JSON.stringify({ log: `{"a": ${nested(3e6)}}` }), 400, /nested more/],
  ['empty objects', '/v1/changes', () => `[${'{},'.repeat(1e7)}{}]`, 413, /4,000,000 values/],
  ['short lines', '/v1/events', () => 'a\n'.repeat(3e6), 413, /1,000,000 lines/],
  ['empty protobuf messages', '/v1/logs', () => Buffer.alloc(3e7, Buffer.from([0x0a, 0])), 413, /2,000,000 values/],
])('a small gzip of %s is refused for good, and the next request is stored', async (_, path, make, status, reason) => {
  const body = make();
  const answer = await post(on.url + path, gzipSync(body, { level: 1 }), typeof body === 'string' ? {} : PROTOBUF);
  expect([answer.status, `${answer.bytes}`]).toEqual([status, expect.stringMatching(reason)]);
  expect((await post(`${on.url}/v1/events`, 'still here')).json.stored).toBe(1);
});

test('a deep alert is refused for good too', async () => {
  expect((await post(`${on.url}/v1/alerts`, nested(400_000))).json.message).toMatch(/nested more than/);
});

test('brackets in a string, or in a log that is no JSON, are not nesting', async () => {
  const text = `\\" \\\\ ${'['.repeat(9000)}`;
  expect(parseJson(JSON.stringify({ a: '\\', text }))).toEqual({ a: '\\', text });
  const coloured = '[2026-03-02T10:00:00Z] \u001b[31mERROR\u001b[0m failed\n'.repeat(1000);
  expect((await post(`${on.url}/v1/events`, coloured)).json.stored).toBe(1000);
});

test("snappy in the blocks of Kafka's Java client is read, up to the limit", () => {
  const blocks = ['one ', 'two'].flatMap((text) => {
    const block = snappy.compress(Buffer.from(text));
    return [Buffer.from([0, 0, 0, block.length]), block];
  });
  const packed = Buffer.concat([Buffer.from('82534e41505059000000000100000001', 'hex'), ...blocks]);
  expect(`${decompress('snappy', packed, 7)}`).toBe('one two');
  expect(() => decompress('snappy', packed, 6)).toThrow(/more than 6 bytes/);
  expect(() => decompress('snappy', packed.subarray(0, 18), 7)).toThrow(/damaged/);
});
