import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { threadPlace } from '../../src/bot/recording/threads.js';
import { slackClient } from '../../src/bot/slack-client.js';
import { removeOlderThan, saveAttachment } from '../../src/store/data-folder.js';
import { migrate } from '../../src/store/migrate.js';
import { type Outage, saveOutage } from '../../src/store/outages.js';
import { Outbox } from '../../src/store/outbox.js';
import { markSeen, wasSeen } from '../../src/store/seen-events.js';
import { openStore, type Store } from '../../src/store/store.js';
import { dataFolder, testLog } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { hasPostgres, startPostgres } from '../support/servers.js';

const onError = () => {};

describe.each(['PGlite', ...(hasPostgres() ? ['PostgreSQL'] : [])])('the store on %s', (backend) => {
  let store: Store;
  let outbox: Outbox;
  let server: Awaited<ReturnType<typeof startPostgres>> | undefined;

  beforeAll(async () => {
    server = backend === 'PostgreSQL' ? await startPostgres() : undefined;
    store = await openStore({ dataDir: dataFolder(), databaseUrl: server?.url, onError });
    outbox = new Outbox(store.db);
  });
  afterAll(async () => {
    await store.close();
    await server?.stop();
  });

  test('a failed transaction undoes its own queries and nobody else’s', async () => {
    let committed = false;
    const failing = store.db.transaction(async () => {
      await markSeen(store.db, 'inside');
      store.db.afterCommit(() => (committed = true));
      throw new Error('no');
    });
    await Promise.all([expect(failing).rejects.toThrow('no'), markSeen(store.db, 'outside')]);
    expect([committed, await markSeen(store.db, 'inside'), await markSeen(store.db, 'outside')]).toEqual([
      false,
      true,
      false,
    ]);
  });

  test('what comes before a transaction stands, and all that is inside it is all or nothing', async () => {
    const { db } = store;
    await Promise.all([markSeen(db, 'meanwhile'), markSeen(db, 'before')]);
    const failing = db.transaction(async () => {
      await markSeen(db, 'first');
      await db.transaction(() => markSeen(db, 'second'));
      await markSeen(db, 'after');
      throw new Error('no');
    });
    await expect(failing).rejects.toThrow('no');
    const seen = await Promise.all(['meanwhile', 'before', 'first', 'second', 'after'].map((id) => wasSeen(db, id)));
    expect(seen).toEqual([true, true, false, false, false]);
  });

  test('Slack cannot be called inside a transaction', async () => {
    const slack = slackClient({ botToken: 'xoxb-test', apiUrl: 'http://127.0.0.1:1/' }, testLog, store.db);
    await expect(store.db.transaction(() => slack.auth.test())).rejects.toThrow('called inside a transaction');
  });

  test('a thread’s messages are offered one at a time, in order, after its root', async () => {
    const place = { workspace: 'T1', channel: 'C1' };
    const under = await outbox.post(place, { text: 'root' });
    for (const text of ['first', 'second']) await outbox.post({ ...place, under }, { text });
    await outbox.post({ ...place, threadTs: '1.0' }, { text: 'third' });
    const offered = [];
    for (let turn = 1; turn <= 4; turn++) {
      const rows = (await Promise.all([outbox.claimPosts('T1', 9), outbox.claimPosts('T1', 9)])).flat();
      offered.push(rows.map((row: any) => `${row.message.text} ${row.threadTs}`).sort());
      for (const row of rows) await outbox.markShown(row.seq, `${turn + 1}.0`, 1);
    }
    expect(offered).toEqual([['root null', 'third 1.0'], ['first 2.0'], ['second 2.0'], []]);
  });

  test('a key posts once, any text survives, and workspaces stay apart', async () => {
    const text = 'nul \0, half a pair \ud83d, quote " and 🔥';
    await outbox.post({ workspace: 'T2', channel: 'C1' }, { text }, 'once');
    await outbox.post({ workspace: 'T2', channel: 'C2' }, { text: 'again' }, 'once');
    expect(await outbox.claimPosts('T3', 9)).toEqual([]);
    expect((await outbox.claimPosts('T2', 9)).map((row) => row.message)).toEqual([{ text }]);
  });

  test('edits collapse into the newest, and one that changes nothing is dropped', async () => {
    const key = await outbox.post({ workspace: 'T4', channel: 'C1' }, { text: '0' });
    const [row] = await outbox.claimPosts('T4', 1);
    await outbox.markShown(row.seq, '1.0', row.version);
    for (const text of ['1', '2', '3']) await outbox.edit(key, { text });
    const [edit] = await outbox.claimEdits('T4', 9);
    expect(await outbox.claimEdits('T4', 9)).toEqual([]);
    expect(edit.message).toEqual({ text: '3' });
    await outbox.markShown(edit.seq, edit.ts, edit.version);
    await outbox.edit(key, { text: '3' });
    expect(await outbox.claimEdits('T4', 9)).toEqual([]);
  });

  test('old messages are dropped, but the thread of an outage that is still kept takes replies', async () => {
    const outage = { id: 'o1', workspace: 'T6', openedAt: Date.now() } as Outage;
    const thread = threadPlace(outage, { channel: 'C1' });
    await saveOutage(store.db, outage);
    await outbox.post({ workspace: 'T6', channel: 'C1' }, { text: 'outage' }, thread.under);
    const other = await outbox.post({ workspace: 'T6', channel: 'C1' }, { text: 'other' });
    await store.db.query(
      `update outbox set state = 'sent', created_at = now() - interval '4 days' where workspace = 'T6'`,
    );
    await outbox.prune(3 * 86_400_000);
    expect(await outbox.status(other)).toBeUndefined();
    expect(await outbox.status(await outbox.post(thread, { text: 'acknowledged' }))).toBeDefined();
  });

  test('a message that has yet to go is kept however old it is, with its thread and its file', async () => {
    const [place, dataDir] = [{ workspace: 'T7', channel: 'C1' }, scratch()];
    const [sent, waiting] = [await saveAttachment(dataDir, 'sent'), await saveAttachment(dataDir, 'waiting')];
    const under = await outbox.post(place, { text: 'root' });
    const [root] = await outbox.claimPosts('T7', 1);
    await outbox.markShown(root.seq, '1.0', 1);
    const reply = await outbox.post(
      { ...place, under },
      { text: '', files: [{ path: waiting, name: 'a', title: 'a' }] },
    );
    await store.db.query(`update outbox set created_at = now() - interval '4 days' where workspace = 'T7'`);
    await removeOlderThan(dataDir, Number.POSITIVE_INFINITY, await outbox.waitingFiles());
    await outbox.prune(3 * 86_400_000);
    expect([(await outbox.status(reply))?.state, existsSync(waiting), existsSync(sent)]).toEqual([
      'waiting',
      true,
      false,
    ]);
  });

  test('channels take turns at being posted to', async () => {
    for (const [count, channel] of ['busy', 'busy', 'busy', 'busy', 'quiet'].entries()) {
      await outbox.post({ workspace: 'T5', channel, threadTs: `${count}.0` }, { text: '' });
    }
    const claimed = async (most: number, posting: string[]) =>
      (await outbox.claimPosts('T5', most, 2, posting)).map(({ channel }) => channel).sort();
    expect(await claimed(2, [])).toEqual(['busy', 'quiet']);
    expect(await claimed(9, ['busy', 'quiet'])).toEqual(['busy']);
  });

  test('a sender whose claim ran out cannot take it back from the next', async () => {
    await outbox.post({ workspace: 'T6', channel: 'C1' }, { text: '' });
    const [late] = await outbox.claimPosts('T6', 1);
    await outbox.keep(late, -1000);
    const [next] = await outbox.claimPosts('T6', 1);
    expect([await outbox.keep(late, 1000), await outbox.keep(next, 1000)]).toEqual([false, true]);
  });

  test('a store from a newer version is refused', async () => {
    const attempt = store.db.transaction(async () => {
      await store.db.query(`insert into migrations values ('999-future')`);
      await migrate(store.db);
    });
    await expect(attempt).rejects.toThrow(/newer faultline.*999-future/);
  });
});

test('an embedded store that is lost comes back from its backup', async () => {
  const [dataDir, spare] = [dataFolder(), dataFolder()];
  const place = { workspace: 'T1', channel: 'C1' };
  const first = await openStore({ dataDir, onError });
  onTestFinished(first.close);
  const under = await new Outbox(first.db).post(place, { text: 'kept \0 "(a,b)"' });
  await new Outbox(first.db).post({ ...place, under }, { text: 'reply' });
  await first.maintain();
  const rows = await first.db.query('select * from outbox order by seq');
  await first.close();
  rmSync(join(dataDir, 'store'), { recursive: true });
  renameSync(join(spare, 'store'), join(dataDir, 'store'));

  const second = await openStore({ dataDir, onError });
  onTestFinished(second.close);
  expect(await second.db.query('select * from outbox order by seq')).toEqual(rows);
  await new Outbox(second.db).post(place, { text: 'new' });
  expect(await second.db.query('select seq from outbox order by seq')).toEqual([{ seq: 1 }, { seq: 2 }, { seq: 3 }]);
});
