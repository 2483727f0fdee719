/** How soon `serve` acknowledges a command, at rest and while its workers draw charts that no cache holds. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Driver } from '../src/practice/driver.js';
import { startPractice } from '../src/practice/server.js';
import { end, launchIn, slackEnv } from '../test/support/processes.js';
import type { Result } from './compare.js';
import { acknowledgements, ackResult } from './fleet/acknowledgements.js';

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

export async function run(report: (result: Result) => void): Promise<void> {
  const practice = await startPractice({ rateLimits: false, fileProcessingMs: 0 });
  const slack = practice.driver;
  const cwd = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const { child } = await launchIn(cwd, ['serve', '--port', '0', '--no-pacing'], slackEnv(practice));
  try {
    report(ackResult('acknowledge a command, at rest', await acknowledgements(slack, 4000, COMMAND_EVERY_MS)));
    const done = new AbortController();
    const drawing = Promise.all(REPLAYS.map((name) => drawCharts(slack, name, done.signal)));
    await slack.waitForMessage('📊');
    const acks = await acknowledgements(slack, 20_000, COMMAND_EVERY_MS);
    done.abort();
    const charts = (await drawing).reduce((sum, count) => sum + count);
    report(ackResult(`acknowledge a command while ${charts} charts render`, acks));
  } finally {
    await end(child, 'SIGTERM');
    await practice.close();
    await rm(cwd, { recursive: true });
  }
}
