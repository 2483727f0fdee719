import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { RECORDING, recordExceptions } from '../../src/exceptions/store/record.js';
import { directChannel, TEAM, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { startJira } from '../bot/exceptions/jira-stand-in.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { tablesOf } from '../support/exceptions.js';

const { onCall: admin, lead: member, owner: otherMember, support: guest } = USERS;
const recorded = tablesOf({ method: 'recordedOnly', time: Date.now() - 60_000 });
const [{ fingerprint }] = recorded.exceptions;

let served: Served;
let jira: Awaited<ReturnType<typeof startJira>>;
let access = {};

beforeAll(async () => {
  jira = await startJira();
  served = await serveHere();
  const { db, workspace } = served.bot;
  served.bot.config = {
    section: (name, schema) => schema.parse({ access, exceptions: { jira: jira.settings } }[name] ?? {}),
  };
  await recordExceptions(db, { workspace, source: RECORDING, position: 1 }, recorded);
});
afterEach(() => {
  access = {};
  vi.restoreAllMocks();
});
afterAll(() => served.stop().then(jira.close));

const said = async (user: string, command: string) => textOf(await ask(served.slack, command, { user }));

async function importAs(user: string, name: string) {
  const thread = served.slack.upload({ [`${name}.log`]: '2026-03-02T10:00:00Z up' }, '@faultline --service a', {
    user,
  }).ts;
  await served.slack.waitForMessage(/is ready/, { thread });
}

async function deleteAs(user: string, name: string) {
  const question = await ask(served.slack, `delete ${name}`, { user });
  await served.slack.click(question, 'Delete for good');
  await served.slack.waitForMessage(`Deleted ${name}`, { after: question.ts });
}

test('by default an incident is deleted only by whoever added it, or by an admin', async () => {
  await importAs(member, 'first');
  for (const user of [otherMember, guest]) {
    expect(await said(user, 'delete first')).toContain(
      "only for whoever added the incident and this workspace's admins",
    );
  }
  const stale = await ask(served.slack, 'delete first', { user: member });
  await deleteAs(member, 'first');
  await importAs(otherMember, 'first');
  await served.slack.click(stale, 'Delete for good');
  await served.slack.waitForMessage('has been deleted', { visibleTo: member, after: stale.ts });
  await deleteAs(admin, 'first');
  expect(await said(admin, 'delete guided')).toContain('only the operator');
});

test('by default a guest cannot capture, file a ticket or see recorded exceptions', async () => {
  expect(await said(guest, 'capture')).toContain('Capturing is only for full members');
  expect(await said(guest, `exceptions ticket ${fingerprint}`)).toContain('Filing a ticket is only for full members');
  expect(await said(guest, `exceptions show ${fingerprint}`)).toContain('No exception here');
  const report = await said(guest, 'exceptions');
  expect(report).toContain('may not read the recording');
  expect(report).not.toContain('recordedOnly');
  expect(await said(member, 'exceptions')).toContain('recordedOnly');
  expect(await said(member, 'capture soon')).toContain('Give a window');
});

test('by default a guest cannot change what everyone is told about an exception', async () => {
  const [, shown] = /`([\da-f]{8})`/.exec(await said(guest, 'exceptions guided'))!;
  for (const change of ['mute', 'resolve', 'reopen', 'split', `merge ${fingerprint}`]) {
    expect(await said(guest, `exceptions ${change} ${shown}`)).toMatch(/only for full members.*access\.triage/);
  }
  const channel = directChannel(guest);
  await ask(served.slack, `exceptions mute ${shown}`, { user: guest, channel });
  await served.slack.waitForMessage('access.triage', { channel, visibleTo: guest });
  expect(await said(member, `exceptions mute ${shown}`)).toContain('muted');
});

test('a button is held to the same rule as its command', async () => {
  const { slack, bot } = served;
  const report = await ask(slack, 'exceptions', { user: member });
  access = { tickets: [otherMember] };
  await slack.choose(report, /^ticket /, { user: member });
  await slack.waitForMessage('only for certain people', { visibleTo: member });
  expect(await bot.db.query('select 1 from exception_tickets')).toEqual([]);
  await slack.choose(report, /^ticket /, { user: otherMember });
  await vi.waitFor(async () => expect(await bot.db.query('select 1 from exception_tickets')).toHaveLength(1), 20_000);
});

test.each([
  ['everyone', [admin, member, guest]],
  ['admins', [admin]],
  [
    ['admins', guest],
    [admin, guest],
  ],
  ['nobody', []],
  [[], []],
])('capture: %j', async (capture, allowed) => {
  access = { capture };
  const answers = [];
  for (const user of [admin, member, guest])
    if ((await said(user, 'capture soon')).includes('Give a window')) answers.push(user);
  expect(answers).toEqual(allowed);
});

test('when Slack will not give a role, the answer is no', async () => {
  served.slack.fail('users.info', 500);
  expect(await said(admin, 'capture soon')).toContain('did not tell me your role');
});

test('someone from another workspace gets nothing, by command, mention, button or shortcut, until it is listed', async () => {
  const { slack } = served;
  const picker = await ask(slack, 'rank');
  const after = slack.post('Checkout is down');
  const refusals = () =>
    slack.ephemerals().filter((each) => each.ts > after.ts && /my own workspace.*T0OTHER/.test(textOf(each)));
  const { id } = TEAM;
  TEAM.id = 'T0OTHER';
  try {
    await slack.command('/faultline list');
    slack.post('@faultline list');
    await slack.click(picker, 'The guided incident');
    await slack.shortcut(after, 'summarize');
    await slack.waitFor(() => refusals().length === 4);
    access = { workspaces: ['T0OTHER'] };
    expect(await said(admin, 'list')).toContain('guided');
  } finally {
    TEAM.id = id;
  }
});

test.each(['now', 'replay last 5m', 'plot cpu', 'logs timeout', 'status', 'watch', 'watch off', 'watch back-test'])(
  'a guest is refused %s',
  async (command) => {
    expect(await said(guest, command)).toContain('Reading the recording is only for full members');
  },
);
