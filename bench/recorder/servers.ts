/** The servers that the recorder's benchmarks compare, each a process of its own on loopback. */
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessGone } from '../../src/common/listing.js';
import { isOfTheFleet } from '../../src/recorder/capture.js';
import { listLogs } from '../../src/recorder/storage/layout.js';
import { readRecording } from '../../src/recorder/storage/reader.js';
import { end, launchIn, printed } from '../../test/support/processes.js';
import { usageOf } from '../fleet/usage.js';

/** Long enough for the work of starting to end. */
const SETTLE_MS = 5000;

export interface Server {
  child: ChildProcess;
  /** Its working folder. */
  dir: string;
  stop(): Promise<void>;
}

export interface Serve extends Server {
  url: string;
  recording: string;
}

async function started(start: (dir: string) => Promise<ChildProcess>): Promise<Server> {
  const dir = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const child = await start(dir);
  await sleep(SETTLE_MS);
  return { child, dir, stop: () => end(child, 'SIGKILL').then(() => rm(dir, { recursive: true, force: true })) };
}

export async function startServe(env: Record<string, string> = {}): Promise<Serve> {
  let url = '';
  const server = await started(async (dir) => {
    const { child, output } = await launchIn(dir, ['serve', '--port', '0', '--data', dir], env);
    url = String(/at (http:\S+)/.exec(output())?.[1]);
    return child;
  });
  const [workspace] = (await readdir(join(server.dir, 'recording'))).sort();
  return { ...server, url, recording: join(server.dir, 'recording', workspace) };
}

export function startPeer(program: string, flags: string[], ready: RegExp, env = {}): Promise<Server> {
  return started(async (cwd) => {
    const child = spawn(program, flags, { cwd, env });
    await printed(child, ready);
    return child;
  });
}

/** The sum of a metric's series at a server's `/metrics`. */
export async function metricOf(url: string, name: string): Promise<number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(new RegExp(`^${name}(?:{.*})? (.*)`, 'gm'));
  return [...lines].reduce((sum, [, value]) => sum + Number(value), 0);
}

export async function until(isDone: () => Promise<boolean>): Promise<void> {
  while (!(await isDone())) await sleep(1000);
}

/** Waits until all that has been sent is Parquet, which takes up to a minute. */
export function compacted({ recording }: Serve): Promise<void> {
  const sent = Date.now();
  return until(async () => (await listLogs(recording)).every(({ id }) => id > sent));
}

/** One after the other, so that none shares a sync with another. */
export async function postEach(url: string, headers: Record<string, string>, bodies: Uint8Array[]): Promise<void> {
  for (const body of bodies) {
    const response = await fetch(url, { method: 'POST', headers, body });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${url} answered ${response.status}: ${answer}`);
  }
}

export async function cpuSeconds({ child }: Server, work: () => Promise<unknown>): Promise<number> {
  const before = usageOf(child.pid).cpuMs;
  await work();
  return (usageOf(child.pid).cpuMs - before) / 1000;
}

/** The bytes that its files take, which leaves out the holes in sparse ones. */
export async function bytesUnder(dir: string): Promise<number> {
  const names = await readdir(dir, { recursive: true });
  const files = await Promise.all(names.map((name) => stat(join(dir, name)).catch(unlessGone)));
  return files.reduce((sum, file) => sum + 512 * (file?.blocks ?? 0), 0);
}

export async function eventsIn({ recording }: Serve): Promise<number> {
  let events = 0;
  for await (const { blocks } of readRecording(recording, { columns: [], service: isOfTheFleet }))
    for (const [, { length }] of blocks) events += length;
  return events;
}
