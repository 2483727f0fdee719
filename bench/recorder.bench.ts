/**
 * 600 senders against a real `serve` that is watching: at 3.5 MB/s, and then as fast as it will answer.
 * FAULTLINE_BENCH_SECONDS lengthens the first part, and FAULTLINE_BENCH_FORMAT=json sends OTLP as JSON.
 */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startPractice } from '../src/practice/server.js';
import { isOfTheFleet } from '../src/recorder/capture.js';
import { readRecording } from '../src/recorder/storage/reader.js';
import { median, type Result } from './compare.js';
import { Fleet, type Sent } from './recorder/fleet.js';

const BIN = fileURLToPath(new URL('../bin/faultline.js', import.meta.url));
const BARE = fileURLToPath(new URL('./recorder/bare-server.mjs', import.meta.url));
const TARGET_BYTES_PER_SECOND = 3.5e6;
const MAX_MEMORY = 1e9;
const STEADY_SECONDS = Number(process.env.FAULTLINE_BENCH_SECONDS ?? 30);
const PEAK_SECONDS = 10;
const FORMAT = process.env.FAULTLINE_BENCH_FORMAT === 'json' ? 'json' : 'protobuf';

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(bytes < 1e8 ? 2 : 0);

async function urlOf(child: ChildProcess): Promise<string> {
  for await (const chunk of child.stdout?.iterator({ destroyOnReturn: false }) ?? []) {
    const url = /http:\S+/.exec(chunk)?.[0];
    if (url) return url;
  }
  throw new Error('The server ended before it was ready.');
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.kill()) await once(child, 'exit');
}

async function vital(url: string, name: string): Promise<number> {
  return Number(new RegExp(`^faultline_${name} (.*)`, 'm').exec(await (await fetch(`${url}/metrics`)).text())?.[1]);
}

/** What `measure` gives each second, for as long as `work` takes. */
async function sampled<Sample>(work: Promise<Sent>, measure: () => Promise<Sample>): Promise<[Sent, Sample[]]> {
  const samples: Promise<Sample>[] = [];
  const timer = setInterval(() => {
    // A failure is thrown below, where the servers still get stopped.
    samples[samples.push(measure()) - 1].catch(() => {});
  }, 1000);
  return [await work.finally(() => clearInterval(timer)), await Promise.all(samples)];
}

/** The clock runs on until compaction has caught up, so a rate that only the log can bear does not count. */
async function peakOf(fleet: Fleet, url: string): Promise<Sent> {
  const sent = await fleet.send(url, PEAK_SECONDS);
  const began = performance.now();
  while ((await vital(url, 'backlog_bytes')) > 16 * 2 ** 20) await sleep(200);
  return { ...sent, seconds: sent.seconds + (performance.now() - began) / 1000 };
}

async function eventsIn(dataDir: string): Promise<number> {
  const [workspace] = (await readdir(join(dataDir, 'recording'))).sort();
  let events = 0;
  const stretches = readRecording(join(dataDir, 'recording', workspace), { columns: [], service: isOfTheFleet });
  for await (const { blocks } of stretches) for (const [, { length }] of blocks) events += length;
  return events;
}

export async function run(report: (result: Result) => void): Promise<void> {
  const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 120_000 });
  const { driver: slack, botToken, appToken, apiUrl } = practice;
  const cwd = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const env = { HOME: process.env.HOME, SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl };
  const stdio: ['ignore', 'pipe', 'ignore'] = ['ignore', 'pipe', 'ignore'];
  const serve = spawn(process.execPath, [BIN, 'serve', '--port', '0', '--data', cwd], { cwd, env, stdio });
  const bare = spawn(process.execPath, [BARE], { stdio });
  const fleet = new Fleet(FORMAT);
  try {
    const [url, bareUrl] = await Promise.all([serve, bare].map(urlOf));
    await slack.command('/faultline watch');
    await slack.waitForMessage('Watching');
    const [steady, samples] = await sampled(fleet.send(url, STEADY_SECONDS, TARGET_BYTES_PER_SECOND), async () => ({
      memory: await vital(url, 'memory_bytes'),
      ackMs: (await slack.command('/faultline help')).ackMs,
    }));
    const peak = await peakOf(fleet, url);
    await stop(serve);
    const parsed = await fleet.send(bareUrl, PEAK_SECONDS / 2);
    const lost = steady.events + peak.events - (await eventsIn(cwd));

    const rateOf = ({ bytes, seconds }: Sent): number => bytes / seconds;
    report({
      work: `recorder: 600 senders of OTLP ${FORMAT} for ${STEADY_SECONDS} s, while watching`,
      figure: `${megabytes(rateOf(steady))} MB/s, ${Math.round(steady.events / steady.seconds)} events/s, ${steady.refused} refused, ${lost} lost`,
      target: '3.5 MB/s, none lost',
      met: Number(megabytes(rateOf(steady))) >= TARGET_BYTES_PER_SECOND / 1e6 && lost === 0,
    });
    const third = Math.ceil(samples.length / 3);
    const most = [0, 1, 2].map((part) =>
      Math.max(...samples.slice(part * third, (part + 1) * third).map(({ memory }) => memory)),
    );
    report({
      work: 'recorder: most memory of serve in each third of that',
      figure: `${most.map(megabytes).join(', ')} MB`,
      target: 'under 1 GB',
      met: Math.max(...most) < MAX_MEMORY,
    });
    const acks = samples.map(({ ackMs }) => ackMs);
    report({
      work: 'recorder: acknowledging a Slack command meanwhile',
      figure: `median ${median(acks).toFixed(1)} ms, worst ${Math.max(...acks).toFixed(0)} ms`,
    });
    report({
      work: 'recorder: highest rate, against a server that only parses',
      figure: `${megabytes(rateOf(peak))} MB/s, ${(rateOf(peak) / rateOf(parsed)).toFixed(2)} of its ${megabytes(rateOf(parsed))} MB/s`,
    });
  } finally {
    fleet.close();
    await Promise.all([serve, bare].map(stop));
    await practice.close();
    await rm(cwd, { recursive: true, force: true });
  }
}
