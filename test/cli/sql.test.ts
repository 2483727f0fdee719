import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultline } from '../support/cli.js';
import { ROOT } from '../support/paths.js';

const sql = (...args: string[]) => faultline(['sql', join(ROOT, 'incidents', 'guided'), ...args]);

test('--json prints row objects, with ISO times and plain numbers', async () => {
  const { status, stdout } = await sql(
    'select service, min(time) as first, count(*) as n from deployments group by 1',
    '--json',
  );
  expect([status, JSON.parse(stdout)]).toEqual([
    0,
    [{ service: 'inventory', first: '2026-03-03T14:00:40.000Z', n: 1 }],
  ]);
});

test('--at hides what came later', async () => {
  expect((await sql('select * from deployments', '--at', '39s', '--json')).stdout).toBe('[]\n');
});

test('a long result is cut for a person, who is told so, and whole as CSV', async () => {
  const [table, csv] = await Promise.all([sql('select span_id from spans'), sql('select span_id from spans', '--csv')]);
  expect(table.stdout.trim().split('\n')).toHaveLength(1002);
  expect(table.stderr).toContain('first 1000 rows');
  expect(csv.stdout.split('\r\n').length).toBeGreaterThan(5000);
});

test('a bad query exits 1, and bad usage 2', async () => {
  const [bad, misused] = await Promise.all([sql('select * from labels', '--json'), sql()]);
  expect(bad).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('no table called "labels"') });
  expect(misused.status).toBe(2);
});

test.each([
  ['select count(*) from spans a, spans b, spans c', '--seconds=1', 'limit of 1 s'],
  ["select regexp_matches(repeat('a', 99), '(a+)+b')", '--seconds=1', 'limit of 1 s'],
  ['select a.time from spans a, spans b, spans c order by 1', '--megabytes=100', 'limit of 100 MiB of memory'],
])('%s stops at %s', async (query, limit, message) => {
  expect(await sql(query, limit, '--json')).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
