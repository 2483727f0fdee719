/**
 * The tools' answers, as small JSON. They come from the snapshots and tasks that the bot answers from, so an assistant
 * and a Slack thread cannot disagree. Each holds the few strongest things and says how many more there are.
 */
import { dirname, join } from 'node:path';
import { InputError } from '../common/input-error.js';
import { tallyTables } from '../exceptions/read/batches.js';
import { redactedTables } from '../exceptions/read/read.js';
import { type ExceptionTables, titleOf, UNKNOWN } from '../exceptions/tables.js';
import { type Resolver, Tally } from '../exceptions/tally.js';
import { type Entry, SHIPPED_INCIDENTS } from '../incident/catalogue.js';
import { runLimited } from '../incident/query/limited.js';
import type { WhyOutput } from '../jobs/tasks/why.js';
import type { Fact } from '../ranking/result.js';
import { findingLines } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { cellsAt } from '../sql/result.js';

const INCIDENTS_SHOWN = 25;
const SUSPECTS_SHOWN = 5;
const EPISODES_SHOWN = 10;
const FACTS_SHOWN = 8;
const EXCEPTIONS_SHOWN = 10;
const ERROR_LINES_SHOWN = 5;
const LONGEST_SAMPLE = 4000;
const MAX_ROWS = 50;
const ROOM_FOR_ROWS = 6000;
const QUERY_LIMITS = { seconds: 30, megabytes: 1024 };

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());
const rounded = (score: number): number => Number(score.toFixed(2));
/** Undefined for none, which JSON leaves out. */
const beyond = (all: readonly unknown[], shown: readonly unknown[]): number | undefined =>
  all.length - shown.length || undefined;

function partsOf(parts: Record<string, number>): Record<string, number> {
  return Object.fromEntries(
    Object.entries(parts).flatMap(([part, value]) => (rounded(value) ? [[part, rounded(value)]] : [])),
  );
}

/** It came with faultline, and is nobody's production. */
const isExample = ({ dir }: Entry): boolean => dirname(dir) === SHIPPED_INCIDENTS;

export function incidentList(entries: Entry[], match = ''): object {
  const found = entries
    .filter(({ name, manifest }) => `${name} ${manifest.title}`.toLowerCase().includes(match.toLowerCase()))
    .sort((a, b) => Number(isExample(a)) - Number(isExample(b)) || b.manifest.end - a.manifest.end);
  const incidents = found.slice(0, INCIDENTS_SHOWN).map((entry) => {
    const { title, start, end, synthetic } = entry.manifest;
    return {
      name: entry.name,
      title,
      start: iso(start),
      end: iso(end),
      synthetic,
      example: isExample(entry) || undefined,
    };
  });
  return { incidents, more: beyond(found, incidents) };
}

export function diagnosisOf(snapshot: Snapshot): object {
  const { verdict, diagnosis, episodes, cursor, onset, ranking, signals } = snapshot;
  const suspects = ranking
    .filter(({ score }) => rounded(score) > 0)
    .slice(0, SUSPECTS_SHOWN)
    .map(({ service, kind, score, state, facts }) => ({
      service,
      kind,
      score: rounded(score),
      state,
      evidence: facts[0]?.text,
    }));
  const latest = episodes.slice(-EPISODES_SHOWN);
  return {
    verdict: verdict.kind,
    named: verdict.contenders,
    diagnosis,
    findings: findingLines(snapshot),
    asOf: iso(cursor),
    onset: iso(onset),
    episodes: latest.map(({ start, end, culprits }) => ({ start: iso(start), end: iso(end), culprits })),
    earlierEpisodes: beyond(episodes, latest),
    suspects,
    otherServices: beyond(ranking, suspects),
    missingSignals: signals.missing,
  };
}

function factOf({ part, time, until, text, instance, traceId, logLine }: Fact): object {
  return { part, time: iso(time), until: iso(until), text, instance, traceId, logLine: logLine?.split('\n', 1)[0] };
}

export function explanationOf({ suspect, rank, services, rival }: WhyOutput): object {
  const { service, kind, score, state, since, parts, facts, explanation } = suspect;
  const shown = facts.slice(0, FACTS_SHOWN);
  return {
    service,
    kind,
    rank: `${rank} of ${services}`,
    score: rounded(score),
    state,
    since: iso(since),
    diagnosis: explanation && { ...explanation, facts: explanation.facts.map(factOf) },
    parts: partsOf(parts),
    facts: shown.map(factOf),
    moreFacts: beyond(facts, shown),
    rival: rival && { service: rival.service, score: rounded(rival.score), parts: partsOf(rival.parts) },
  };
}

async function tablesAt(folder: string, service: string | undefined, resolve?: Resolver): Promise<ExceptionTables> {
  const tally = new Tally(resolve);
  await tallyTables(tally, folder, false);
  const { exceptions, instances, counts } = redactedTables(tally);
  const own = counts.filter(({ instance }) => !service || instances[instance].service === service);
  for (const exception of exceptions) exception.count = 0;
  for (const { exception, count } of own) exceptions[exception].count += count;
  return { exceptions, instances, counts: own };
}

/** The baseline is counted apart, which shows what is new. */
export async function exceptionsIn(
  dir: string,
  { service, fingerprint }: { service?: string; fingerprint?: string },
  resolve?: Resolver,
): Promise<object> {
  const { exceptions, instances, counts } = await tablesAt(dir, service, resolve);
  if (service && !instances.some((each) => each.service === service))
    throw new InputError(`There are no logs from a service called "${service}". diagnose or sql lists the services.`);
  const before = await tablesAt(join(dir, 'baseline'), service, resolve);
  const found = exceptions
    .filter((each) => each.count > 0 && each.fingerprint.startsWith(fingerprint ?? ''))
    .sort((a, b) => b.count - a.count);
  if (fingerprint && found.length === 0) throw new InputError(`No exception here has the fingerprint ${fingerprint}.`);
  // Error lines are many, and must not push a rare exception out of sight.
  const shown = [
    ...found.filter(({ language }) => language !== 'log').slice(0, EXCEPTIONS_SHOWN),
    ...found.filter(({ language }) => language === 'log').slice(0, ERROR_LINES_SHOWN),
  ];
  const groups = shown.map((group) => {
    const own = counts
      .filter(({ exception }) => exceptions[exception] === group)
      .map(({ instance }) => instances[instance]);
    const names = [group.fingerprint, ...group.aliases];
    const usual = before.exceptions.find((each) =>
      [each.fingerprint, ...each.aliases].some((name) => names.includes(name)),
    );
    return {
      fingerprint: group.fingerprint,
      title: titleOf(group),
      count: group.count,
      countInBaseline: before.instances.length > 0 ? (usual?.count ?? 0) : undefined,
      in: [
        ...new Set(own.map((each) => (each.version === UNKNOWN ? each.service : `${each.service} ${each.version}`))),
      ].slice(0, 5),
      // The times are over all services.
      firstSeen: service ? undefined : iso(group.firstSeen),
      sample: fingerprint && shown.length === 1 ? group.sample.slice(0, LONGEST_SAMPLE) : undefined,
    };
  });
  return { exceptions: groups, more: beyond(found, shown) };
}

export async function queryResult(dir: string, query: string, cursor: number | undefined): Promise<object> {
  const result = await runLimited({ query, dir, cursor, threads: 1, maxRows: MAX_ROWS + 1 }, QUERY_LIMITS);
  const rows: unknown[][] = [];
  for (let room = ROOM_FOR_ROWS; room > 0 && rows.length < Math.min(MAX_ROWS, result.length); ) {
    rows.push(cellsAt(result, rows.length));
    room -= JSON.stringify(rows.at(-1)).length;
  }
  const cut =
    rows.length < result.length ? [`Only the first ${rows.length} rows are shown. Aggregate, or add a WHERE.`] : [];
  const notes = [...result.notes, ...cut];
  return { columns: result.columns.map(({ name }) => name), rows, notes: notes.length > 0 ? notes : undefined };
}
