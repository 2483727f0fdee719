import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { InboxFolder } from '../../src/bot/inbox-folder.js';
import type { Arrival } from '../../src/bot/requests.js';
import { SHIPPED_INCIDENTS } from '../../src/incident/catalogue.js';
import { readLabels } from '../../src/incident/labels.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { type Driver, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { ask, type Served, serveHere } from '../support/bot.js';

let served: Served;
let slack: Driver;

const shows = (root: Message, pattern: RegExp) =>
  slack.waitFor(() => pattern.test(textOf(slack.current(root))), `${pattern}`);

async function restart() {
  await served.stop();
  served = await serveHere({ data: served.data });
  slack = served.slack;
}

/** Does something as a person, and gives what they are then told privately. */
async function toldAfter(user: string, act: () => unknown) {
  const after = slack.post('').ts;
  await act();
  return textOf(await slack.waitForMessage(Boolean, { visibleTo: user, after }));
}

const guess = (root: Message, user: string, service: string) =>
  toldAfter(user, () => slack.choose(root, service, { user }));

async function pausedGame(name: string, channel?: string) {
  const root = await ask(slack, `game ${name}`, { channel });
  await shows(root, /Playing/);
  await slack.click(root, 'Pause');
  await shows(root, /Paused/);
  return root;
}

beforeAll(async () => {
  served = await serveHere();
  slack = served.slack;
});
afterAll(() => served.stop());

test('a round: private guesses, hints that cost, a reveal by majority, and standings that outlive a restart', async () => {
  const root = await pausedGame('guided');
  expect(textOf(slack.current(root))).toContain('Customers report slow pages.');
  expect(await toldAfter(USERS.lead, () => slack.click(root, 'hint', { user: USERS.lead }))).toContain('cost nothing');
  expect(await toldAfter(USERS.lead, () => slack.click(root, 'ahead', { user: USERS.lead }))).toContain(
    'Only the host',
  );
  slack.post('@faultline seek 60s', { thread: root.ts });
  await slack.waitForMessage('*Evidence* · 14:01:00', { thread: root.ts });
  expect(await toldAfter(USERS.onCall, () => slack.post('@faultline seek 10s', { thread: root.ts }))).toContain(
    'only goes forwards',
  );

  expect(await guess(root, USERS.lead, 'inventory')).toContain('Your guess is inventory');
  await guess(root, USERS.owner, 'gateway');
  await guess(root, USERS.support, 'gateway');
  slack.post('@faultline seek 90s', { thread: root.ts });
  await slack.waitForMessage('*Evidence* · 14:01:30', { thread: root.ts });
  expect(await toldAfter(USERS.owner, () => slack.click(root, 'hint', { user: USERS.owner }))).toContain('Hint 1 of 3');
  await guess(root, USERS.owner, 'inventory');
  await guess(root, USERS.lead, 'inventory');
  await shows(root, /Guessed: <@U0LEAD>, <@U0OWNER>, <@U0SUPPORT>\n/);

  const open = slack.current(root);
  slack.react(root, 'mag', { user: USERS.lead });
  await vi.waitUntil(() => served.bot.db.first('select 1 from players where wants_reveal'), 30_000);
  expect(await served.bot.db.query('select reveal from replays')).toEqual([{ reveal: 'hidden' }]);
  slack.react(root, 'mag', { user: USERS.owner });
  slack.react(root, 'mag', { user: USERS.support });
  const reveal = textOf(await slack.waitForMessage('The culprit was inventory', { thread: root.ts }));
  expect(reveal).toMatch(/What happened\*\n14:00:40 +inventory \S+ was deployed/);
  expect(reveal).toContain('✅ <@U0LEAD> said `inventory` after 1 min: *700* points');
  expect(reveal).toContain('✅ <@U0OWNER> said `inventory` after 1 min 30 s, with 1 hint: *450* points');
  expect(reveal).toContain('❌ <@U0SUPPORT> said `gateway` after 1 min: *0* points');
  expect(reveal).toContain('✅ 🤖 The engine said `inventory`');
  expect(await guess(open, USERS.support, 'inventory')).toContain('guesses are locked');
  expect(slack.replies(root).filter((reply) => textOf(reply).includes('The culprit was'))).toHaveLength(1);

  await restart();
  expect(textOf(await ask(slack, 'leaderboard'))).toContain('<@U0LEAD>  *700* points, 1 of 1 right');
  expect(textOf(await ask(slack, 'leaderboard', { channel: CHANNELS.private }))).toContain('Nobody has finished');
});

test('a round played before earns nothing, a forgotten one ends by itself, and right answers in a row are a streak', async () => {
  const again = await pausedGame('guided');
  await guess(again, USERS.lead, 'gateway');
  slack.react(again, 'mag');
  await slack.waitForMessage('The culprit was', { thread: again.ts });

  const forgotten = await pausedGame('crane');
  const { culprits } = (await readLabels(join(SHIPPED_INCIDENTS, 'crane')))!;
  await guess(forgotten, USERS.lead, culprits[0]);
  await served.bot.db.query(`update replays set touched_at = now() - interval '11 minutes'`);
  await restart();
  await slack.waitForMessage('The culprit was', { thread: forgotten.ts });
  expect(textOf(await ask(slack, 'leaderboard'))).toMatch(/<@U0LEAD>.*2 of 2 right, 🔥 2 in a row/);
});

test('a reaction that arrived while the bot was down still reveals, after a guess that was waiting', async () => {
  const root = await pausedGame('dove');
  await slack.waitFor(() => JSON.stringify(slack.current(root)).includes('"guess:0"'), 'a menu');
  slack.dropSockets();
  slack.react(root, 'mag');
  await served.stop();
  const { channel, ts } = root;
  const inbox = new InboxFolder<Arrival>(join(served.data, 'inbox', served.bot.workspace), 'practice');
  const guessed = { kind: 'action', name: 'guess', text: '0', user: USERS.lead, channel, messageTs: ts } as const;
  await inbox.write(inbox.newSlot(channel, ts), { ...guessed, id: 'left by a bot that died' });
  await restart();
  expect(textOf(await slack.waitForMessage('The culprit was', { thread: ts }))).toContain(`<@${USERS.lead}> said`);
});

test('a game is not started on an incident that is being replayed in the channel', async () => {
  await ask(slack, 'replay egret 0.1x');
  expect(textOf(await ask(slack, 'game egret'))).toContain('is being replayed in this channel');
});

test('games with no name never repeat an incident', async () => {
  const channel = 'D0OWNER';
  await Promise.all(Array.from({ length: 3 }, () => slack.command('/faultline game', { channel, user: USERS.owner })));
  await slack.waitFor(() => slack.messages(channel).length === 3);
  const rows = await served.bot.db.query('select distinct incident_dir from replays where channel = $1', [channel]);
  expect(rows).toHaveLength(3);
});

test('a weekly drill keeps the channel’s zone, survives a restart, starts a game, and can be cancelled', async () => {
  const as = { channel: CHANNELS.private, user: USERS.owner };
  expect(textOf(await ask(slack, 'schedule monday 9am', as))).toContain('every Monday at 09:00, Asia/Tokyo time');
  const lead = { ...as, user: USERS.lead };
  const warning = await ask(slack, 'schedule friday 3 p.m.', lead);
  expect(textOf(await ask(slack, 'schedule', lead))).toMatch(/<@U0OWNER> hosts .* Monday .* The next is on \d+ \w+ 20/);
  await slack.click(warning, 'Replace it', lead);
  await slack.waitForMessage(/15:00, Asia\/Tokyo.* It replaces <@U0OWNER>'s drill/, { channel: as.channel });
  await restart();
  const queue = served.bot.queues.queue(`drills-${served.bot.workspace}`);
  const next = await vi.waitUntil(
    async () => (await queue.getJobSchedulers()).find(({ pattern }) => pattern === '0 15 * * 5')?.next,
    30_000,
  );
  expect(new Date(next).toUTCString()).toMatch(/^Fri, .* 06:00:00 GMT/);
  await queue.promoteJobs();
  await slack.waitForMessage(/Guess the culprit\nHosted by <@U0LEAD>/, { channel: CHANNELS.private });
  expect(textOf(await ask(slack, 'schedule off', as))).toContain('Cancel it');
  expect(textOf(await ask(slack, 'schedule off', lead))).toContain('cancelled');
  await vi.waitFor(async () => expect(await queue.getJobSchedulers()).toEqual([]), 30_000);
});

test('one player cannot end a round, an early reveal judges the engine once, and hints are shown again as bought', async () => {
  const root = await pausedGame('kite');
  const { culprits } = (await readLabels(join(SHIPPED_INCIDENTS, 'kite')))!;
  await guess(root, USERS.lead, culprits[0]);
  expect(await toldAfter(USERS.lead, () => slack.react(root, 'mag', { user: USERS.lead }))).toContain(
    'counted your vote',
  );
  slack.react(root, 'mag');
  const reveal = textOf(await slack.waitForMessage('The culprit was', { thread: root.ts }));
  expect(reveal).toContain('The engine had not guessed yet');
  expect(reveal).not.toMatch(/The engine was (right|wrong)/);

  const hinted = await pausedGame('guided');
  const hint = () =>
    toldAfter(USERS.lead, () => slack.post('@faultline hint', { thread: hinted.ts, user: USERS.lead }));
  slack.post('@faultline seek 90s', { thread: hinted.ts });
  await slack.waitForMessage('*Evidence* · 14:01:30', { thread: hinted.ts });
  const bought = [await hint(), await hint(), await hint()].map((text) => /points\. (.*)/.exec(text)![1]);
  slack.post('@faultline seek end', { thread: hinted.ts });
  await slack.waitForMessage('Last guesses', { thread: hinted.ts });
  expect(await hint()).toContain(['for nothing:', ...bought].join('\n'));
});

test('a copy is the same incident, and a channel that was shown the answer earns nothing', async () => {
  const root = slack.post('Checkout is down');
  const say = (text: string, answer: RegExp, user?: string) => {
    const after = slack.post(`@faultline ${text}`, { thread: root.ts, user }).ts;
    return slack.waitForMessage(answer, { thread: root.ts, after });
  };
  const { culprits } = (await readLabels(join(SHIPPED_INCIDENTS, 'cedar')))!;
  const other = culprits.includes('cart') ? 'gateway' : 'cart';
  await say('link cedar', /Summary:/);
  await say(`culprit ${other}`, /only for full members/, USERS.support);
  const warning = await say(`culprit ${other}`, /another answer on record/);
  expect(
    await served.bot.catalogue.has({ workspace: served.bot.workspace, channel: root.channel }, 'cedar-confirmed'),
  ).toBe(false);
  await slack.click(warning, 'Replace the answer');
  await slack.waitForMessage('kept with a copy, `cedar-confirmed`', { thread: root.ts });
  await say('link cedar', /Summary:/);
  await say(`culprit ${other}`, /game cedar-confirmed`/);

  await shows(await pausedGame('cedar'), /does not count/);
  for (const command of ['rank cedar-confirmed', 'game cedar-confirmed', 'sql cedar-confirmed select 1']) {
    expect(textOf(await ask(slack, command))).toContain('wait for the reveal');
  }

  await ask(slack, 'rank owl');
  const known = await pausedGame('owl');
  await guess(known, USERS.lead, (await readLabels(join(SHIPPED_INCIDENTS, 'owl')))!.culprits[0]);
  slack.react(known, 'mag');
  const reveal = textOf(await slack.waitForMessage('The culprit was', { thread: known.ts }));
  expect(reveal).toContain('No points');
  expect(reveal).not.toMatch(/\d\* points/);
});

test('a player who looks the incident up elsewhere during the round earns nothing', async () => {
  const root = await pausedGame('lark');
  await ask(slack, 'rank lark', { channel: 'D0LEAD', user: USERS.lead });
  const { culprits } = (await readLabels(join(SHIPPED_INCIDENTS, 'lark')))!;
  for (const user of [USERS.owner, USERS.lead]) await guess(root, user, culprits[0]);
  slack.react(root, 'mag');
  const reveal = textOf(await slack.waitForMessage('The culprit was', { thread: root.ts }));
  expect(reveal).toMatch(/<@U0LEAD> said .*no points, having looked/);
  expect(reveal).toMatch(/<@U0OWNER> said .*\d\* points/);
});
