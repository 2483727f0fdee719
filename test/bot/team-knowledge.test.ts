import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { outageMessage } from '../../src/bot/recording/messages.js';
import { teamKnowledge } from '../../src/bot/team-knowledge.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { parseAlerts } from '../../src/recorder/alerts.js';
import { nothingAnnounced } from '../../src/replay/narration.js';
import { nextSteps } from '../../src/watch/outage-course.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { ROOT, scratch } from '../support/paths.js';

const folder = scratch();
const config = join(scratch(), 'faultline.yaml');
let served: Served;

beforeAll(async () => {
  // The same fault in payments and in inventory, and two others in payments.
  for (const [name, source] of Object.entries({ rates: 'hazel', stock: 'yew', slow: 'willow', busy: 'oak' })) {
    cpSync(join(ROOT, 'incidents', source), join(folder, name), { recursive: true });
    rmSync(join(folder, name, 'labels.json'));
  }
  writeFileSync(config, 'services: { payments: { owner: "@here <!channel>", runbook: "https://wiki.example/pay" } }');
  vi.stubEnv('FAULTLINE_CONFIG', config);
  served = await serveHere({ incidents: [folder] });
});
afterAll(() => served.stop());

const verdictOn = async (name, as = {}) => textOf(await ask(served.slack, `rank ${name}`, as));

async function confirm(name, culprit, fix, as = {}) {
  const { slack } = served;
  const at = Date.parse(JSON.parse(readFileSync(join(folder, name, 'incident.json'), 'utf8')).end);
  const root = slack.post('Checkout is failing for everyone', { ...as, at });
  const thread = { ...as, thread: root.ts };
  for (const [index, text] of [fix, 'All clear'].entries())
    slack.post(text, { ...thread, user: USERS.lead, at: at + 1000 * (index + 1) });
  const say = (text, answer) =>
    slack.waitForMessage(answer, { thread: root.ts, after: slack.post(`@faultline ${text}`, thread).ts });
  await say(`link ${name}`, /Summary:/);
  await say(`culprit ${culprit}`, /confirmed the culprit/);
  await say('summarize', /Summary:/);
}

test('a verdict shows the owner without pinging, and the runbook', async () => {
  const message = await ask(served.slack, 'rank busy');
  expect(textOf(message)).toContain('<https://wiki.example/pay|Runbook at wiki.example>');
  expect(JSON.stringify(message)).toContain('Owner of `payments`: `@here &lt;!channel&gt;`');
  expect(textOf(message)).not.toContain('Most like');
  const { stdout } = await faultline(['rank', join(folder, 'busy')]);
  expect(stdout).toMatch(/\nNext: .*\nOwner of payments: @here <!channel>\nRunbook: https:\/\/wiki.example\/pay\n/);
});

test('an alert’s runbook is linked only if it is a web address', async () => {
  const viewer = { workspace: served.bot.workspace, channel: CHANNELS.public };
  const runbooks = ['javascript:alert(1)', 'https://wiki.example/a|b>c'];
  const shown = JSON.stringify(await teamKnowledge(served.bot, viewer, undefined, runbooks));
  expect(shown).toContain('<https://wiki.example/a%7Cb%3Ec|Runbook at wiki.example>');
  expect(shown).not.toContain('javascript');
});

test('an outage’s message has the runbook of the alert that opened it', async () => {
  const { bot } = served;
  const alert = { labels: { alertname: 'Slow' }, annotations: { runbook_url: 'https://wiki.example/slow' } };
  const alerts = parseAlerts(Buffer.from(JSON.stringify({ alerts: [alert] }))).map((each) => ({
    ...each,
    isNew: true,
  }));
  const [{ outage }] = nextSteps([], {
    workspace: bot.workspace,
    now: Date.now(),
    sighting: null,
    alerts,
    calmMs: 60_000,
  });
  const { blocks } = await outageMessage(bot, outage, { channel: CHANNELS.public, told: nothingAnnounced() }, []);
  expect(JSON.stringify(blocks)).toContain('<https://wiki.example/slow|Runbook at wiki.example>');
});

test('what a private channel confirmed is recalled only there', async () => {
  const inPrivate = { channel: CHANNELS.private };
  await confirm('slow', 'payments', 'Rolled back payments to the secret build', inPrivate);
  expect(await verdictOn('busy', inPrivate)).toMatch(
    /Most like.*slow-confirmed[\s\S]*Rolled back payments to the secret/,
  );
  expect(await verdictOn('busy')).not.toMatch(/Most like|secret/);
});

test('the same exception elsewhere is recalled with its fix, and an incident is not its own precedent', async () => {
  await confirm('rates', 'payments', 'Rolled back the price list');
  expect(await verdictOn('stock')).toMatch(/Most like.*rates-confirmed.*`payments`[\s\S]*Rolled back the price list/);
  expect(await verdictOn('rates')).not.toContain('Most like');
});
