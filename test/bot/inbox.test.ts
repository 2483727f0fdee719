import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import type { Bot, Handler } from '../../src/bot/feature.js';
import { Inbox } from '../../src/bot/inbox.js';
import { InboxFolder } from '../../src/bot/inbox-folder.js';
import type { Arrival } from '../../src/bot/requests.js';
import { InputError } from '../../src/common/input-error.js';
import { OUR_FAULT } from '../../src/jobs/dispatcher.js';
import { Outbox } from '../../src/store/outbox.js';
import { openStore, type Store } from '../../src/store/store.js';
import { dataFolder, testLog } from '../support/bot.js';
import { scratch } from '../support/paths.js';

const PATIENCE = { timeout: 60_000 };
let store: Store;

beforeAll(async () => {
  store = await openStore({ dataDir: dataFolder(), onError() {} });
});
afterAll(() => store.close());

const echo: Handler = ({ post, text }) => post({ text });

function press(text: string, threadTs = '1.0'): Arrival {
  return { id: randomUUID(), kind: 'action', name: 'press', user: 'U1', channel: 'C1', threadTs, text };
}

function workspaceWith(handler: Handler) {
  const { db } = store;
  const [workspace, dataDir, features] = [randomUUID(), scratch(), [{ actions: { press: handler } }]];
  const [catalogue, checkChannelPrivacy] = [{ folders: [] }, async () => {}];
  const parts = { workspace, dataDir, db, features, catalogue, checkChannelPrivacy };
  const bot = { ...parts, outbox: new Outbox(db), log: testLog } as unknown as Bot;
  const path = join(dataDir, 'inbox', workspace);
  const said = async () => {
    const rows = await db.query<any>('select message from outbox where workspace = $1 order by seq', [workspace]);
    return rows.map(({ message }) => message.text);
  };
  return {
    dataDir,
    path,
    said,
    async saidInTheEnd() {
      await vi.waitFor(() => expect(readdirSync(path)).toEqual([]), PATIENCE);
      return said();
    },
    startInbox() {
      const inbox = new Inbox(bot, new InboxFolder(path, 'secret'));
      onTestFinished(() => inbox.stop());
      return inbox;
    },
    /** As a bot that died long ago would have left it. */
    async leave(arrival: Arrival, { secret = 'secret', takeovers = 0, user = '' } = {}) {
      const folder = new InboxFolder(path, secret);
      const slot = folder.newSlot('C1', arrival.id, user);
      slot.name = slot.name.replace(/0$/, String(takeovers));
      await folder.write(slot, arrival);
      utimesSync(join(path, slot.name), 0, 0);
      return join(path, slot.name);
    },
  };
}

test('two bots that work on copies of one request at the same time give it one effect', async () => {
  let entered = 0;
  const { startInbox, saidInTheEnd } = workspaceWith(async (request) => {
    entered++;
    await vi.waitFor(() => expect(entered).toBe(2), PATIENCE);
    await echo(request);
  });
  const arrival = press('once');
  await Promise.all([startInbox().accept(arrival), startInbox().accept({ ...arrival, threadTs: '2.0' })]);
  expect(await saidInTheEnd()).toEqual(['once']);
});

test('a handler that fails leaves none of its writes: it runs again, refuses, or is apologised for', async () => {
  const tried = new Set<string>();
  const { startInbox, saidInTheEnd } = workspaceWith(async (request) => {
    const { text } = request;
    if (text === 'flaky') await request.tell('working on it');
    await request.commit(async () => {
      await request.bot.outbox.post(request.place, { text });
      if (text === 'refused') throw new InputError('Not that.');
      if (text === 'flaky' && tried.has(text)) return;
      tried.add(text);
      throw new Error('no');
    });
  });
  const inbox = startInbox();
  for (const text of ['flaky', 'refused', 'broken']) await inbox.accept(press(text));
  expect(await saidInTheEnd()).toEqual(['working on it', 'flaky', 'Not that.', OUR_FAULT]);
});

test('a slow request holds up its own thread on every bot, and no other thread', async () => {
  const { startInbox, said, saidInTheEnd } = workspaceWith(async (request) => {
    if (request.text === 'slow') await vi.waitFor(async () => expect(await said()).toContain('elsewhere'), PATIENCE);
    await echo(request);
  });
  const [one, other] = [startInbox(), startInbox()];
  await one.accept(press('slow'));
  const acceptedAt = Date.now();
  await vi.waitUntil(() => Date.now() > acceptedAt);
  await other.accept(press('next'));
  await other.accept(press('elsewhere', '2.0'));
  expect(await saidInTheEnd()).toEqual(['elsewhere', 'slow', 'next']);
});

test('what a dead bot left is taken over, unless it is unreadable or has outlived many bots', async () => {
  const { startInbox, leave, saidInTheEnd } = workspaceWith(echo);
  expect(readFileSync(await leave(press('password=hunter2')), 'latin1')).not.toContain('hunter2');
  await leave(press('rotated'), { secret: 'another' });
  await leave(press('deadly'), { takeovers: 5 });
  const cut = await leave(press('cut short'));
  writeFileSync(cut, readFileSync(cut).subarray(0, 10));
  utimesSync(cut, 0, 0);
  startInbox();
  startInbox();
  expect((await saidInTheEnd()).sort()).toEqual([OUR_FAULT, 'password=hunter2']);
});

test('whoever made a request that was kept under an earlier token is asked to make it again', async () => {
  const { startInbox, leave, saidInTheEnd } = workspaceWith(echo);
  await leave(press('rotated'), { secret: 'another', user: 'U1' });
  startInbox();
  expect(await saidInTheEnd()).toEqual([expect.stringContaining('Please ask again')]);
});

test('on a slow disk, a request that has yet to take effect is accepted only once it is synced', async () => {
  const events: string[] = [];
  const { startInbox } = workspaceWith(() => vi.waitFor(() => expect(events).toContain('accepted'), PATIENCE));
  const { write } = InboxFolder.prototype;
  const slow = vi.spyOn(InboxFolder.prototype, 'write').mockImplementation(async function (this: any, ...args) {
    await Promise.all([write.apply(this, args), setTimeout(200)]);
    events.push('synced');
  });
  onTestFinished(() => slow.mockRestore());
  await startInbox().accept(press('careful'));
  events.push('accepted');
  expect(events).toEqual(['synced', 'accepted']);
});

test('a request that cannot be kept is accepted only once it has taken effect', async () => {
  const { startInbox, said, dataDir } = workspaceWith(echo);
  writeFileSync(join(dataDir, 'inbox'), 'in the way');
  await startInbox().accept(press('no room'));
  expect(await said()).toEqual(['no room']);
});
