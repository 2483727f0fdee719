import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { forgetSource, RECORDING, recordExceptions } from '../../../src/exceptions/store/record.js';
import { exceptionGroups, tablesIn } from '../../../src/exceptions/store/report.js';
import { finishWrite, nextWrites } from '../../../src/exceptions/store/tickets.js';
import { mergeExceptions, setStanding, splitException } from '../../../src/exceptions/store/triage.js';
import { Tally } from '../../../src/exceptions/tally.js';
import { Jira } from '../../../src/exceptions/tickets/jira.js';
import { sendWrite } from '../../../src/exceptions/tickets/send-write.js';
import { applyRule, noteRegressions } from '../../../src/exceptions/tickets/ticket-rule.js';
import type { Database } from '../../../src/store/database.js';
import { openStore, type Store } from '../../../src/store/store.js';
import { dataFolder } from '../../support/bot.js';
import { type Burst, javaTrace, tablesOf } from '../../support/exceptions.js';
import { scratch } from '../../support/paths.js';
import { hasPostgres, startPostgres } from '../../support/servers.js';
import { startJira } from './jira-stand-in.js';

const NOON = Date.UTC(2026, 2, 2, 12);
const [MINUTE, HOUR] = [60_000, 3_600_000];

describe.each(['PGlite', ...(hasPostgres() ? ['PostgreSQL'] : [])])('on %s', (kind) => {
  let store: Store;
  let db: Database;
  let postgres: Awaited<ReturnType<typeof startPostgres>> | undefined;
  let standIn: Awaited<ReturnType<typeof startJira>>;
  let workspace = 'T';
  let position = 0;

  beforeAll(async () => {
    postgres = kind === 'PostgreSQL' ? await startPostgres() : undefined;
    store = await openStore({ dataDir: postgres ? scratch() : dataFolder(), databaseUrl: postgres?.url, onError() {} });
    db = store.db;
    standIn = await startJira();
  }, 60_000);
  afterAll(async () => {
    standIn.close();
    await store.close();
    await postgres?.stop();
  });
  beforeEach(() => {
    workspace += '1';
    standIn.issues.length = 0;
  });

  const scope = (sources = [RECORDING]) => ({ workspace, sources });
  const record = (...bursts: Burst[]) =>
    recordExceptions(db, { workspace, source: RECORDING, position: ++position }, tablesOf(...bursts));
  const groups = () => exceptionGroups(db, scope());
  const counts = async (sources?: string[]) => (await exceptionGroups(db, scope(sources))).map(({ count }) => count);

  describe('the exception tables', () => {
    it('add up the recording’s batches, and ignore one that comes again', async () => {
      await record({ method: 'add', time: NOON, count: 2 });
      await record({ method: 'add', time: NOON, count: 3 }, { method: 'add', time: NOON + 61 * MINUTE });
      position--;
      expect(await record({ method: 'add', time: NOON, count: 3 })).toBe(false);
      expect(await groups()).toMatchObject([{ count: 6, firstSeen: NOON, lastSeen: NOON + 61 * MINUTE }]);
      expect(await exceptionGroups(db, { ...scope(), since: NOON + MINUTE })).toMatchObject([{ count: 1 }]);
    });

    it('replace a changed incident, count overlapping ones once, and forget a removed one', async () => {
      const put = (source: string, position: number, count: number) =>
        recordExceptions(db, { workspace, source, position }, tablesOf({ method: 'add', time: NOON, count }));
      await put('/a', 2, 9);
      await put('/a', 1, 4);
      await put('/b', 1, 4);
      expect(await counts(['/a', '/b'])).toEqual([4]);
      await forgetSource(db, '/a');
      expect([await counts(['/a']), await counts(['/b'])]).toEqual([[], [4]]);
    });

    it('add up two pods’ incidents, and give a canary the same tables for a second import of one', async () => {
      const put = (source: string, from: number, count: number) => {
        const tally = new Tally();
        const pod = tally.instanceOf('cart', 'unknown', '1');
        for (let n = 0; n < count; n++) tally.add(pod, from + n, javaTrace('add'), true);
        for (let n = 0; n < 300; n++) tally.add(pod, from + n, 'served', false, true);
        return recordExceptions(db, { workspace, source, position: 1 }, tally.finish());
      };
      await put('/a', NOON + 1, 10);
      await put('/b', NOON + 501, 7);
      await put('/a-again', NOON + 1, 10);
      await put('/a-longer', NOON + 1, 12);
      expect([await counts(['/a', '/b']), await counts(['/a', '/b', '/a-longer'])]).toEqual([[17], [19]]);
      const tables = await tablesIn(db, scope(['/a', '/b', '/a-again']));
      expect(tables).toMatchObject({ counts: [{ count: 17 }], instances: [{ lines: 600, repeats: 598 }] });
      await put(RECORDING, NOON + 900, 30);
      expect(await counts([RECORDING, '/a', '/b'])).toEqual([30]);
    });

    it('take text that PostgreSQL would refuse', async () => {
      await record({ method: 'a\0\ud800', service: 'b\0', time: NOON });
      expect(await counts()).toEqual([1]);
    });

    it('merge and split, also what arrives meanwhile', async () => {
      await record(...['add', 'pay', 'ship'].map((method, at) => ({ method, time: NOON, count: 3 - at })));
      const [add, pay, ship] = await groups();
      await mergeExceptions(db, ship.id, pay.id);
      await mergeExceptions(db, pay.id, add.id);
      await record({ method: 'ship', time: NOON, count: 10 });
      expect(await groups()).toMatchObject([{ fingerprint: add.fingerprint, count: 16 }]);
      await splitException(db, ship.id);
      expect(await counts()).toEqual([11, 5]);
    });
  });

  describe('tickets', () => {
    const rule = { threshold: 5, dailyCap: 2, errorLines: false };
    const summaries = () => standIn.issues.map(({ fields }) => fields.summary);

    async function review(now: number) {
      const jira = new Jira(standIn.settings);
      const send = async () => {
        for (const write of await nextWrites(db, workspace)) {
          const { issue } = await sendWrite(db, jira, write.id, now);
          if (issue) await finishWrite(db, write, issue);
        }
      };
      await Promise.all([applyRule(db, scope(), rule, now), applyRule(db, scope(), rule, now)]);
      await noteRegressions(db, scope(), jira, now);
      await Promise.all([send(), send()]);
    }

    it('wait for the threshold, pass over muted and old exceptions, and are filed once', async () => {
      await record(
        { method: 'add', time: NOON, count: 4 },
        { method: 'pay', time: NOON, count: 9 },
        { method: 'old', time: NOON - 25 * HOUR, count: 8 },
      );
      await setStanding(db, (await groups())[0].id, true, null);
      await review(NOON);
      expect(summaries()).toEqual([]);
      await record({ method: 'add', time: NOON });
      for (const hours of [0, 1]) await review(NOON + hours * HOUR);
      expect(summaries()).toEqual(['cart 1: IllegalStateException: order <*> is stuck in shop.Cart.add']);
    });

    it('are not doubled by a lost reply, or by the loss of the store', async () => {
      await record({ method: 'add', time: NOON, count: 5 });
      standIn.faults.loseReply = true;
      await review(NOON);
      expect([summaries().length, (await groups())[0].issue]).toEqual([1, null]);
      await review(NOON + HOUR);
      expect((await groups())[0].issue).toBe('SHOP-1');
      workspace += '1';
      await record({ method: 'add', time: NOON, count: 5 });
      await review(NOON);
      expect([summaries().length, (await groups())[0].issue, standIn.issues[0].comments]).toEqual([1, 'SHOP-1', []]);
    });

    it('put the new exceptions of one release together, even those that come later', async () => {
      await record({ method: 'add', time: NOON, count: 5 }, { method: 'pay', time: NOON, count: 5 });
      await review(NOON);
      await record({ method: 'ship', time: NOON + HOUR, count: 5 });
      standIn.faults.loseReply = true;
      for (const hours of [1, 2]) await review(NOON + hours * HOUR);
      expect(summaries()).toEqual(['cart 1: 2 new exceptions']);
      expect(standIn.issues[0].comments).toEqual([{ body: expect.stringContaining('Cart.ship') }]);
      expect(standIn.issues[0].fields.labels).toHaveLength(4);
    });

    it('stop at the daily cap, and list the rest in one digest the next day', async () => {
      await record(...['a', 'b', 'c', 'd', 'e'].map((service) => ({ service, method: service, time: NOON, count: 5 })));
      for (const hours of [0, 1]) await review(NOON + hours * HOUR);
      expect(summaries()).toHaveLength(2);
      for (const hours of [13, 14]) await review(NOON + hours * HOUR);
      expect(summaries().slice(2)).toEqual(['Exceptions past the daily cap: 3']);
    });

    it('get one comment for each regression, whether resolved here or in Jira', async () => {
      const comments = standIn.issues;
      await record({ method: 'add', time: NOON, count: 5 });
      await review(NOON);
      await setStanding(db, (await groups())[0].id, false, NOON + HOUR);
      await review(NOON + HOUR);
      expect(comments[0].comments).toEqual([]);
      await record({ method: 'add', time: NOON + 2 * HOUR });
      for (const hours of [2, 3]) await review(NOON + hours * HOUR);
      expect(comments[0].comments).toEqual([{ body: expect.stringContaining('has come back') }]);
      comments[0].fields.resolutiondate = '2026-03-02T17:00:00.000+0100';
      await record({ method: 'add', time: NOON + 5 * HOUR });
      await review(NOON + 5 * HOUR);
      expect([comments.length, comments[0].comments.length]).toEqual([1, 2]);
    });

    it('keep a log’s text from acting as markup', async () => {
      await record({ method: 'x{noformat}[~admin]', time: NOON, count: 5 });
      await review(NOON);
      expect(standIn.issues[0].fields.description.split('{noformat}').map((part) => part.includes('[~admin]'))).toEqual(
        [false, true, false],
      );
    });
  });
});
