import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../src/recorder/http/listener.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { certificateFor } from './certificates.js';
import { post, recorded, type Started, startRecorder } from './support.js';

const [CART, PAGE, READER] = ['cart', 'page', 'reader'].map((name) => `${name}-0123456789abcdef`);
const tokens = [
  { name: 'cart', token: CART, services: ['cart'] },
  { name: 'page', token: PAGE, scopes: ['crashes'], services: ['shop'] },
  { name: 'reader', token: READER, scopes: ['read', 'status'] },
];
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const event = { message: 'hello' };
let on: Started;
afterEach(() => on.stop());

test('with no tokens, web pages and proxied requests are refused', async () => {
  on = await startRecorder(scratch());
  for (const headers of [
    { origin: 'https://site.example' },
    { host: 'site.example' },
    { 'x-forwarded-for': '192.0.2.1' },
  ]) {
    for (const path of ['v1/events', 'v1/crashes'])
      expect((await request(`${on.url}/${path}`, { method: 'POST', headers, body: 'hello' })).statusCode).toBe(403);
    expect((await request(`${on.url}/v1/recording?from=2026-01-01&to=2030-01-01`, { headers })).statusCode).toBe(403);
  }
  expect(await recorded(on.dir, 'logs')).toEqual([]);
});

test.each([
  [{}, 403, /needs tokens/],
  [{ tokens }, 403, /needs TLS/],
  [{ tokens, plaintext: true }, 200, /stored/],
])('a port that is not on loopback needs tokens and TLS', async (settings, status, said) => {
  on = await startRecorder(scratch(), settings, '0.0.0.0');
  const answer = await post(`${on.url}/v1/events`, event, bearer(CART));
  expect([answer.status, `${answer.bytes}`]).toEqual([status, expect.stringMatching(said)]);
});

test('a token is good for its own scopes and services', async () => {
  on = await startRecorder(scratch(), { tokens });
  const statusOf = async (path: string, body: object, headers = {}) =>
    (await post(on.url + path, body, headers)).status;
  expect(await statusOf('/v1/events', event)).toBe(401);
  expect(await statusOf('/v1/events', event, bearer(`${CART}x`))).toBe(401);
  expect(await statusOf('/v1/events', event, bearer(PAGE))).toBe(403);
  expect(await statusOf('/v1/events', [event, { ...event, service: 'web' }], bearer(CART))).toBe(403);
  expect(await statusOf(`/v1/crashes?token=${CART}`, event)).toBe(401);
  expect(await statusOf(`/v1/crashes?token=${PAGE}`, event, { origin: 'https://shop.example' })).toBe(200);
  expect(await statusOf('/v1/events', event, { authorization: `Basic ${btoa(`logstash:${CART}`)}` })).toBe(200);
  expect((await recorded(on.dir, 'logs')).map(({ service }) => service)).toEqual(['shop', 'cart']);
  expect((await fetch(`${on.url}/metrics`, { headers: bearer(CART) })).status).toBe(403);

  const capture = (token: string) =>
    faultline(['capture', '--server', on.url, '--from', '5m', '--out', join(scratch(), 'out')], {
      env: { FAULTLINE_TOKEN: token },
    });
  expect((await capture(CART)).stderr).toMatch(/lacks the scope "read"/);
  expect((await capture(READER)).stdout).toMatch(/Stored 2 log events/);
});

test('its own port speaks TLS, asks for a client certificate, and has nothing but the recorder', async () => {
  on = await startRecorder(scratch(), { tokens });
  const [server, client, stranger] = ['server', 'client', 'stranger'].map(certificateFor);
  const port = await listen({ host: '127.0.0.1', port: 0, tls: { ...server, clientCa: client.cert } }, on.routes);
  onTestFinished(() => port.close().closeAllConnections());
  const send = async (path: string, identity?: typeof client) => {
    const own = identity && { cert: readFileSync(identity.cert), key: readFileSync(identity.key) };
    const dispatcher = new Agent({ connect: { ca: readFileSync(server.cert), ...own } });
    const url = `https://127.0.0.1:${(port.address() as AddressInfo).port}${path}`;
    return (await request(url, { method: 'POST', body: 'hello', headers: bearer(CART), dispatcher })).statusCode;
  };
  expect([await send('/v1/events', client), await send('/', client)]).toEqual([200, 404]);
  await expect(send('/v1/events')).rejects.toThrow();
  await expect(send('/v1/events', stranger)).rejects.toThrow();
});
