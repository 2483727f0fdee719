import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startReplay } from '../../src/bot/replay/player.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { ScorerName } from '../../src/ranking/result.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { sha256 } from '../../src/store/data-folder.js';
import { DOUBLE_CLICK_MS } from '../../src/store/seen-events.js';
import { GUIDED, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

/** Slack's own ids and our random keys, none of which is made from the incident. */
const IDS = /\d{10}\.\d{6}|\bF[0-9A-Za-z]{8,}\b|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|post-[0-9a-f]{12}/g;

/** Plays a whole game, trying every way to get at the answer, and gives all that Slack was sent before the reveal. */
async function play(name: string, culprit: string, scorer: ScorerName) {
  const dir = join(scratch(), name);
  cpSync(GUIDED, dir, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8'));
  writeFileSync(join(dir, 'incident.json'), JSON.stringify({ ...manifest, title: `${culprit} broke` }));
  writeFileSync(join(dir, 'labels.json'), JSON.stringify({ culprits: [culprit], fault: `${culprit} fault` }));
  const { bot, slack, stop } = await serveHere({ incidents: [dir], scorer });
  onTestFinished(stop);
  // Which edits reach Slack depends on timing, so every one that might have is compared.
  const edits = vi.spyOn(bot.outbox, 'edit');
  const place = { workspace: bot.workspace, channel: CHANNELS.public };
  await startReplay(bot, {
    place,
    host: USERS.onCall,
    entry: await bot.catalogue.find(place, name),
    mode: 'game',
    speed: 15,
  });
  const root = await slack.waitForMessage('Guess the culprit');
  await slack.waitForMessage('Last guesses', { timeoutMs: 90_000 });

  const say = (text: string) => () => slack.post(`@faultline ${text}`, { thread: root.ts });
  const attempts = [
    () => slack.choose(root, 'gateway'),
    ...Array.from({ length: 4 }, () => () => setTimeout(DOUBLE_CLICK_MS).then(() => slack.click(root, 'hint'))),
    ...[...VIEW_NAMES, 'why', 'why inventory', 'rank', 'crash test', 'seek 10s', 'evidence inventory'].map(say),
    ...['rank', 'replay', 'game'].map((verb) => () => slack.command(`/faultline ${verb} ${name}`)),
    () => slack.post(`@faultline scores ${name}`),
  ];
  for (const attempt of attempts) {
    const after = slack.post('').ts;
    await attempt();
    await slack.waitForMessage(Boolean, { after });
  }
  // How many of these there are depends on the clock.
  const calls = slack.calls.filter(({ method }) => !['files.info', 'chat.update', 'reactions.get'].includes(method));
  const pictures = (await Promise.all(slack.replies(root).map((reply) => slack.filesOf(reply)))).flat();
  const sent = {
    calls: calls
      .map(({ method, args }) => `${method} ${JSON.stringify({ ...args, token: undefined })}`.replace(IDS, 'ID'))
      .sort(),
    thread: slack
      .replies(root)
      .filter(({ user }) => user === USERS.bot)
      .map(textOf),
    edits: edits.mock.calls.map(([, message]) => message),
    pictures: pictures.map(({ bytes }) => sha256(bytes)),
  };
  slack.react(root, 'mag');
  const reveal = await slack.waitForMessage('The culprit was');
  return { sent, answer: reveal.text, scores: sha256((await slack.filesOf(reveal))[0].bytes) };
}

test('before the reveal, Slack is sent the same whatever the labels, the title and the scorer', async () => {
  const [usual, relabelled, rescored] = await Promise.all([
    play('first', 'inventory', 'default'),
    play('second', 'gateway', 'default'),
    play('third', 'inventory', 'classic'),
  ]);
  expect(relabelled.sent).toEqual(usual.sent);
  expect(rescored.sent).toEqual(usual.sent);
  // The swaps were real, and there was something to compare.
  expect(relabelled.answer).not.toBe(usual.answer);
  expect(rescored.scores).not.toBe(usual.scores);
  expect(usual.sent.pictures.length).toBeGreaterThanOrEqual(7);
}, 240_000);
