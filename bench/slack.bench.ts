/** How soon `serve` acknowledges a command, at rest and while its workers draw charts that no cache holds. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Driver } from '../src/practice/driver.js';
import { startPractice } from '../src/practice/server.js';
import { median, type Result } from './compare.js';

const BIN = fileURLToPath(new URL('../bin/faultline.js', import.meta.url));
const COMMANDS = ['help', 'list', 'replay', 'leaderboard'];
const COMMAND_EVERY_MS = 40;
const REPLAYS = ['heron', 'guided', 'kite', 'finch'];
const VIEWS = ['heatmap', 'map', 'scores', 'timeline'];
const TARGET_MS = 100;

/** Commands go out on a timer, not after the last answer, so that a stall counts against every one that it delays. */
async function acknowledgements(slack: Driver, count: number): Promise<number[]> {
  const acks: Promise<number>[] = [];
  for (let index = 0; index < count; index++) {
    acks.push(slack.command(`/faultline ${COMMANDS[index % COMMANDS.length]}`).then(({ ackMs }) => ackMs));
    await setTimeout(COMMAND_EVERY_MS);
  }
  return (await Promise.all(acks)).sort((a, b) => a - b);
}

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
  const { driver: slack, botToken, appToken, apiUrl } = practice;
  const cwd = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const env = {
    HOME: process.env.HOME,
    SLACK_BOT_TOKEN: botToken,
    SLACK_APP_TOKEN: appToken,
    SLACK_API_URL: apiUrl,
    LOG_LEVEL: 'error',
  };
  const server = spawn(process.execPath, [BIN, 'serve', '--port', '0', '--no-pacing'], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  const figure = (acks: number[]): [text: string, p99: number] => {
    const p99 = acks[Math.ceil(acks.length * 0.99) - 1];
    return [`p99 ${p99.toFixed(1)} ms, median ${median(acks).toFixed(1)} ms over ${acks.length} commands`, p99];
  };
  try {
    await Promise.race([once(server.stdout, 'data'), exited]);
    report({ work: 'acknowledge a command, at rest', figure: figure(await acknowledgements(slack, 100))[0] });
    const done = new AbortController();
    const drawing = Promise.all(REPLAYS.map((name) => drawCharts(slack, name, done.signal)));
    await slack.waitForMessage('📊');
    const [text, p99] = figure(await acknowledgements(slack, 500));
    done.abort();
    const charts = (await drawing).reduce((sum, count) => sum + count);
    report({
      work: 'acknowledge a command while charts render',
      figure: `${text}, beside ${charts} charts`,
      target: `p99 at most ${TARGET_MS} ms`,
      met: p99 <= TARGET_MS,
    });
  } finally {
    server.kill();
    await exited;
    await practice.close();
    await rm(cwd, { recursive: true });
  }
}
