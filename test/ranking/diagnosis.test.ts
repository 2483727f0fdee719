import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { call, metric, START, snapshotOf, trace, wobble } from '../support/engine.js';
import { ROOT } from '../support/paths.js';

const seconds = (count) => [...Array(count).keys()];

/** web calls stock four times a second. `change` gives stock's span and the network's delay at each second. */
function shop(change, length = 150) {
  return seconds(4 * length).flatMap((index) => {
    const { network = 1, ...stock } = change(index / 4, index);
    const children = [call('web', { service: 'stock', own: 20 * wobble(index, 1), ...stock }, network)];
    return trace(`t${index}`, START + index * 250, { service: 'web', kind: 'server', own: 2, children });
  });
}

test.each([
  ['willow', /^payments 1.2.0, deployed at .* runs `authorise card` 12 times for each request, usually 1\.$/],
  ['rowan', /^gateway uses far more memory.*its heap rose to 166 MiB/],
  ['elm', /its CPU use rose to [34]\d(\.\d)?%, usually 1/],
  ['owl', /logs the new error `call to … failed: TLS handshake failed`\.$/],
  ['fir', /^inventory skips a usual step: it ran `select stock` in 0%/],
])('the cause of %s is told in plain words', async (name, what) => {
  const incident = await openIncident(join(ROOT, 'incidents', name));
  expect((await snapshotAt(incident, incident.manifest.end)).diagnosis.what).toMatch(what);
});

test.each([
  [88, /^stock 2.0, deployed at/, /^Roll stock back to the version before 2.0\.$/],
  [
    -600,
    /^stock has slowed down/,
    /^Profile stock.* Failing that, roll it back .*: 2.0 was deployed 11 min 30 s earlier\.$/,
  ],
])('a deploy at %d s is blamed only if the harm follows it closely', (second, what, next) => {
  const deployments = [{ time: START + second * 1000, service: 'stock', version: '2.0', url: 'https://ci.example/7' }];
  const { diagnosis, ranking } = snapshotOf({ spans: shop((at) => (at < 90 ? {} : { own: 400 })), deployments }, 150);
  expect(diagnosis).toMatchObject({ what: expect.stringMatching(what), next: expect.stringMatching(next) });
  expect(ranking[0].explanation.facts.at(-1).url).toBe('https://ci.example/7');
});

test('running out of memory is read from the end of a long last line', () => {
  const message = `${'<--- Last few GCs --->\n[1:0x5] 900 ms: Mark-Compact 250 -> 249 MB\n'.repeat(12)}FATAL ERROR: JavaScript heap out of memory`;
  const logs = [{ time: START + 90_000, service: 'stock', message }];
  const { diagnosis } = snapshotOf({ spans: shop((at) => (at < 90 ? {} : { error: true })), logs }, 150);
  expect(diagnosis.what).toMatch(/^stock .* out of memory/);
});

test('a busy CPU is not the cause of failures, and the diagnosis says that it does not know', () => {
  const metrics = metric('stock', 'cpu', 150, (second) => (second < 90 ? 5 : 60) * wobble(second, 2));
  const { diagnosis } = snapshotOf({ spans: shop((at) => (at < 90 ? {} : { error: true })), metrics }, 150);
  expect(diagnosis.what).toMatch(/^stock fails 100% of its requests by itself/);
  expect(diagnosis.next).toContain('The data does not show why; its logs');
});
