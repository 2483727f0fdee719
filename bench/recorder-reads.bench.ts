/** Each way to read a window of the recording, with nothing before that window and with a week before it. */
import { cp, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { blockOf } from '../src/engine/columns/block.js';
import { columnsOf, type Row } from '../src/engine/tables.js';
import { captureRecording } from '../src/recorder/capture.js';
import { searchLogs } from '../src/recorder/log-search.js';
import { findMetric } from '../src/recorder/metric-search.js';
import { Compactor } from '../src/recorder/storage/compactor.js';
import { compactedPath, createRecording, listSegments } from '../src/recorder/storage/layout.js';
import { WriteAheadLog } from '../src/recorder/storage/wal.js';
import { recentVerdict } from '../src/watch/recent-verdict.js';
import { alternate, type Result } from './compare.js';

const MINUTE = 60_000;
const WINDOW_MS = 10 * MINUTE;
const WEEK_MS = 7 * 24 * 60 * MINUTE;
const SAMPLE_MS = 5000;
const SERVICES = 60;
const METRICS = 20;

/** Gives the number of events. */
async function recordWindow(dir: string, from: number): Promise<number> {
  await createRecording(dir);
  const metrics: Row<'metrics'>[] = [];
  const logs: Row<'logs'>[] = [];
  for (let time = from; time < from + WINDOW_MS; time += SAMPLE_MS) {
    for (let index = 0; index < SERVICES * METRICS; index++) {
      const service = `service-${index % SERVICES}`;
      const value = 50 + Math.sin(time + index);
      metrics.push({ time, service, name: `level_${Math.floor(index / SERVICES)}`, value, kind: 'gauge' });
      if (index < 4 * SERVICES) logs.push({ time, service, message: `order ${logs.length} has been saved` });
    }
  }
  const tables = { metrics: blockOf(metrics, columnsOf('metrics')), logs: blockOf(logs, columnsOf('logs')) };
  const log = new WriteAheadLog(dir, 0);
  await log.append({ tables, batches: [] });
  await log.close();
  await new Compactor({ dir, keep: WEEK_MS, size: Number.POSITIVE_INFINITY }).tidy(Number.POSITIVE_INFINITY);
  return metrics.length + logs.length;
}

/** A segment for each minute. They all link to the window's, so reading any of them would show. */
async function addWeekBefore(dir: string, end: number): Promise<void> {
  const [{ path: window }] = await listSegments(dir);
  for (let id = end - WEEK_MS; id < end - MINUTE; id += MINUTE) {
    const path = compactedPath(dir, id, { lastArrival: id + MINUTE, minTime: id, maxTime: id + MINUTE });
    await mkdir(dirname(path), { recursive: true });
    await symlink(window, path);
  }
}

export async function run(report: (result: Result) => void): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  try {
    const [short, long] = ['short', 'long'].map((name) => join(home, 'recording', name));
    const to = Date.now();
    const from = to - WINDOW_MS;
    const events = await recordWindow(short, from);
    await cp(short, long, { recursive: true });
    await addWeekBefore(long, from);
    let captures = 0;
    const reads: Record<string, (dir: string) => Promise<unknown>> = {
      now: (dir) => recentVerdict(dir, [from, to], 'default'),
      plot: (dir) => findMetric(dir, { metric: 'level_3', from, to }),
      logs: (dir) => searchLogs(dir, [{ text: 'saved' }], from, to),
      capture: (dir) => captureRecording({ dir }, [from, to], join(home, `${captures++}`), { baseline: 0 }),
    };
    for (const [name, read] of Object.entries(reads)) {
      const ms = await alternate({ short: () => read(short), long: () => read(long) });
      report({
        work: `recording: \`${name}\` on ${events.toLocaleString('en')} events, after a week against alone`,
        figure: `${(ms.long / ms.short).toFixed(2)}× (${ms.long.toFixed(0)} ms against ${ms.short.toFixed(0)} ms)`,
      });
    }
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
