/**
 * Writes a tally into the store. All text is kept with the source that it came from, so that it is seen only where
 * that source is, and goes when it goes. A group itself holds only hashes and people's decisions.
 */
import { deflateRawSync } from 'node:zlib';
import type { Database } from '../../store/database.js';
import { FINGERPRINT_VERSION } from '../fingerprint.js';
import type { ExceptionTables, UniqueException } from '../tables.js';

/** The source that every channel of a workspace can see. Any other is named by its incident's folder. */
export const RECORDING = 'recording';

export interface Delivery {
  workspace: string;
  source: string;
  /**
   * For the recording, a number that rises with each batch: a batch at or below the last one is a repeat.
   * For an incident, a positive stamp of its files: other files replace what the earlier ones gave.
   */
  position: number;
}

/** Rows as one parameter. PostgreSQL's text holds neither NUL nor half a surrogate pair, and logs have both. */
function rowsParameter(rows: object[]): string {
  return JSON.stringify(rows, (_, value) =>
    typeof value === 'string' ? value.replace(/[\0\p{Cs}]/gu, '\uFFFD') : value,
  );
}

async function openSource(db: Database, { workspace, source, position }: Delivery): Promise<number | undefined> {
  if (source !== RECORDING) {
    await db.query('delete from exception_sources where workspace = $1 and name = $2 and position <> $3', [
      workspace,
      source,
      position,
    ]);
  }
  const opened = await db.first<{ id: number }>(
    `insert into exception_sources (workspace, name, position) values ($1, $2, $3)
     on conflict (workspace, name) do update set position = $3 where exception_sources.position < $3 returning id`,
    [workspace, source, position],
  );
  return opened?.id;
}

async function idsByFingerprint(db: Database, workspace: string, fingerprints: string[]): Promise<Map<string, number>> {
  const rows = await db.query<{ fingerprint: string; exception: number }>(
    'select fingerprint, exception from exception_fingerprints where workspace = $1 and fingerprint = any($2)',
    [workspace, fingerprints],
  );
  return new Map(rows.map(({ fingerprint, exception }) => [fingerprint, exception]));
}

/** Each exception's id, making the groups that are new. */
async function groupIds(db: Database, workspace: string, exceptions: UniqueException[]): Promise<number[]> {
  const names = exceptions.map(({ fingerprint, aliases }) => [fingerprint, ...aliases]);
  const known = await idsByFingerprint(db, workspace, names.flat());
  const fresh = exceptions.filter((_, index) => !names[index].some((name) => known.has(name)));
  const made = await db.query<{ id: number; fingerprint: string }>(
    `insert into exceptions (workspace, fingerprint_version, fingerprint, language)
     select $1, $2, * from json_to_recordset($3::text::json)
       as row (fingerprint text, language text)
     returning id, fingerprint`,
    [
      workspace,
      FINGERPRINT_VERSION,
      rowsParameter(fresh.map(({ fingerprint, language }) => ({ fingerprint, language }))),
    ],
  );
  for (const { id, fingerprint } of made) known.set(fingerprint, id);
  const ids = names.map((each) => each.map((name) => known.get(name)).find((id) => id !== undefined) as number);
  const rows = names.flatMap((each, index) => each.map((fingerprint) => ({ fingerprint, exception: ids[index] })));
  await db.query(
    `insert into exception_fingerprints
     select $1, * from json_to_recordset($2::text::json) as row (fingerprint text, exception int) on conflict do nothing`,
    [workspace, rowsParameter(rows)],
  );
  return ids;
}

async function instanceIds(db: Database, source: number, { instances }: ExceptionTables): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    `with given as (
       select * from json_to_recordset($2::text::json)
         as row (index int, service text, host text, version text, spans float8, lines float8, repeats float8, hashes json)
     ), stored as (
       insert into exception_instances as old (source, service, host, version, spans, lines, repeats, hashes)
       select $1, service, host, version, sum(spans), sum(lines), sum(repeats), (array_agg(hashes))[1]
       from given group by service, host, version
       on conflict (source, service, host, version)
       do update set spans = old.spans + excluded.spans, lines = old.lines + excluded.lines,
         repeats = old.repeats + excluded.repeats
       returning *
     )
     select id from given join stored using (service, host, version) order by index`,
    [source, rowsParameter(instances.map((instance, index) => ({ ...instance, index })))],
  );
  return rows.map(({ id }) => id);
}

async function addCounts(
  db: Database,
  { counts }: ExceptionTables,
  exceptions: number[],
  instances: number[],
): Promise<void> {
  const rows = new Map<string, { instance: number; exception: number; hour: number; minutes: (number | null)[] }>();
  for (const cell of counts) {
    // Only counts past the tally's limits have no time. Dating them to the epoch keeps the totals right.
    const minute = cell.minute ?? 0;
    const [instance, exception, hour] = [instances[cell.instance], exceptions[cell.exception], Math.floor(minute / 60)];
    const key = `${instance} ${exception} ${hour}`;
    const row = rows.get(key) ?? { instance, exception, hour, minutes: Array(60).fill(null) };
    row.minutes[minute - hour * 60] = (row.minutes[minute - hour * 60] ?? 0) + cell.count;
    rows.set(key, row);
  }
  await db.query(
    `insert into exception_counts as old
     select * from json_to_recordset($1::text::json) as row (instance int, exception int, hour int, minutes int[])
     on conflict (instance, exception, hour) do update
     set minutes = array(select coalesce(a + b, a, b) from unnest(old.minutes, excluded.minutes) as pair (a, b))`,
    [JSON.stringify([...rows.values()])],
  );
  const hashed = counts
    .filter(({ hashes, minute }) => hashes?.length && minute !== null)
    .map((cell) => ({ ...cell, instance: instances[cell.instance], exception: exceptions[cell.exception] }));
  if (hashed.length === 0) return;
  await db.query(
    `insert into exception_hashes
     select * from json_to_recordset($1::text::json) as row (instance int, exception int, minute int, count int, hashes int[])`,
    [JSON.stringify(hashed)],
  );
}

/** The one way into the exception tables. Returns false, having changed nothing, for a delivery that it has had. */
export function recordExceptions(db: Database, delivery: Delivery, tables: ExceptionTables): Promise<boolean> {
  return db.transaction(async () => {
    // Two bots must not make a group each for one fingerprint.
    await db.lock('exceptions');
    const source = await openSource(db, delivery);
    if (source === undefined) return false;
    const ids = await groupIds(db, delivery.workspace, tables.exceptions);
    await db.query(
      `insert into exception_samples (source, exception, sample, devices, title)
       select $1, exception, decode(sample, 'base64'), devices, title
       from json_to_recordset($2::text::json) as row (exception int, sample text, devices json, title json)
       on conflict do nothing`,
      [
        source,
        rowsParameter(
          tables.exceptions.map(({ sample, devices, type, message, frame }, index) => ({
            exception: ids[index],
            sample: deflateRawSync(sample).toString('base64'),
            devices,
            title: { type, message, frame },
          })),
        ),
      ],
    );
    await addCounts(db, tables, ids, await instanceIds(db, source, tables));
    return true;
  });
}

/** Where each source has got to. */
export async function sourcePositions(db: Database, workspace: string): Promise<Map<string, number>> {
  const rows = await db.query<{ name: string; position: number }>(
    'select name, position from exception_sources where workspace = $1',
    [workspace],
  );
  return new Map(rows.map(({ name, position }) => [name, position]));
}

/** Removes a source's counts, instances and samples. Its groups stay, with what people decided about them. */
export async function forgetSource(db: Database, name: string): Promise<void> {
  await db.query('delete from exception_sources where name = $1', [name]);
}
