/**
 * 600 pods, which come and go, against a real `serve` that is watching: at 3.5 MB/s, and then as fast as it will answer.
 * FAULTLINE_BENCH_SECONDS lengthens the first part, and FAULTLINE_BENCH_FORMAT=json sends OTLP as JSON.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startPractice } from '../src/practice/server.js';
import { slackEnv } from '../test/support/processes.js';
import { freePort } from '../test/support/servers.js';
import { median, type Result } from './compare.js';
import { usageOf } from './fleet/usage.js';
import { Fleet, type Sent } from './recorder/fleet.js';
import { cpuSeconds, eventsIn, metricOf, type Server, startPeer, startServe } from './recorder/servers.js';

const BARE = fileURLToPath(new URL('./recorder/bare-server.mjs', import.meta.url));
const TARGET_BYTES_PER_SECOND = 3.5e6;
const MAX_MEMORY = 800e6;
const STEADY_SECONDS = Number(process.env.FAULTLINE_BENCH_SECONDS ?? 30);
const PEAK_SECONDS = 10;
const PARTS = 6;
const FORMAT = process.env.FAULTLINE_BENCH_FORMAT === 'json' ? 'json' : 'protobuf';

/** With the CPU seconds that the server took. */
type Served = Sent & { cpu: number };

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(bytes < 1e8 ? 2 : 0);
const rateOf = ({ bytes, seconds }: Sent): number => bytes / seconds;

async function served(server: Server, send: () => Promise<Sent>): Promise<Served> {
  let sending: Promise<Sent> | undefined;
  const cpu = await cpuSeconds(server, () => (sending = send()));
  return { ...((await sending) as Sent), cpu };
}

/** What `measure` gives each second, for as long as `work` takes. */
async function sampled<Sample>(work: Promise<Served>, measure: () => Promise<Sample>): Promise<[Served, Sample[]]> {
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
  while ((await metricOf(url, 'faultline_backlog_bytes')) > 16 * 2 ** 20) await sleep(200);
  return { ...sent, seconds: sent.seconds + (performance.now() - began) / 1000 };
}

async function onlyParsed(fleet: Fleet): Promise<Served> {
  const port = await freePort();
  const bare = await startPeer(process.execPath, [BARE, `${port}`], /Listening/);
  return served(bare, () => fleet.send(`http://127.0.0.1:${port}`, PEAK_SECONDS)).finally(bare.stop);
}

export async function run(report: (result: Result) => void): Promise<void> {
  const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 120_000 });
  const { driver: slack } = practice;
  const serve = await startServe(slackEnv(practice));
  const { url } = serve;
  const fleet = new Fleet(FORMAT);
  try {
    await slack.command('/faultline watch');
    await slack.waitForMessage('Watching');
    const [steady, samples] = await sampled(
      served(serve, () => fleet.send(url, STEADY_SECONDS, TARGET_BYTES_PER_SECOND)),
      async () => ({
        memory: usageOf(serve.child.pid).megabytes * 2 ** 20,
        ackMs: await slack.command('/faultline help').then(
          ({ ackMs }) => ackMs,
          () => Number.POSITIVE_INFINITY,
        ),
      }),
    );
    const part = Math.ceil(samples.length / PARTS);
    const most = Array.from({ length: PARTS }, (_, n) =>
      Math.max(0, ...samples.slice(n * part, (n + 1) * part).map(({ memory }) => memory)),
    );
    report({
      work: `Most memory of serve in each sixth of ${STEADY_SECONDS} s`,
      figure: `${most.map(megabytes).join(', ')} MB`,
      target: 'under 800 MB',
      met: Math.max(...most) < MAX_MEMORY,
    });
    const acks = samples.map(({ ackMs }) => ackMs);
    report({
      work: 'Acknowledging a Slack command meanwhile',
      figure: `median ${median(acks).toFixed(1)} ms, worst ${Math.max(...acks).toFixed(0)} ms, ${acks.filter((ms) => ms === Number.POSITIVE_INFINITY).length} unanswered`,
    });
    const peak = await served(serve, () => peakOf(fleet, url));
    const lost = steady.events + peak.events - (await eventsIn(serve));
    report({
      work: `600 pods that send OTLP ${FORMAT}, while watching`,
      figure: `${megabytes(rateOf(steady))} MB/s, ${Math.round(steady.events / steady.seconds)} events/s on ${(steady.cpu / steady.seconds).toFixed(2)} cores, ${steady.refused} refused, ${lost} lost`,
      target: '3.5 MB/s, none lost',
      met: Number(megabytes(rateOf(steady))) >= TARGET_BYTES_PER_SECOND / 1e6 && lost === 0,
    });
    await serve.stop();
    const parsed = await onlyParsed(fleet);
    report({
      work: 'Highest rate, against a server that only parses',
      figure: `${megabytes(rateOf(peak))} MB/s, ${(rateOf(peak) / rateOf(parsed)).toFixed(2)} of its ${megabytes(rateOf(parsed))} MB/s`,
      target: '0.5 of it',
      met: rateOf(peak) >= 0.5 * rateOf(parsed),
    });
    report({
      work: 'Bytes for each CPU second at that rate',
      figure: `${megabytes(peak.bytes / peak.cpu)} MB against ${megabytes(parsed.bytes / parsed.cpu)} MB`,
    });
  } finally {
    fleet.close();
    await serve.stop();
    await practice.close();
  }
}
