import { createHmac } from 'node:crypto';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parseAlerts } from '../../src/recorder/alerts.js';
import { isSignedWith } from '../../src/recorder/http/signatures.js';
import { folderWith, imported } from '../ingest/support.js';
import { scratch } from '../support/paths.js';
import { post, recorded, type Started, startRecorder } from './support.js';

const [GITHUB, PAGER] = ['github', 'pager'].map((name) => `${name}-0123456789abcdef`);
const tokens = [
  { name: 'github', token: GITHUB, scopes: ['changes'] },
  { name: 'pager', token: PAGER, scopes: ['alerts'] },
];
const hmac = (secret: string, text: string) => createHmac('sha256', secret).update(text).digest('hex');
let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch(), { tokens });
});
afterEach(() => on.stop());

function deployment(sha: string, state?: string, details: object = {}, ended = '2026-03-02T10:04:00Z') {
  const created = { sha, created_at: '2026-03-02T10:00:00Z', environment: 'Production', production_environment: false };
  return {
    deployment: { ...created, creator: { login: 'ci' }, ...details },
    deployment_status: state && { state, created_at: ended },
    repository: { name: 'cart', html_url: 'https://git.example/shop/cart', description: '100% a + b & c' },
  };
}

function fromGithub(event: string, payload: object, { secret = GITHUB, asForm = true } = {}) {
  const body = asForm ? `${new URLSearchParams({ payload: JSON.stringify(payload) })}` : JSON.stringify(payload);
  return post(`${on.url}/v1/changes`, body, {
    'content-type': asForm ? 'application/x-www-form-urlencoded' : 'application/json',
    'x-github-event': event,
    'x-hub-signature-256': `sha256=${hmac(secret, body)}`,
  });
}

test("the example signature in GitHub's documentation is accepted", () => {
  const headers = { 'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17' };
  expect(isSignedWith("It's a Secret to Everybody", headers, Buffer.from('Hello, World!'))).toBe(true);
});

test.each([true, false])(
  'only a success in production is a deploy, and no event is an error (form: %s)',
  async (asForm) => {
    const events: [string, object][] = [
      ['ping', { zen: 'Hello.', hook_id: 1 }],
      ['release', { name: 'cart', version: '9' }],
      ['deployment', deployment('failed')],
      ['deployment_status', deployment('failed', 'in_progress')],
      ['deployment_status', deployment('failed', 'failure')],
      ['deployment_status', deployment('preview', 'success', { environment: 'Preview' })],
      [
        'deployment_status',
        deployment('transient', 'success', { environment: 'shop-17', transient_environment: true }),
      ],
      ['deployment', deployment('good')],
      ['deployment_status', deployment('good', 'success')],
      ['deployment_status', deployment('good', 'inactive')],
      ['deployment_status', deployment('approved', 'success', {}, '2026-03-02T15:00:00Z')],
    ];
    for (const [event, payload] of events) {
      const { status, json } = await fromGithub(event, payload, { asForm });
      expect([status, json.stored === 1 || typeof json.message === 'string']).toEqual([200, true]);
    }
    expect(await recorded(on.dir, 'deployments')).toMatchObject([
      { service: 'cart', version: 'good', author: 'ci', time: Date.UTC(2026, 2, 2, 10) },
      { version: 'approved', time: Date.UTC(2026, 2, 2, 15) },
    ]);
  },
);

test('an import leaves out the same failures and previews', async () => {
  const events = [
    deployment('a', 'error'),
    deployment('b', 'success', { environment: 'Preview' }),
    deployment('c', 'success'),
  ];
  const { deployments } = await imported(folderWith({ 'events.json': JSON.stringify(events) }));
  expect(deployments).toMatchObject([{ version: 'c' }]);
});

test('a signature must be by a token that has the scope, and opens nothing else', async () => {
  const statusWith = async (secret: string) =>
    (await fromGithub('deployment_status', deployment('a', 'success'), { secret })).status;
  expect([await statusWith('not-a-known-secret'), await statusWith(PAGER)]).toEqual([401, 403]);
  const signed = { 'x-hub-signature-256': `sha256=${hmac(GITHUB, '')}` };
  expect((await fetch(`${on.url}/v1/recording`, { headers: signed })).status).toBe(401);
  expect((await post(`${on.url}/v1/changes`, deployment('a', 'success'), signed)).status).toBe(401);
  expect(await recorded(on.dir, 'deployments')).toEqual([]);
});

const incident = (type: string, details: object = {}) => ({
  event: { event_type: type, data: { id: 'Q1', title: 'Checkout is slow', service: { summary: 'web' }, ...details } },
});

test("Grafana's and PagerDuty's signatures are checked", async () => {
  const taken = vi.spyOn(on.routes.destination, 'alert');
  const send = async (body: string, headers: Record<string, string>) =>
    (await post(`${on.url}/v1/alerts`, body, headers)).status;
  const grafana = JSON.stringify({
    orgId: 1,
    state: 'alerting',
    alerts: [{ status: 'firing', labels: { alertname: 'Slow' } }],
  });
  const stamped = (seconds: number, secret = PAGER) => ({
    'x-grafana-alerting-timestamp': `${seconds}`,
    'x-grafana-alerting-signature': hmac(secret, `${seconds}:${grafana}`),
  });
  const now = Math.floor(Date.now() / 1000);
  const page = JSON.stringify(incident('incident.triggered'));
  const paged = { 'x-pagerduty-signature': `v1=${hmac('replaced', page)}, v1=${hmac(PAGER, page)}` };
  for (const headers of [{}, stamped(now - 600), stamped(now, 'wrong'), paged, { 'x-pagerduty-signature': 'v1=' }])
    expect(await send(grafana, headers)).toBe(401);
  expect(taken).not.toHaveBeenCalled();

  expect(await send(grafana, stamped(now))).toBe(200);
  expect(await send(grafana, { 'x-grafana-alerting-signature': hmac(PAGER, grafana) })).toBe(200);
  expect(await send(page, paged)).toBe(200);
  expect(taken.mock.calls.map(([[{ text }]]) => text)).toEqual(['Slow', 'Slow', 'Checkout is slow on web']);
});

test("PagerDuty's incident fires until it is resolved, unless faultline raised it", () => {
  const read = (webhook: object) => parseAlerts(Buffer.from(JSON.stringify(webhook)));
  const [fired] = read(incident('incident.triggered'));
  expect(fired.firing).toBe(true);
  expect(read(incident('incident.resolved'))).toEqual([{ ...fired, firing: false }]);
  expect(['incident.acknowledged', 'pagey.ping'].flatMap((type) => read(incident(type)))).toEqual([]);
  expect(read(incident('incident.triggered', { incident_key: 'faultline-17' }))).toEqual([]);
});
