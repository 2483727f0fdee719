import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { maskMessage } from '../../src/recorder/sources/mask-message.js';

const logs = otlpRequestType('logs');
const text = (stringValue: string) => ({ stringValue });
// Its length is the letter "d".
const JWT = `eyJ${'a'.repeat(20)}.${'b'.repeat(20)}.`.padEnd(100, 'c');
const record = {
  body: text('login failed, token=hunter2 for cart'),
  attributes: [
    { key: 'db.password', value: text('hunter3 é'.repeat(30)) },
    { key: 'http.request.header.cookie', value: { arrayValue: { values: [text('hunter4')] } } },
    { key: 'claim', value: text(JWT) },
    { key: 'route', value: text('/checkout') },
  ],
};
const request = { resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] };
const protobuf = Buffer.from(logs.encode(logs.fromObject(request)).finish());

test.each([
  ['protobuf that is cut off', protobuf.subarray(0, -2)],
  ['gzip that is cut off', gzipSync(protobuf).subarray(0, -6)],
  ['JSON that is cut off', Buffer.from(JSON.stringify(request).slice(0, -3))],
  ['MessagePack', Buffer.from('\x83\xa8password\xa7hunter2\xa3msg\xaclogin failed\xa5route\xa9/checkout', 'latin1')],
])('%s loses its secrets and keeps the rest', (_, message) => {
  const kept = maskMessage(message).toString('latin1');
  expect(kept).not.toMatch(/hunter|bbbb/);
  expect(kept).toMatch(/login failed.*route.*\/checko/s);
});

test('protobuf that was sent to the wrong topic can still be read', () => {
  const { resourceLogs } = logs.toObject(logs.decode(maskMessage(protobuf) as Buffer));
  const [{ body, attributes }] = resourceLogs[0].scopeLogs[0].logRecords;
  expect(body).toEqual(text('login failed, token=******* for cart'));
  expect(attributes.map(({ value }: any) => value.stringValue.replace(/\*+/, '*'))).toEqual([
    '*',
    '*',
    '*',
    '/checkout',
  ]);
});

test('what cannot be unpacked is left in Kafka', () => {
  expect(maskMessage(gzipSync(protobuf).fill(0xff, 10, 14))).toMatch(/Read it from Kafka/);
});
