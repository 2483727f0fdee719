import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readManifest } from '../../src/incident/manifest.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { type Driver, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import type { As } from '../../src/practice/people.js';
import { ask, GUIDED, type Served, serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';

const folder = scratch();
let served: Served;
let slack: Driver;
let start: number;

beforeAll(async () => {
  for (const name of ['outage', 'secret', 'played']) cpSync(GUIDED, join(folder, name), { recursive: true });
  for (const name of ['outage', 'secret']) rmSync(join(folder, name, 'labels.json'));
  served = await serveHere({ incidents: [folder] });
  slack = served.slack;
  ({ start } = await readManifest(GUIDED));
});
afterAll(() => served.stop());

/** A thread from the time of the guided incident, with a message every second from 70 s in. */
function threadOf([first, ...rest]: string[], as: As = {}) {
  const root = slack.post(first, { ...as, at: start + 70_000 });
  for (const [index, text] of rest.entries()) {
    slack.post(text, { ...as, thread: root.ts, user: USERS.lead, at: start + 71_000 + index * 1000 });
  }
  return root;
}

function say(root: Message, text: string, answer: RegExp) {
  const after = slack.post(`@faultline ${text}`, { channel: root.channel, thread: root.ts }).ts;
  return slack.waitForMessage(answer, { thread: root.ts, after });
}

async function postmortemAfter(message: Message) {
  const shared = await slack.waitForMessage((each) => each.fileIds, { thread: message.thread_ts, after: message.ts });
  return String((await slack.filesOf(shared))[0].bytes);
}

test('a thread alone is summarised by shortcut, and linking an incident adds its telemetry', async () => {
  const root = threadOf(['Checkout is timing out', 'Rolling back now', 'All clear. TODO: ask @owner for a canary']);
  await slack.shortcut(slack.replies(root)[0], 'summarize');
  const alone = await slack.waitForMessage(/Summary:/, { thread: root.ts });
  expect(textOf(alone)).toContain('Unknown: no telemetry is linked');
  const { permalink } = await served.bot.slack.chat.getPermalink({
    channel: root.channel,
    message_ts: slack.replies(root)[0].ts,
  });
  expect(await postmortemAfter(alone)).toContain(
    `| Mitigation | Incident lead | “Rolling back now” ([message](${permalink})) |`,
  );

  const offer = await slack.waitForMessage(/Link an incident/, { thread: root.ts });
  await slack.choose(offer, 'outage');
  const linked = await slack.waitForMessage(/Summary:/, { thread: root.ts, after: offer.ts });
  expect(textOf(linked)).toMatch(/Cause \(likely\).*\n.*inventory/);
  expect(textOf(linked)).toMatch(/\d s \(unconfirmed\), from the onset to the first report, by On-call engineer/);
  const postmortem = await postmortemAfter(linked);
  expect(postmortem).toContain('- [ ] ask @Service owner for a canary');
  expect(await postmortemAfter(await say(root, 'summarise this please', /Summary:/))).toBe(postmortem);
});

test('the shortcut works in a public channel that the bot has not joined', async () => {
  const root = threadOf(['Checkout is down'], { channel: CHANNELS.unjoined });
  await slack.shortcut(root, 'summarize');
  expect(textOf(await slack.waitForMessage(/Summary:/, { thread: root.ts }))).toContain('“Checkout is down”');
});

test('text stays text, and the message fits however long the thread’s words are', async () => {
  const nasty = `@channel <script> <!here> *bold* ${'<&> '.repeat(900)}`;
  const acts = ['Errors', 'Users affected', "Let's roll back", 'Rolled back', 'Root cause: x', 'All clear'];
  const root = threadOf([...acts, ...[1, 2, 3, 4].map((number) => `TODO: ${number}`)].map((act) => `${act} ${nasty}`));
  const summary = await say(root, 'summarize outage', /Summary:/);
  // Slack shows rich text as it is, so an escape there would be seen.
  const escapable = JSON.stringify(summary, (_, value) => (value?.type === 'rich_text' ? undefined : value));
  expect(escapable).not.toContain('<script');
  expect(JSON.stringify(summary)).not.toContain('<!');
  expect(await postmortemAfter(summary)).not.toMatch(/[<>]/);
  expect(slack.calls.filter(({ outcome }) => outcome.includes('blocks'))).toEqual([]);
});

test('reading survives a rate limit and an error, and says so when it has to stop early', async () => {
  served.practice.settings.pageSize = 2;
  const root = threadOf(['Checkout is down', 'a', 'b', 'c', 'd', 'All clear']);
  slack.fail('conversations.replies', 429);
  slack.fail('conversations.replies', 500);
  expect(textOf(await say(root, 'summarize', /Summary:/))).toContain('Read the whole thread: 6 messages');
  await slack.waitForMessage(/Link an incident/, { thread: root.ts });

  const before = slack.calls.length;
  const partial = say(root, 'summarize', /Summary:/);
  await slack.waitFor(() => {
    const isReading = slack.calls.slice(before).some(({ method }) => method === 'conversations.replies');
    if (isReading) slack.fail('conversations.replies', { error: 'access_denied' });
    return isReading;
  });
  expect(textOf(await partial)).toContain('Read only the start of the thread, 3 messages');
  served.practice.settings.pageSize = 200;
});

test('a reading carries on from its page after a restart', async () => {
  served.practice.settings.pageSize = 1;
  const root = threadOf(['Checkout is down', ...'abcdefgh']);
  const before = slack.calls.length;
  slack.post('@faultline summarize', { thread: root.ts });
  await slack.waitFor(() => slack.calls.slice(before).some(({ method }) => method === 'conversations.replies'));
  slack.fail('conversations.replies', 429, 100);
  await served.stop();
  served = await serveHere({ incidents: [folder], data: served.data });
  slack = served.slack;
  await slack.waitForMessage(/Read the whole thread: 9 messages/, { thread: root.ts });
});

test('a confirmed culprit makes a drill and an eval case, and leaves the operator’s folder alone', async () => {
  const root = threadOf(['Checkout is down']);
  await say(root, 'culprit inventory', /link NAME/);
  await say(root, 'link outage', /Summary:/);
  await say(root, 'culprit inventroy', /Did you mean inventory/);
  await say(root, 'culprit payments', /kept with a copy, `outage-confirmed`/);
  expect(textOf(await say(root, 'summarize', /Summary:/))).toContain('The engine was wrong: it named inventory');
  await say(root, 'culprit is `Inventory`.', /replaces `payments`/);
  expect(existsSync(join(folder, 'outage', 'labels.json'))).toBe(false);

  const home = join(served.data, 'incidents', served.bot.workspace, 'everyone');
  expect(readdirSync(home)).toEqual(['outage-confirmed']);
  expect(JSON.parse(readFileSync(join(home, 'outage-confirmed', 'labels.json'), 'utf8'))).toEqual({
    culprits: ['inventory'],
  });
  const { stdout } = await faultline(['eval', join(served.data, 'incidents'), '--json']);
  expect(JSON.parse(stdout).scorers.default.top1).toBe(1);

  const game = await ask(slack, 'game outage-confirmed');
  expect(game.visibleTo).toBeUndefined();
  await say(root, 'summarize', /wait for the reveal/);
  slack.react(game, 'mag');
  await slack.waitForMessage(/The culprit was/, { thread: game.ts });
});

test('an answer confirmed in a private channel stays there', async () => {
  const root = threadOf(['Checkout is down'], { channel: CHANNELS.private });
  await say(root, 'link secret', /Summary:/);
  await say(root, 'culprit inventory', /secret-confirmed/);
  await say(threadOf(['Is it?']), 'link secret-confirmed', /no incident called/);
});

test('a replay’s thread is summarised up to its cursor, with the answer only after the reveal', async () => {
  const root = await ask(slack, 'replay played 1x');
  await slack.click(root, /Pause/);
  slack.post('Seeing errors', { thread: root.ts });
  const summary = textOf(await say(root, 'summarize', /Summary:/));
  expect(summary).toMatch(/of the incident is not counted/);
  expect(summary).toMatch(/Unknown: this thread is not from the time of the incident/);
  await say(root, 'culprit cart', /has an answer already/);
  expect(summary).not.toContain('confirmed)');

  slack.react(root, 'mag');
  await slack.waitForMessage(/The culprit was/, { thread: root.ts });
  expect(textOf(await say(root, 'summarize', /Summary:/))).toContain('Confirmed by the incident’s recorded answer');
});

/** The summary's message, once it has been edited to match. */
function updated(summary: Message, pattern: RegExp) {
  return slack.waitFor(() => {
    const now = slack.current(summary);
    return pattern.test(textOf(now)) && now;
  });
}

test('marks, strikes and own words update the summary and its file in place', async () => {
  const root = threadOf(['Checkout is down', 'hmm', 'Rolled back to v1', 'right then']);
  const [hmm, , rightThen] = slack.replies(root);
  const summary = await say(root, 'summarize', /Summary:/);
  expect(textOf(summary)).toMatch(/did not find a lasting all-clear.*Rolled back to v1/s);

  slack.react(hmm, 'jigsaw');
  await updated(summary, /Cause \(confirmed\).*“hmm”.*Marked as the cause by On-call engineer/s);
  slack.react(root, 'mega');
  await slack.shortcut(rightThen, 'mark');
  await slack.click(await slack.waitForMessage(/What is this message/, { thread: root.ts }), /All-clear/);
  await slack.choose(await updated(summary, /At least 3 s, from the first report/), /Rolled back/);
  slack.post('@faultline title: Checkout down for <all>', { thread: root.ts });
  slack.post('@faultline set the impact to 300 orders, password=hunter2hunter2', { thread: root.ts });
  const last = textOf(await updated(summary, /Checkout down for.*“300 orders, password=/s));
  expect(last).not.toMatch(/Rolled back|hunter2/);

  const files = async () => (await Promise.all(slack.replies(root).map((each) => slack.filesOf(each)))).flat();
  await expect
    .poll(async () => (await files()).map(({ bytes }) => String(bytes)), { timeout: 60_000 })
    .toEqual([
      expect.stringMatching(/300 orders.*Resolved \(marked by On-call engineer\).*rest of the thread.*Rolled back/s),
    ]);
  expect(slack.replies(root).filter((each) => /Summary:/.test(textOf(each)))).toHaveLength(1);

  await slack.click(await slack.waitForMessage(/Struck\./, { thread: root.ts }), /Undo/);
  slack.react(hmm, 'jigsaw', { on: false });
  slack.post('@faultline title reset', { thread: root.ts });
  await updated(summary, /Summary: Incident of.*\*Cause\*.*Rolled back to v1/s);
  await say(root, 'what is the impact of this?', /To see the impact/);
});

test('a channel is read over a period, with its threads and nothing from outside it', async () => {
  const at = (minute: number) => ({ channel: CHANNELS.private, at: Date.UTC(2026, 4, 4, 10, minute) });
  slack.post('Search is down', at(-30));
  const root = slack.post('Checkout is down', at(1));
  const reply = slack.post('Rolled back to v1', { ...at(5), thread: root.ts });
  slack.post('TODO: add a canary', at(9));
  slack.post('TODO: too late', { ...at(50), thread: root.ts });
  const asked = slack.post('@faultline summarize this channel from 2026-05-04T10:00:00Z to 30m', {
    channel: CHANNELS.private,
  });
  const summary = await slack.waitForMessage(/Summary:/, { thread: asked.ts });
  expect(textOf(summary)).toMatch(/Checkout is down.*Rolled back.*add a canary.*Read the channel from .*: 3 messages/s);
  slack.react(reply, 'jigsaw');
  await updated(summary, /Cause \(confirmed\)/);
});
