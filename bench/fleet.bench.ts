/**
 * 240 replays at once, of every shipped incident at its usual speed, on Redis and PostgreSQL: first with one worker,
 * then with two. One that ends is replaced. `MINUTES=20` sets how long the two workers are measured for.
 *
 * Replays of one incident at one speed share their snapshots and charts. `SHARED=incidents` gives each replay a speed
 * of its own, so that they pass through different cursors, and `SHARED=nothing` a new copy of its incident as well.
 */
import { cp, mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { SHIPPED_INCIDENTS } from '../src/incident/catalogue.js';
import { readManifest } from '../src/incident/manifest.js';
import { CHANNELS, directChannel, USERS } from '../src/practice/directory.js';
import type { Driver } from '../src/practice/driver.js';
import { startPractice } from '../src/practice/server.js';
import { defaultSpeed, STEP_MS } from '../src/replay/pacing.js';
import { end, launchIn, slackEnv } from '../test/support/processes.js';
import { hasPostgres, hasRedis, startPostgres, startRedis } from '../test/support/servers.js';
import { median, type Result } from './compare.js';
import { acknowledgements, ackResult } from './fleet/acknowledgements.js';
import { total, type Usage, usageOf } from './fleet/usage.js';

const REPLAYS = 240;
const SHARED = process.env.SHARED ?? 'cursors';
const MEASURED_MS = Number(process.env.MINUTES ?? 0.4) * 60_000;
const ONE_WORKER_MS = Math.min(MEASURED_MS, 120_000);
const WARM_UP_MS = Math.min(MEASURED_MS / 2, 120_000);
const COMMAND_EVERY_MS = 100;
/** Its multiples spread evenly, and never repeat. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const MAX_GROWTH = 0.1;
const PLACES = [
  ...[CHANNELS.public, CHANNELS.private].map((channel) => ({ channel })),
  ...[USERS.onCall, USERS.lead, USERS.owner, USERS.support].map((user) => ({ user, channel: directChannel(user) })),
];

type Usages = Record<'bot' | 'workers' | 'PostgreSQL' | 'Redis' | 'the stand-in', Usage>;

interface Sample {
  at: number;
  steps: number;
  playing: number;
  usages: Usages;
}

/** What follows `/faultline replay` for the replay with this number. */
async function orderFor(number: number, name: string, copies: string): Promise<string> {
  if (SHARED === 'cursors') return name;
  const dir = join(SHIPPED_INCIDENTS, name);
  const speed = (defaultSpeed(await readManifest(dir)) * (0.9 + ((number * GOLDEN_RATIO) % 1) / 5)).toFixed(4);
  if (SHARED === 'incidents') return `${name} ${speed}x`;
  await cp(dir, join(copies, `copy-${number}`), { recursive: true });
  return `copy-${number} ${speed}x`;
}

/** Once a second, takes a sample and starts as many replays as are missing. */
async function keepPlaying(
  slack: Driver,
  db: pg.Pool,
  copies: string,
  usages: () => Usages,
  samples: Sample[],
  signal: AbortSignal,
): Promise<void> {
  const names = (await readdir(SHIPPED_INCIDENTS, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  for (let asked = 0; !signal.aborted; await setTimeout(1000)) {
    const { rows } = await db.query(
      `select count(*)::int as started, (count(*) filter (where status = 'playing'))::int as playing,
         (select n_tup_del::int from pg_stat_user_tables where relname = 'tasks') as steps from replays`,
    );
    const [{ started, playing, steps }] = rows;
    samples.push({ at: Date.now(), steps, playing, usages: usages() });
    for (; asked - started + playing < REPLAYS; asked++) {
      const order = await orderFor(asked, names[asked % names.length].name, copies);
      await slack.command(`/faultline replay ${order}`, PLACES[asked % PLACES.length]);
    }
    slack.calls.length = 0;
  }
}

function stepsPerSecond(samples: Sample[]): number {
  const [first, last] = [samples[0], samples[samples.length - 1]];
  return ((last.steps - first.steps) * 1000) / (last.at - first.at);
}

/** CPU milliseconds, by part. */
function costOfStep(samples: Sample[]): Record<string, number> {
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const parts = Object.keys(last.usages) as (keyof Usages)[];
  return Object.fromEntries(
    parts.map((part) => [part, (last.usages[part].cpuMs - first.usages[part].cpuMs) / (last.steps - first.steps)]),
  );
}

/** A sum, not a measurement: it takes every cost to grow in step with the work. */
function hundredWorkers(samples: Sample[]): Result {
  const cost = costOfStep(samples);
  const steps = (100 * 1000) / cost.workers;
  const needs = ['bot', 'PostgreSQL', 'Redis'].map((part) => `${part} ${((steps * cost[part]) / 1000).toFixed(1)}`);
  return {
    work: 'on paper: 100 workers with a core each',
    figure: `${Math.round(steps)} steps/s, or ${Math.round((steps * STEP_MS) / 1000)} replays; cores needed: ${needs.join(', ')}`,
  };
}

function throughputResult(workers: string, samples: Sample[]): Result {
  const costs = Object.entries(costOfStep(samples)).map(([part, ms]) => `${part} ${ms.toFixed(1)}`);
  const pace = `${stepsPerSecond(samples).toFixed(1)} steps/s of the ${(REPLAYS * 1000) / STEP_MS} that full speed takes`;
  return {
    work: `${median(samples.map(({ playing }) => playing))} replays playing, sharing ${SHARED}, ${workers}`,
    figure: `${pace}; CPU ms a step: ${costs.join(', ')}`,
  };
}

function memoryResult(samples: Sample[]): Result {
  const quarter = Math.ceil(samples.length / 4);
  const [early, late] = [samples.slice(0, quarter), samples.slice(-quarter)].map((part) =>
    (['bot', 'workers'] as const).map((name) => Math.round(median(part.map(({ usages }) => usages[name].megabytes)))),
  );
  return {
    work: `memory, first and last quarter of ${MEASURED_MS / 60_000} min`,
    figure: `bot ${early[0]} then ${late[0]} MB, workers ${early[1]} then ${late[1]} MB`,
    target: `each grows by at most ${MAX_GROWTH * 100}% over 20 min`,
    met: MEASURED_MS < 20 * 60_000 ? undefined : late.every((size, index) => size <= early[index] * (1 + MAX_GROWTH)),
  };
}

export async function run(report: (result: Result) => void): Promise<void> {
  if (!hasRedis() || !hasPostgres()) return;
  const cwd = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const [practice, redis, postgres] = await Promise.all([
    startPractice({ rateLimits: false, fileProcessingMs: 0 }),
    startRedis(),
    startPostgres(),
  ]);
  const env = { ...slackEnv(practice), REDIS_URL: redis.url, DATABASE_URL: postgres.url };
  const db = new pg.Pool({ connectionString: postgres.url });
  const processes: Awaited<ReturnType<typeof launchIn>>[] = [];
  const launch = async (...args: string[]): Promise<number> => processes.push(await launchIn(cwd, args, env));
  const done = new AbortController();
  const samples: Sample[] = [];
  const usages = (): Usages => ({
    bot: usageOf(processes[0].child.pid),
    workers: total(processes.slice(1).map(({ child }) => usageOf(child.pid))),
    PostgreSQL: usageOf(postgres.pid()),
    Redis: usageOf(redis.pid()),
    'the stand-in': { cpuMs: (process.cpuUsage().user + process.cpuUsage().system) / 1000, megabytes: 0 },
  });
  const addWorker = async (forMs: number): Promise<{ acks: number[]; during: Sample[] }> => {
    await launch('worker', '--concurrency', '1');
    // The second sample is taken once every replay has been asked for.
    while (samples.length < 2 && !done.signal.aborted) await setTimeout(100);
    await setTimeout(WARM_UP_MS);
    const from = samples.length;
    return { acks: await acknowledgements(practice.driver, forMs, COMMAND_EVERY_MS), during: samples.slice(from) };
  };
  try {
    const copies = join(cwd, 'copies');
    await mkdir(copies);
    await launch('serve', '--port', '0', '--incidents', copies, '--no-pacing', '--no-worker');
    const measuring = async (): Promise<void> => {
      const one = await addWorker(ONE_WORKER_MS);
      report(throughputResult('one worker', one.during));
      const two = await addWorker(MEASURED_MS);
      report(throughputResult('two workers', two.during));
      const gain = stepsPerSecond(two.during) / stepsPerSecond(one.during);
      report({ work: 'two workers against one, on the same cores', figure: `${gain.toFixed(2)}×` });
      report(hundredWorkers(two.during));
      report(ackResult(`acknowledge a command beside ${REPLAYS} replays`, [...one.acks, ...two.acks]));
      report(memoryResult(two.during));
      const { rows } = await db.query(`select from replays where status = 'failed'`);
      report({ work: 'replays that failed', figure: String(rows.length), target: '0', met: rows.length === 0 });
    };
    await Promise.all([
      keepPlaying(practice.driver, db, copies, usages, samples, done.signal),
      measuring().finally(() => done.abort()),
    ]);
  } finally {
    done.abort();
    await Promise.all([db.end(), ...processes.map(({ child }) => end(child, 'SIGTERM'))]);
    await Promise.all([practice.close(), redis.stop(), postgres.stop(), rm(cwd, { recursive: true })]);
  }
}
