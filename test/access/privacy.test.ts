/** Walks whatever the features register, so that a new verb or button is covered without being named here. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import type { Handler, Request } from '../../src/bot/feature.js';
import { requestOf } from '../../src/bot/requests.js';
import { runVerb } from '../../src/bot/verbs.js';
import { InputError } from '../../src/common/input-error.js';
import { RECORDING, recordExceptions } from '../../src/exceptions/store/record.js';
import type { Entry } from '../../src/incident/catalogue.js';
import { writeLabels } from '../../src/incident/labels.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { copyOf } from '../../src/store/copy.js';
import type { Place } from '../../src/store/message.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { javaTrace, tablesOf } from '../support/exceptions.js';

/** Only ever in the hidden data: never typed, so never echoed. */
const CONTENT = /zanzibar|quokka/i;
/** These may come back in a refusal, if they were typed. */
const NAMES = /breach-night|other-outage|treasury|only-C0SECURITY|T0OTHER/i;
const QUERIES = ['select * from incidents', 'select * from logs', 'select distinct service from spans'];

let served: Served;
let hidden: Entry[];
let fingerprints: string[];
const inPrivate = { channel: CHANNELS.private };

/** One bug, with a value in its message that no fingerprint counts and no title masks. */
const sharedBug = (owner: string) =>
  `java.lang.IllegalStateException: no basket for customer ${owner}\n\tat shop.Cart.open(Cart.java:4)`;

/** The public half of data that overlaps the private incident: the same bug, error line, service and minutes. */
async function importInPublic() {
  const { slack } = served;
  const time = new Date(Date.now() - 600_000).toISOString();
  const messages = [sharedBug('alice'), 'no seat for alice today'];
  const lines = messages.map((message) =>
    JSON.stringify({ time, level: 'error', service: 'cart', version: '1', message }),
  );
  const thread = slack.upload({ 'open-day.jsonl': lines.join('\n') }, '@faultline').ts;
  await slack.waitForMessage(/is ready/, { thread });
}

async function importInPrivate() {
  const { slack } = served;
  const lines = Array.from({ length: 30 }, (_, second) => {
    const time = new Date(Date.now() - 600_000 + second * 1000).toISOString();
    const where = { service: 'treasury', instance: 'zanzibar-1', version: '1', trace_id: 'feedc0de' };
    return JSON.stringify({ time, level: 'error', ...where, message: javaTrace('zanzibar') });
  });
  const time = new Date(Date.now() - 600_000).toISOString();
  for (const message of [
    sharedBug('zanzibar'),
    ...['alice', 'zanzibar', 'quokka'].map((name) => `no seat for ${name} today`),
  ])
    lines.push(
      JSON.stringify({ time, level: 'error', service: 'cart', instance: 'zanzibar-2', version: '2', message }),
    );
  const thread = slack.upload({ 'breach-night.jsonl': lines.join('\n') }, '@faultline', inPrivate).ts;
  await slack.waitForMessage(/is ready/, { thread });
  slack.post('@faultline culprit treasury', { ...inPrivate, thread });
  await slack.waitForMessage(/is confirmed/, { thread });
  return served.bot.catalogue.find({ workspace: served.bot.workspace, ...inPrivate }, 'breach-night');
}

/** As a second bot on the same store and data folder would leave it. Its channel has the id of our public one. */
async function addOtherWorkspace() {
  const { catalogue, db } = served.bot;
  const viewer = { workspace: 'T0OTHER', channel: CHANNELS.public };
  const { dir } = await catalogue.placeFor(viewer, 'workspace', 'other-outage');
  const writer = await IncidentWriter.create(dir);
  const time = Date.now() - 600_000;
  writer.add('logs', { time, service: 'quokka', level: 'error', trace_id: 'feedc0de', message: javaTrace('quokka') });
  await writeLabels(writer.draft, { culprits: ['quokka'] });
  await writer.commit({ title: 'Quokka is down', end: time + 60_000 });
  const tables = tablesOf({ method: 'quokka', service: 'quokka', time });
  for (const source of [dir, RECORDING]) await recordExceptions(db, { ...viewer, source, position: 1 }, tables);
  return { entry: await catalogue.find(viewer, 'other-outage'), fingerprint: tables.exceptions[0].fingerprint };
}

beforeAll(async () => {
  served = await serveHere();
  const [ours, theirs] = [await importInPrivate(), await addOtherWorkspace()];
  hidden = [ours, theirs.entry];
  // The private text is the first that the tables get.
  await ask(served.slack, 'exceptions', inPrivate);
  await importInPublic();
  fingerprints = [tablesOf({ method: 'zanzibar', time: 0 }).exceptions[0].fingerprint, theirs.fingerprint];
});
afterAll(() => served.stop());

function everyHandler(): Handler[] {
  const handlers = served.bot.features.flatMap(({ commands, mentions, actions = {}, shortcuts = {} }) => [
    ...Object.keys({ ...commands, ...mentions }).map(
      (verb): Handler =>
        (request) =>
          runVerb({ ...request, text: `${verb} ${request.text}` }, 'mention'),
    ),
    ...Object.values(actions),
    ...Object.values(shortcuts),
  ]);
  return [...handlers, (request) => runVerb(request, 'mention')];
}

async function settled() {
  const busy = `select 1 from tasks where name <> 'step' union select 1 from outbox where state = 'waiting'`;
  await vi.waitFor(async () => expect(await served.bot.db.query(busy)).toEqual([]), {
    timeout: 100_000,
    interval: 100,
  });
}

/** Gives each text to each handler in each place. Returns all that was said or uploaded, and all that workers were given. */
async function walk(places: Omit<Place, 'workspace'>[], texts: string[]) {
  const { bot, slack } = served;
  const [said, work, firstCall] = [[] as unknown[], new Set<string>(), slack.calls.length];
  const { run } = bot;
  // Most verbs ignore most texts, and one chart of each kind is enough.
  bot.run = async (task, input, ...rest) => {
    const key = JSON.stringify([task.name, input]);
    // A search for a test reads every incident that it is given, and only one id could be found.
    const isFutile = task.name === 'test-run' && !key.includes('feedc0de');
    const isWorthRunning = task.name !== 'step' && !isFutile && !work.has(key);
    work.add(key);
    if (isWorthRunning) await run(task, input, ...rest);
  };
  const tell = async (message: unknown) => void said.push(message);
  for (const where of places) {
    for (const handler of everyHandler()) {
      for (const text of texts) {
        const arrival = { ...where, id: randomUUID(), kind: 'mention' as const, user: USERS.onCall, text };
        const request: Request = { ...requestOf(bot, arrival), tell };
        await handler(request).catch((error) =>
          error instanceof InputError ? tell(error.message) : Promise.reject(error),
        );
      }
      // A game would refuse much of what follows, and so hide it from this test.
      await bot.db.query(`update replays set reveal = 'shown' where mode = 'game'`);
    }
    await settled();
  }
  bot.run = run;
  const calls = slack.calls.slice(firstCall);
  const messages = places.flatMap(({ channel }) =>
    slack.messages(channel).flatMap((root) => [root, ...slack.replies(root)]),
  );
  const files = (await Promise.all(messages.map((message) => slack.filesOf(message)))).flat();
  const uploads = files.filter(({ name }) => !name.endsWith('.png')).map(({ bytes }) => String(bytes));
  return { said: JSON.stringify([said, calls, uploads]), work: [...work].join('\n') };
}

function excerpts(text: string, pattern: RegExp | string) {
  return [...text.matchAll(new RegExp(pattern, 'gi'))].map(({ index }) =>
    text.slice(Math.max(0, index - 80), index + 80),
  );
}

async function placesOutside() {
  const { slack } = served;
  const replay = await ask(slack, 'replay guided 100000x');
  await slack.waitForMessage(/verdict/, { thread: replay.ts });
  const channel = CHANNELS.public;
  const talk = slack.post('Checkout is down');
  return [
    { channel },
    { channel, threadTs: replay.ts },
    { channel, threadTs: talk.ts },
    { channel: directChannel(USERS.onCall) },
  ];
}

test('in its own channel, the same questions do show the incident', async () => {
  const { slack } = served;
  const said = async (command: string) => textOf(await ask(slack, command, inPrivate));
  expect(await said('list')).toMatch(NAMES);
  expect(await said('rank braech-night')).toMatch(NAMES);
  expect(await said('exceptions traesury')).toMatch(NAMES);
  expect(await said('exceptions')).toMatch(CONTENT);
  expect(await said(`exceptions show ${fingerprints[0]}`)).toMatch(CONTENT);
  expect(await said('sql breach-night select * from logs')).toMatch(CONTENT);
  expect(await said(`sql ${QUERIES[0]}`)).toMatch(NAMES);
  expect(JSON.stringify(await ask(slack, 'replay', inPrivate))).toContain(hidden[0].id);
  const replay = await ask(slack, 'replay breach-night 100000x', inPrivate);
  await slack.waitForMessage(/verdict/, { thread: replay.ts });
  await settled();
});

test('elsewhere, no list, picker, query, summary or suggestion mentions it', async () => {
  const typos = ['braech-night', 'othre-outage', 'traesury', 'traesury 1 2', 'feedc0de'];
  const { said, work } = await walk(await placesOutside(), ['', ...typos, ...QUERIES]);
  for (const shown of ['Choose an incident', 'Link an incident', 'OutOfMemoryError', 'Query result', 'Postmortem'])
    expect(said.includes(shown), shown).toBe(true);
  for (const pattern of [CONTENT, NAMES, ...hidden.map(({ id }) => id)])
    expect(excerpts(said + work, pattern)).toEqual([]);
}, 300_000);

test('elsewhere, its name, id, path and fingerprints open nothing', async () => {
  const guesses = hidden.flatMap(({ name, id, dir }) => [
    name,
    id,
    join('..', '..', ...dir.split('/').slice(-3)),
    `${name} select * from logs`,
  ]);
  const ofExceptions = [...fingerprints, ...fingerprints.map((each) => `show ${each}`), 'treasury', 'treasury 1 2'];
  const { said, work } = await walk(await placesOutside(), [...guesses, ...ofExceptions]);
  expect(said.includes('There is no incident called')).toBe(true);
  expect(excerpts(said + work, CONTENT)).toEqual([]);
  for (const { dir } of hidden) expect(excerpts(work, dir)).toEqual([]);
  expect(textOf(await ask(served.slack, 'list', inPrivate))).toContain('breach-night');
}, 300_000);

test('where a public incident has the same bugs, only its own text and counts are shown, also after a delete', async () => {
  const { slack, bot } = served;
  const report = textOf(await ask(slack, 'exceptions open-day', { user: USERS.support }));
  expect(report).toMatch(/1×.*customer alice[\s\S]*1×.*no seat for alice/);
  const shown = [...report.matchAll(/`([\da-f]{8})`/g)].map(([, fingerprint]) => fingerprint);
  const texts = ['open-day', 'cart', 'cart 1 2', ...shown.flatMap((each) => [each, `show ${each}`])];
  const { said, work } = await walk([{ channel: CHANNELS.public }], texts);
  expect(said).toContain('customer alice');
  expect(excerpts(said + work, CONTENT)).toEqual([]);

  await slack.click(await ask(slack, 'delete breach-night', inPrivate), 'Delete for good');
  await slack.waitForMessage('Deleted breach-night', inPrivate);
  const tables = Object.entries((await copyOf(bot.db)).tables).filter(([name]) => name.startsWith('exception'));
  expect(excerpts(JSON.stringify(tables), /zanzibar/)).toEqual([]);
}, 300_000);
