/** Requests in a thread, from the words to what the person sees. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { controlsIn } from '../../src/practice/people.js';
import { ask, GUIDED, type Served, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

let served: Served;
let slack: Served['slack'];

beforeAll(async () => {
  const namedAfterService = join(scratch(), 'checkout');
  cpSync(GUIDED, namedAfterService, { recursive: true });
  served = await serveHere({ incidents: [namedAfterService] });
  ({ slack } = served);
});
afterAll(() => served.stop());

const shows = (root: Message, pattern: RegExp) => slack.waitFor(() => pattern.test(textOf(slack.current(root))));

async function say(root: Message, text: string, match: string | RegExp, user: string = USERS.onCall) {
  const { ts } = slack.post(text.includes('@faultline') ? text : `@faultline ${text}`, { thread: root.ts, user });
  return slack.waitForMessage(match, { thread: root.ts, after: ts });
}

async function pausedReplay() {
  const root = await ask(slack, 'replay guided 0.1x');
  await shows(root, /Playing/);
  slack.post('@faultline could you pause this?', { thread: root.ts });
  await shows(root, /Paused/);
  return root;
}

test('a postmortem is asked for, linked and confirmed in everyday words', async () => {
  const root = slack.post('Checkout is timing out for customers');
  await say(root, 'can you summarize this?', 'Link an incident');
  await say(root, 'summarize the one from tuesday', 'no incident called');
  await say(root, 'summarize guided please', /Summary:.*inventory/s);
  await say(root, 'the culprit is inventory @faultline thanks!', 'confirmed the culprit: `inventory`');
});

test('a view draws the incident that is named, and never drops a word', async () => {
  const root = await pausedReplay();
  slack.post('@faultline seek 110s', { thread: root.ts });
  await shows(root, /14:01:50/);
  const [alone] = await slack.filesOf(await ask(slack, 'heatmap lark'));
  const named = await say(root, 'heatmap lark', 'Of `lark`');
  expect((await slack.filesOf(named))[0].bytes.equals(alone.bytes)).toBe(true);
  await say(root, 'evidence for lark', 'Of `lark`');
  await say(root, 'evidence for gateway in guided', /Why gateway ranks.*Of `guided`/s);
  expect(textOf(await say(root, 'evidence checkout', 'Why checkout ranks'))).not.toContain('Of `');
  await say(root, 'map gateway', 'shows every service');
});

test('a control that changes nothing says why, and a seek past the end is refused', async () => {
  const root = await pausedReplay();
  await say(root, 'pause', 'paused already');
  await say(root, 'slower', 'which is the limit');
  await say(root, 'seek 10m', 'outside the incident, which lasts 2 min');
  await say(root, 'back a bit', 'not a length of time');
  slack.post('@faultline go to the end', { thread: root.ts });
  await shows(root, /Finished/);
  await say(root, 'resume', 'has finished');
  await say(root, 'go back 30 seconds', 'went back to 14:01:30');
  await say(root, 'reveal the answer please', 'The culprit was inventory');
  await say(root, 'reveal', 'in this thread already');
  expect(textOf(await ask(slack, 'help'))).toContain(':mag:');
});

test('every version of the first message has its buttons in the same places', async () => {
  const firstCall = slack.calls.length;
  const root = await ask(slack, 'replay guided 1000x');
  await shows(root, /Finished/);
  for (let press = 0; press < 4; press++) await slack.click(root, 'back');
  await slack.click(root, 'Slower');
  await shows(root, /500×|Finished/);
  const edits = slack.calls.slice(firstCall).filter(({ args }) => args.ts === root.ts && args.blocks);
  const layouts = [root, ...edits.map(({ args }) => args as unknown as Message)].map((message) => {
    const ids = controlsIn(message).map(({ control }) => control.action_id.replace(/pause|resume|restart/, 'toggle'));
    return JSON.stringify([message.blocks!.map(({ type }) => type), ids]);
  });
  expect(layouts.length).toBeGreaterThan(1);
  expect(new Set(layouts).size).toBe(1);
});

test('a replay moves on however often its speed is changed', async () => {
  const root = await ask(slack, 'replay guided 1x');
  await shows(root, /Playing/);
  const clock = () => /\d\d:\d\d:\d\d/.exec(textOf(slack.current(root)))![0];
  const before = clock();
  for (let press = 0; press < 200 && clock() === before; press++) {
    await slack.click(root, press % 2 === 0 ? 'Faster' : 'Slower');
    await shows(root, press % 2 === 0 ? /at 2×/ : /at 1×/);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  expect(clock()).not.toBe(before);
});
