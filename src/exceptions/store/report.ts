/** The three tables, joined. Every query takes the sources that the person asking may see. */
import { inflateRawSync } from 'node:zlib';
import { InputError } from '../../common/input-error.js';
import { MINUTE_MS } from '../../common/time-units.js';
import type { Database } from '../../store/database.js';
import type { ExceptionTables, InstanceTraffic, UniqueException } from '../tables.js';

export interface Scope {
  workspace: string;
  sources: string[];
  service?: string;
  /** Occurrences from the minute of this time on. */
  since?: number;
  group?: number;
}

interface Whereabouts {
  service: string;
  host: string;
  version: string;
  count: number;
  firstSeen: number;
  lastSeen: number;
}

export interface Group extends UniqueException {
  id: number;
  firstSeen: number;
  lastSeen: number;
  /** `came back`: it has occurred since somebody resolved it. */
  standing: 'open' | 'muted' | 'resolved' | 'came back';
  resolvedAt: number | null;
  ticket: number | null;
  /** The ticket's key in Jira, once it is filed. */
  issue: string | null;
  heldAt: number | null;
  /** Most frequent first. */
  places: Whereabouts[];
}

const VISIBLE = `visible as (select id from exception_sources where workspace = $1 and name = any($2))`;

/** Two incidents may cover the same minutes of one instance, and then they hold the same occurrences. */
const cells = (overlap: 'max' | 'sum'): string => `${VISIBLE}, cells as (
  select coalesce(merged_into, exceptions.id) as id, service, host, version, hour * 60 + place - 1 as minute, ${overlap}(count) as count
  from exception_counts
    join exception_instances instances on instances.id = instance
    join exceptions on exceptions.id = exception,
    unnest(minutes) with ordinality as cell (count, place)
  where source in (select id from visible) and ($3::text is null or service = $3)
    and hour >= floor($4::float8 / 60) and hour * 60 + place - 1 >= $4::float8 and count is not null
    and ($5::int is null or coalesce(merged_into, exceptions.id) = $5)
  group by exceptions.id, service, host, version, minute
)`;

function parametersOf({ workspace, sources, service, since, group }: Scope): unknown[] {
  return [
    workspace,
    sources,
    service ?? null,
    since === undefined ? -1e9 : Math.floor(since / MINUTE_MS),
    group ?? null,
  ];
}

async function groupsIn(db: Database, scope: Scope, overlap: 'max' | 'sum'): Promise<Group[]> {
  const rows = await db.query<Omit<Group, 'standing' | 'sample'> & { muted: boolean; sample: Uint8Array }>(
    `with ${cells(overlap)}, places as (
       select id, service, host, version, sum(count)::float8 as count,
         min(minute)::float8 * ${MINUTE_MS} as "firstSeen", max(minute)::float8 * ${MINUTE_MS} as "lastSeen"
       from cells group by id, service, host, version
     ), totals as (
       select id, sum(count) as count, min("firstSeen") as "firstSeen", max("lastSeen") as "lastSeen",
         json_agg(places order by count desc, service, host, version) as places
       from places group by id
     ), shown as (
       select distinct on (coalesce(merged_into, id)) coalesce(merged_into, id) as id,
         fingerprint, language, type, message, frame, sample, devices,
         array_agg(fingerprint) over (partition by coalesce(merged_into, id)) as aliases
       from exceptions join exception_samples on exception = id
       where source in (select id from visible)
       order by coalesce(merged_into, id), merged_into nulls first, source desc
     )
     select shown.*, totals.*, muted, resolved_at as "resolvedAt", ticket, issue, held_at as "heldAt"
     from totals join shown using (id) join exceptions using (id) left join exception_tickets tickets on tickets.id = ticket
     order by count desc, shown.fingerprint`,
    parametersOf(scope),
  );
  return rows.map(({ muted, ...group }) => {
    const resolved = group.resolvedAt !== null && (group.lastSeen > group.resolvedAt ? 'came back' : 'resolved');
    const aliases = [...new Set(group.aliases)].filter((alias) => alias !== group.fingerprint);
    const sample = inflateRawSync(group.sample).toString();
    return { ...group, aliases, sample, standing: muted ? 'muted' : resolved || 'open' };
  });
}

/** Most frequent first. A group's aliases are the fingerprints that were merged into it, and its times are minutes' starts. */
export function exceptionGroups(db: Database, scope: Scope): Promise<Group[]> {
  return groupsIn(db, scope, 'max');
}

/** The groups' counts in steps of some minutes. Empty steps are left out. */
export function countsOverTime(
  db: Database,
  scope: Scope,
  ids: number[],
  stepMinutes: number,
): Promise<{ id: number; time: number; count: number }[]> {
  return db.query(
    `with ${cells('max')}
     select id, floor(minute::float8 / $7::int) * $7::int * ${MINUTE_MS} as time, sum(count)::float8 as count
     from cells where id = any($6) group by id, time`,
    [...parametersOf(scope), ids, stepMinutes],
  );
}

export function instancesIn(db: Database, { workspace, sources }: Scope): Promise<InstanceTraffic[]> {
  return db.query(
    `with ${VISIBLE}
     select service, host, version, sum(spans) as spans, sum(lines) as lines from exception_instances
     where source in (select id from visible) group by service, host, version order by service, host, version`,
    [workspace, sources],
  );
}

/** For comparing versions. Each count is dated by its first minute, and overlaps add up, as they do in the traffic. */
export async function tablesIn(db: Database, scope: Scope): Promise<ExceptionTables<Group>> {
  const [exceptions, instances] = [await groupsIn(db, scope, 'sum'), await instancesIn(db, scope)];
  const indexes = new Map(
    instances.map(({ service, host, version }, index) => [`${service}\n${host}\n${version}`, index]),
  );
  const counts = exceptions.flatMap(({ places, standing }, exception) =>
    (standing === 'muted' ? [] : places).map(({ service, host, version, firstSeen, count }) => ({
      exception,
      instance: indexes.get(`${service}\n${host}\n${version}`) ?? 0,
      minute: firstSeen / MINUTE_MS,
      count,
    })),
  );
  return { exceptions, instances, counts };
}

/** The exception whose fingerprint starts with `typed`, and the group that it is in. */
export async function findException(
  db: Database,
  { workspace, sources }: Scope,
  typed: string,
): Promise<{ id: number; group: number }> {
  const start = typed.toLowerCase().replaceAll('`', '');
  if (!/^[\da-f]{6,16}$/.test(start)) {
    throw new InputError(
      `"${typed.slice(0, 40)}" is not a fingerprint. /faultline exceptions shows each one's, such as 3f9a1c7e.`,
    );
  }
  const found = await db.query<{ id: number; group: number }>(
    `with ${VISIBLE}
     select distinct id, coalesce(merged_into, id) as group
     from exception_fingerprints names join exceptions on id = exception join exception_samples using (exception)
     where names.workspace = $1 and starts_with(names.fingerprint, $3) and source in (select id from visible)`,
    [workspace, sources, start],
  );
  if (found.length === 1) return found[0];
  throw new InputError(
    found.length === 0
      ? `No exception here has the fingerprint ${start}.`
      : `Several fingerprints start with ${start}. Type more of it.`,
  );
}
