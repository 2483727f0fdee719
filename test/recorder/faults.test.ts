import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listSegments } from '../../src/recorder/storage/layout.js';
import { readRecording } from '../../src/recorder/storage/reader.js';
import { ROOT, scratch } from '../support/paths.js';
import { end, printed } from '../support/servers.js';
import { jsonLines, post } from './support.js';

const KILLS = Number(process.env.FAULTLINE_TEST_KILLS ?? 4);
const LINES = 100;
const SENDERS = 6;

async function launch(dir: string) {
  const child = spawn(process.execPath, [join(ROOT, 'test/recorder/recorder-process.mjs'), dir]);
  onTestFinished(async () => void (await end(child, 'SIGKILL')));
  const [url] = /http:\S+\//.exec(await printed(child, /http:\S+\//))!;
  return { child, send: (batch: number) => post(`${url}v1/events`, bodyOf(batch)) };
}

function bodyOf(batch: number) {
  const event = (n: number) => ({
    time: 1_772_445_600_000 + n,
    service: 'cart',
    level: 'info',
    message: `${batch} ${n}`,
  });
  return jsonLines(Array.from({ length: LINES }, (_, n) => event(n)));
}

/** How many rows of each batch the recording has. */
async function countsIn(dir: string) {
  const counts = new Map<number, number>();
  for await (const { blocks } of readRecording(dir, { tables: ['logs'] })) {
    for (const message of blocks.flatMap(([, { columns }]) => columns.message as string[])) {
      const batch = Number.parseInt(message, 10);
      counts.set(batch, (counts.get(batch) ?? 0) + 1);
    }
  }
  return counts;
}

test(`kill -9 at ${KILLS} random moments under load loses nothing acknowledged and doubles nothing`, {
  timeout: 30_000 * KILLS,
}, async () => {
  const dir = scratch();
  const acknowledged = new Set<number>();
  const unanswered: number[] = [];
  let batches = 0;
  for (const delay of fc.sample(fc.noBias(fc.integer({ min: 0, max: 1500 })), KILLS)) {
    const { child, send } = await launch(dir);
    const before = acknowledged.size;
    const senders = Array.from({ length: SENDERS }, async () => {
      for (;;) {
        const batch = unanswered.pop() ?? batches++;
        const answer = await send(batch).catch(() => null);
        if (answer?.status !== 200) return void unanswered.push(batch);
        acknowledged.add(batch);
      }
    });
    // The moment counts from an answer, so that even a starved machine is under load by then.
    await vi.waitUntil(() => acknowledged.size > before, { timeout: 60_000, interval: 5 });
    await sleep(delay);
    await end(child, 'SIGKILL');
    await Promise.all(senders);
  }
  const counts = await countsIn(dir);
  expect(acknowledged.size).toBeGreaterThanOrEqual(KILLS);
  expect([...acknowledged].filter((batch) => !counts.has(batch))).toEqual([]);
  expect([...counts].filter(([, rows]) => rows !== LINES)).toEqual([]);
  const compacted = (await listSegments(dir)).filter((segment) => segment.compacted).length;
  console.info(`${acknowledged.size * LINES} events acknowledged over ${KILLS} kills; ${compacted} segments compacted`);
});

const hasPrlimit = spawnSync('prlimit', ['--version']).status === 0;
if (!hasPrlimit) console.warn('Skipping the test of a full disk: prlimit is not installed.');

// Filling a real disk takes a mount. A limit on file size has the kernel cut a write short and refuse the rest, too.
test.skipIf(!hasPrlimit)('a full disk refuses cleanly, and the recorder recovers by itself', async () => {
  const dir = scratch();
  const { child, send } = await launch(dir);
  const limit = (bytes: string) => execFileSync('prlimit', ['--pid', `${child.pid}`, `--fsize=${bytes}:`]);
  expect((await send(0)).status).toBe(200);
  limit('300');
  for (const batch of [1, 2, 1]) {
    const { status, headers, json } = await send(batch);
    expect([status, headers.get('retry-after'), json.message]).toEqual([
      503,
      '5',
      expect.stringMatching(/disk is full/),
    ]);
  }
  expect(await countsIn(dir)).toEqual(new Map([[0, LINES]]));
  limit('unlimited');
  expect((await send(1)).json).toEqual({ stored: LINES, rejected: 0 });
  expect([...(await countsIn(dir))]).toEqual([0, 1].map((batch) => [batch, LINES]));
});
