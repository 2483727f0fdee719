/**
 * How long each feature takes from the command to the answer in the channel, and how soon `serve` acknowledges a
 * command, at rest and while its workers draw charts that no cache holds.
 */
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { writeLarge } from '../generator/large.js';
import { SHIPPED_INCIDENTS } from '../src/incident/catalogue.js';
import type { Driver } from '../src/practice/driver.js';
import { startPractice } from '../src/practice/server.js';
import { writeRelease } from '../test/support/exceptions.js';
import { end, launchIn, slackEnv } from '../test/support/processes.js';
import { type Result, SEED } from './compare.js';
import { acknowledgements, ackResult } from './fleet/acknowledgements.js';
import { recentEvents, type Subject, timeImport, timeIncident, timeTheRest } from './slack/features.js';
import { Stopwatch } from './slack/stopwatch.js';

/** One more incident's folder to time the features on. It needs spans and labels. */
const OWN = process.env.FAULTLINE_BENCH_INCIDENT;
const ROUNDS = 3;
const GENERATED = { events: 300_000, services: 46, seed: SEED };
const RECORDED_OF_EACH = 10_000;
const IMPORTED_LINES = [100, 50_000];
const COMMAND_EVERY_MS = 40;
const REPLAYS = ['heron', 'guided', 'kite', 'finch'];
const VIEWS = ['heatmap', 'map', 'scores', 'timeline'];

/** Keeps one chart of a moving replay on order until `signal` aborts, and gives how many were drawn. */
async function drawCharts(slack: Driver, name: string, signal: AbortSignal): Promise<number> {
  await slack.command(`/faultline replay ${name} 0.1x`);
  const thread = (await slack.waitForMessage(`\`${name}\``)).ts;
  let drawn = 0;
  for (; !signal.aborted; drawn++) {
    const time = 60_000 + drawn * 250;
    slack.post(`@faultline seek ${time}ms`, { thread });
    const after = slack.post(`@faultline ${VIEWS[drawn % VIEWS.length]}`, { thread }).ts;
    await slack.waitForMessage('📊', { thread, after });
  }
  return drawn;
}

async function benchAcknowledgements(slack: Driver, report: (result: Result) => void): Promise<void> {
  report(ackResult('acknowledge a command, at rest', await acknowledgements(slack, 4000, COMMAND_EVERY_MS)));
  const done = new AbortController();
  const after = slack.post('').ts;
  const drawing = Promise.all(REPLAYS.map((name) => drawCharts(slack, name, done.signal)));
  await slack.waitForMessage('📊', { after });
  const acks = await acknowledgements(slack, 15_000, COMMAND_EVERY_MS);
  done.abort();
  const charts = (await drawing).reduce((sum, count) => sum + count);
  report(ackResult(`acknowledge a command while ${charts} charts render`, acks));
}

/** Copies go into `cwd`'s `incidents`, which the server lists at each command. */
async function subjectsIn(cwd: string): Promise<Subject[]> {
  await writeLarge(join(cwd, 'generated'), GENERATED);
  const dirs = {
    guided: join(SHIPPED_INCIDENTS, 'guided'),
    [`${GENERATED.events / 1000}k events`]: join(cwd, 'generated'),
    ...(OWN && { [basename(OWN)]: OWN }),
  };
  let copies = 0;
  return Object.entries(dirs).map(([label, dir]) => ({
    label,
    dir,
    async freshCopy() {
      const name = `copy-${++copies}`;
      await cp(dir, join(cwd, 'incidents', name), { recursive: true });
      return name;
    },
  }));
}

async function record(url: string): Promise<void> {
  for (const body of Object.values(recentEvents(RECORDED_OF_EACH))) {
    const response = await fetch(`${url}/v1/events`, { method: 'POST', body });
    if (!response.ok) throw new Error(`The recorder answered ${response.status}: ${await response.text()}`);
  }
}

async function benchFeatures(slack: Driver, subjects: Subject[], cwd: string, url: string): Promise<Result[]> {
  const watch = new Stopwatch(slack);
  const rounds = [...Array(ROUNDS).keys()];
  for (const subject of subjects) for (const _ of rounds) await timeIncident(watch, subject);
  for (const lines of IMPORTED_LINES) {
    const file = { path: join(cwd, `${lines}.jsonl`), text: recentEvents(lines).logs };
    await writeFile(file.path, file.text);
    const work = `import ${lines.toLocaleString('en-US')} log lines`;
    for (const round of rounds) await timeImport(watch, work, file, join(cwd, `direct-${lines}-${round}`));
  }
  await record(url);
  for (const _ of rounds) await timeTheRest(watch, `${(2 * RECORDED_OF_EACH) / 1000}k events recorded`);
  return watch.results();
}

export async function run(report: (result: Result) => void): Promise<void> {
  const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 60_000, fileProcessingMs: 0 });
  const cwd = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  await mkdir(join(cwd, 'incidents'));
  await writeRelease(join(cwd, 'incidents', 'release'), Date.UTC(2020, 0, 1));
  const subjects = await subjectsIn(cwd);
  const args = ['serve', '--port', '0', '--no-pacing', '--incidents', 'incidents'];
  const { child, output } = await launchIn(cwd, args, slackEnv(practice));
  try {
    const url = String(/ready at (\S+)/.exec(output())?.[1]);
    for (const result of await benchFeatures(practice.driver, subjects, cwd, url)) report(result);
    await benchAcknowledgements(practice.driver, report);
  } finally {
    await end(child, 'SIGTERM');
    await practice.close();
    await rm(cwd, { recursive: true });
  }
}
