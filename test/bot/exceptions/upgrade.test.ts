import { deflateRawSync } from 'node:zlib';
import { PGlite } from '@electric-sql/pglite';
import { expect, onTestFinished, test } from 'vitest';
import { RECORDING } from '../../../src/exceptions/store/record.js';
import { exceptionGroups } from '../../../src/exceptions/store/report.js';
import { copyOf } from '../../../src/store/copy.js';
import { Database } from '../../../src/store/database.js';
import { migrate } from '../../../src/store/migrate.js';

const RELEASED = '001-delivery 002-replays 003-games 010-summaries 030-exceptions 040-watching 050-sharing 060-adders';
const SAMPLE = 'java.lang.IllegalStateException: no basket for customer alice\n\tat shop.Cart.open(Cart.java:4)';

test('a store of 0.1.0 loses the title that a deleted private incident left, and keeps all else', async () => {
  const pglite = new PGlite();
  onTestFinished(() => pglite.close());
  const db = new Database(pglite);
  await migrate(db, RELEASED.split(' '));
  await db.exec(`
    insert into exception_tickets (workspace, reason, summary, issue, created_at)
      values ('T', 'rule', 'customer zanzibar', null, 1), ('T', 'asked', 'customer zanzibar', 'SHOP-1', 1);
    insert into ticket_writes (ticket, key, body, labels) values (1, 'abcdef0123456789', 'customer zanzibar', '{}');
    insert into exceptions (workspace, fingerprint, fingerprint_version, language, type, message, frame, muted, ticket)
      values ('T', 'abcdef0123456789', 1, 'java', 'Zanzibar', 'no basket for customer zanzibar', 'zanzibar.open', true, 1);
    insert into exception_sources (workspace, name, position) values ('T', '${RECORDING}', 7), ('T', '/a', 7), ('T', '/b', 7);
    insert into exception_instances (source, service, host, version, spans, lines)
      select id, 'cart', 'unknown', '1', 0, 50 from exception_sources order by id;
    insert into exception_counts select id, 1, 1, '{4}' from exception_instances;
    insert into exception_samples select 1, id, '\\x${deflateRawSync(SAMPLE).toString('hex')}' from exception_sources`);

  await migrate(db);
  expect(JSON.stringify(await copyOf(db))).not.toMatch(/zanzibar/i);
  for (const sources of [[RECORDING], ['/a', '/b']]) {
    expect(await exceptionGroups(db, { workspace: 'T', sources })).toMatchObject([
      { message: 'no basket for customer alice', frame: 'shop.Cart.open', count: 4, standing: 'muted', ticket: 1 },
    ]);
  }
  expect(
    await db.query('select summary, body from ticket_writes join exception_tickets own on own.id = ticket'),
  ).toEqual([{ summary: 'Exception abcdef01', body: expect.stringContaining('exceptions show abcdef0123456789') }]);
});
