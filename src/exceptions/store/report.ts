/** The three tables, joined. Every query takes the sources that the person asking may see. */
import { inflateRawSync } from 'node:zlib';
import { InputError } from '../../common/input-error.js';
import { MINUTE_MS } from '../../common/time-units.js';
import type { Database } from '../../store/database.js';
import { type Counted, NOTHING, union } from '../overlap.js';
import {
  type ExceptionTables,
  type Instance,
  type InstanceTraffic,
  type Title,
  TRAFFIC_KINDS,
  type UniqueException,
} from '../tables.js';
import { titleOfSample } from '../tally.js';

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

/** The recording has no hashes to compare, and nor has an incident that 0.1.0 read. */
const VISIBLE = `visible as (
  select id, name <> 'recording' and position > 0 as hashed from exception_sources where workspace = $1 and name = any($2)
)`;

const IN_SCOPE = `($3::text is null or service = $3) and ($5::int is null or coalesce(merged_into, exceptions.id) = $5)`;

/**
 * Occurrences by group, instance and minute. Incidents add up, less the copies in $6. A source without hashes is
 * taken to hold what the others have of the same instance and minute, as the recording does.
 */
const CELLS = `${VISIBLE}, parts as (
  select exceptions.id as exception, service, host, version, (hour * 60 + place - 1)::int as minute, count, hashed
  from exception_counts
    join exception_instances instances on instances.id = instance
    join visible on visible.id = source
    join exceptions on exceptions.id = exception,
    unnest(minutes) with ordinality as cell (count, place)
  where ${IN_SCOPE} and hour >= floor($4::float8 / 60) and hour * 60 + place - 1 >= $4::float8 and count is not null
  union all
  select exception, service, host, version, minute, -copies, true
  from json_to_recordset($6::text::json) as row (exception int, service text, host text, version text, minute int, copies int)
), cells as (
  select coalesce(merged_into, id) as id, service, host, version, minute,
    greatest(max(count), sum(count) filter (where hashed)) as count
  from parts join exceptions on id = exception group by exceptions.id, service, host, version, minute
)`;

/** The parameters of {@link CELLS}. */
async function parametersOf(db: Database, { workspace, sources, service, since, group }: Scope): Promise<unknown[]> {
  const firstMinute = since === undefined ? -1e9 : Math.floor(since / MINUTE_MS);
  const scope = [workspace, sources, service ?? null, firstMinute, group ?? null];
  const shared = await db.query<{ parts: Counted[] }>(
    `with ${VISIBLE}
     select exception, service, host, version, minute,
       json_agg(json_build_object('count', count, 'hashes', cell.hashes) order by source) as parts
     from exception_hashes cell
       join exception_instances instances on instances.id = instance
       join exceptions on exceptions.id = exception
     where source in (select id from visible) and ${IN_SCOPE} and minute >= $4::float8
     group by exception, service, host, version, minute having min(source) < max(source)`,
    scope,
  );
  const copies = shared.map(({ parts, ...cell }) => ({
    ...cell,
    copies: parts.reduce((sum, { count }) => sum + count, 0) - parts.reduce(union).count,
  }));
  return [...scope, JSON.stringify(copies)];
}

type GroupRow = Omit<Group, 'standing' | 'sample' | keyof Title> & {
  muted: boolean;
  sample: Uint8Array;
  title: Title | null;
};

/** Most frequent first. A group's aliases are the fingerprints that were merged into it, and its times are minutes' starts. */
export async function exceptionGroups(db: Database, scope: Scope): Promise<Group[]> {
  const rows = await db.query<GroupRow>(
    `with ${CELLS}, places as (
       select id, service, host, version, sum(count)::float8 as count,
         min(minute)::float8 * ${MINUTE_MS} as "firstSeen", max(minute)::float8 * ${MINUTE_MS} as "lastSeen"
       from cells group by id, service, host, version
     ), totals as (
       select id, sum(count) as count, min("firstSeen") as "firstSeen", max("lastSeen") as "lastSeen",
         json_agg(places order by count desc, service, host, version) as places
       from places group by id
     ), shown as (
       select distinct on (coalesce(merged_into, id)) coalesce(merged_into, id) as id,
         fingerprint, language, title, sample, devices,
         array_agg(fingerprint) over (partition by coalesce(merged_into, id)) as aliases
       from exceptions join exception_samples on exception = id
       where source in (select id from visible)
       order by coalesce(merged_into, id), merged_into nulls first, source desc
     )
     select shown.*, totals.*, muted, resolved_at as "resolvedAt", ticket, issue, held_at as "heldAt"
     from totals join shown using (id) join exceptions using (id) left join exception_tickets tickets on tickets.id = ticket
     order by count desc, shown.fingerprint`,
    await parametersOf(db, scope),
  );
  return rows.map(({ muted, title, ...group }) => {
    const resolved = group.resolvedAt !== null && (group.lastSeen > group.resolvedAt ? 'came back' : 'resolved');
    const aliases = [...new Set(group.aliases)].filter((alias) => alias !== group.fingerprint);
    const sample = inflateRawSync(group.sample).toString();
    return {
      ...group,
      ...(title ?? titleOfSample(group.language, sample)),
      aliases,
      sample,
      standing: muted ? 'muted' : resolved || 'open',
    };
  });
}

/** The groups' counts in steps of some minutes. Empty steps are left out. */
export async function countsOverTime(
  db: Database,
  scope: Scope,
  ids: number[],
  stepMinutes: number,
): Promise<{ id: number; time: number; count: number }[]> {
  return db.query(
    `with ${CELLS}
     select id, floor(minute::float8 / $8::int) * $8::int * ${MINUTE_MS} as time, sum(count)::float8 as count
     from cells where id = any($7) group by id, time`,
    [...(await parametersOf(db, scope)), ids, stepMinutes],
  );
}

export async function servicesIn(db: Database, { workspace, sources }: Scope): Promise<string[]> {
  const rows = await db.query<{ service: string }>(
    `with ${VISIBLE} select distinct service from exception_instances where source in (select id from visible) order by 1`,
    [workspace, sources],
  );
  return rows.map(({ service }) => service);
}

/** Overlapping sources count as they do in {@link CELLS}. */
async function trafficIn(db: Database, { workspace, sources, service }: Scope): Promise<InstanceTraffic[]> {
  const rows = await db.query<Instance & { parts: (InstanceTraffic & { hashed: boolean })[] }>(
    `with ${VISIBLE}, parts as (select * from exception_instances join (select id as source, hashed from visible) own using (source))
     select service, host, version, json_agg(parts order by source) as parts from parts
     where $3::text is null or service = $3 group by service, host, version order by service, host, version`,
    [workspace, sources, service ?? null],
  );
  return rows.map(({ parts, ...instance }) => {
    const [spans, lines, repeats] = TRAFFIC_KINDS.map((kind) => {
      const hashed = parts
        .filter((part) => part.hashed)
        .map((part) => ({ count: part[kind], hashes: part.hashes?.[kind] ?? [] }));
      return Math.max(hashed.reduce(union, NOTHING).count, ...parts.map((part) => part[kind]));
    });
    return { ...instance, spans, lines, repeats };
  });
}

/** For comparing versions. Each count is dated by its first minute. */
export async function tablesIn(db: Database, scope: Scope): Promise<ExceptionTables<Group>> {
  const [exceptions, instances] = [await exceptionGroups(db, scope), await trafficIn(db, scope)];
  const indexes = new Map(
    instances.map(({ service, host, version }, index) => [`${service}\n${host}\n${version}`, index]),
  );
  const counts = exceptions.flatMap(({ places }, exception) =>
    places.map(({ service, host, version, firstSeen, count }) => ({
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
