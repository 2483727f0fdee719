import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readManifest } from '../../../src/incident/manifest.js';
import { captureSettings } from '../../../src/ingest/servers/settings.js';
import { parseWindow } from '../../../src/ingest/servers/window.js';
import { faultline } from '../../support/cli.js';
import { shared } from '../../support/paths.js';
import { folderWith, T } from '../support.js';
import { captured, standIn } from './support.js';

const WINDOW: [number, number] = [T, T + 60_000];
const recorded = shared('samples/formats/loki/streams.json');

/** Loki's API over 30 lines of two services, where three lines share each instant. */
function loki(url: URL) {
  if (url.pathname.endsWith('/labels')) return { status: 'success', data: ['filename', 'app'] };
  const [start, end, limit] = ['start', 'end', 'limit'].map((name) => BigInt(url.searchParams.get(name)!));
  const lines = Array.from({ length: 30 }, (_, n) => ({
    app: n % 2 ? 'cart' : 'shop',
    time: BigInt(T) * 1_000_000n + BigInt(Math.floor(n / 3)),
    text: `line ${n}`,
  }))
    .filter(({ time }) => url.searchParams.get('query') === '{app=~".+"}' && time >= start && time < end)
    .slice(0, Number(limit));
  const result = ['cart', 'shop'].map((app) => ({
    stream: { app },
    values: lines.filter((line) => line.app === app).map(({ time, text }) => [String(time), text]),
  }));
  return { status: 'success', data: { resultType: 'streams', result } };
}

test('Loki is paged with no line lost or doubled', async () => {
  const { receipt, rows } = await captured(WINDOW, [{ type: 'loki', url: await standIn(loki), pageSize: 5 }]);
  expect(receipt).toMatchObject({ logs: 30, missing: [] });
  expect(new Set((await rows('logs')).map(({ message }) => message)).size).toBe(30);
});

test.skipIf(!recorded)("a real Loki's recorded answer", async () => {
  const url = await standIn(() => JSON.parse(readFileSync(recorded!, 'utf8')));
  const start = Date.parse('2025-11-12T10:26:00Z');
  const { receipt } = await captured([start, start + 60_000], [{ type: 'loki', url, query: '{job="varlogs"}' }]);
  expect(receipt).toMatchObject({ logs: 5, services: ['varlogs'], start: '2025-11-12T10:26:12.891Z' });
});

test('credentials, headers and a path prefix are sent, and a passing failure is tried again', async () => {
  const seen: unknown[] = [];
  const url = await standIn((url, { headers }, response) => {
    seen.push([url.pathname.slice(0, 11), headers.authorization, headers['x-scope-orgid']]);
    return seen.length <= 2 ? response.writeHead(seen.length === 1 ? 503 : 429).end() : loki(url);
  });
  const source = { type: 'loki', url: `${url}/proxy/`, username: 'a', password: 'b', headers: { 'X-Scope-OrgID': 7 } };
  expect((await captured(WINDOW, [source])).receipt).toMatchObject({ logs: 30, missing: [] });
  expect(seen).toEqual(Array(4).fill(['/proxy/loki', 'Basic YTpi', '7']));
});

test('servers that fail cost only their own part, a redirect is not followed, and no secret is repeated', async () => {
  let followed = 0;
  const elsewhere = await standIn(() => ++followed);
  const answering = (status: number, body = '', headers = {}) =>
    standIn((_url, _request, response) => response.writeHead(status, headers).end(body));
  const { receipt } = await captured(WINDOW, [
    { type: 'loki', url: await standIn(loki) },
    { type: 'jaeger', url: await answering(401) },
    { type: 'jaeger', url: await answering(302, '', { location: elsewhere }) },
    { type: 'prometheus', url: await answering(200, '<html>') },
    { type: 'opensearch', token: 'hunter2', url: await answering(400, 'what is hunter2?') },
    { type: 'prometheus', name: 'slow', timeout: '20ms', url: await standIn(() => undefined) },
  ]);
  expect([receipt.logs, followed]).toEqual([30, 0]);
  expect(receipt.missing).toEqual([
    'jaeger 1: everything: it refused the credentials (HTTP 401)',
    expect.stringMatching(/^jaeger 2: .*redirects/),
    expect.stringMatching(/^prometheus: .*not JSON/),
    expect.stringMatching(/^opensearch: .*what is \[redacted\]/),
    'slow: everything: it did not answer in time',
  ]);
});

test('a server that fails gives status 1 and a gap in the incident, and one that is empty only the gap', async () => {
  const run = async (other: string) => {
    const sources = [
      { type: 'loki', url: await standIn(loki) },
      { type: 'jaeger', url: other },
    ];
    const cwd = folderWith({ 'faultline.yaml': { capture: { sources } } });
    const args = ['capture', '--from', new Date(T).toISOString(), '--to', '1m', '--out', 'x', '--json'];
    const { status, stdout, stderr } = await faultline(args, { cwd });
    expect(JSON.parse(stdout).logs).toBe(30);
    return [status, stderr.includes('incomplete'), (await readManifest(join(cwd, 'x'))).gaps];
  };
  expect(await run(await standIn((_url, _request, response) => response.writeHead(401).end()))).toEqual([
    1,
    true,
    ['Nothing came from jaeger: it refused the credentials (HTTP 401).'],
  ]);
  expect(await run(await standIn(() => ({})))).toEqual([
    0,
    false,
    ['Nothing came from jaeger: it has nothing usable in this window.'],
  ]);
});

test("Loki's streams are taken by whichever label names their service", async () => {
  const streams: Record<string, object> = {
    '{service_name=~".+"}': { service_name: 'cart', k8s_pod_name: 'cart-0', service_version: '2' },
    '{app=~".+", service_name=""}': { app: 'search', service_instance_id: 's1' },
  };
  const url = await standIn(({ pathname, searchParams }) => {
    if (pathname.endsWith('/labels')) return { data: ['app', 'service_name'] };
    const result = [{ stream: streams[searchParams.get('query')!], values: [[`${T}000000`, 'hi']] }];
    return { data: { resultType: 'streams', result } };
  });
  expect(await (await captured(WINDOW, [{ type: 'loki', url }])).rows('logs')).toMatchObject([
    { service: 'cart', instance: 'cart-0', version: '2' },
    { service: 'search', instance: 's1' },
  ]);
});

test('windows and settings that make no sense are refused', async () => {
  expect(parseWindow('2 hours', '30m', undefined, T)).toEqual([T - 7_200_000, T - 5_400_000]);
  expect(() => parseWindow('soon', undefined, undefined)).toThrow('not a time');
  await expect(captured(WINDOW, [])).rejects.toThrow('No servers');
  await expect(captured([T, T], [{ type: 'loki', url: await standIn(loki) }])).rejects.toThrow('empty');
  expect(() => captureSettings.parse({ sources: [{ type: 'loki', url: 'http://a:b@127.0.0.1' }] })).toThrow(
    'not in the URL',
  );
});
