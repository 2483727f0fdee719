/** A case is one symptom, or one harmless change, written down apart from any rule that should catch it. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TABLE_NAMES } from '../../src/engine/tables.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { noRows, type Rows } from '../recording.js';
import { DAY, MINUTE } from '../scenario.js';
import { play, walk } from './play.js';
import { writeAccessLogs } from './signals/access-logs.js';
import { writeProcessMetrics } from './signals/process-metrics.js';
import { writeRequestMetrics } from './signals/request-metrics.js';
import { Sink } from './signals/sink.js';
import { writeTraces } from './signals/traces.js';
import { type Timing, World } from './world.js';

const FIRST_DAY = Date.UTC(2026, 2, 2, 9);

export interface Answer {
  culprits: string[];
  /** A good diagnosis has a word from each list. */
  mentions: string[][];
}

export interface Case<Result extends Answer | undefined = Answer | undefined> extends Partial<Timing> {
  name: string;
  about: string;
  /** The default number of requests that users make, at the usual rate, while the trouble lasts. 300 if absent. */
  size?: number;
  /** The default strength, and what it measures. */
  strength: [value: number, meaning: string];
  /** A harmless case returns nothing. */
  arrange(world: World, strength: number): Result;
}

export interface CaseSettings {
  seed: number;
  size?: number;
  strength?: number;
}

export interface SimulatedCase {
  start: number;
  end: number;
  /** Each table in order of time. */
  rows: Rows;
  baseline?: Rows;
  /** Null if nobody is at fault. */
  labels: (Answer & { fault: string; onset: number }) | null;
}

function record(world: World, start: number, rows = noRows()): Rows {
  const sink = new Sink(world, start, rows);
  const roots = play(world);
  const calls = [...walk(roots)];
  writeTraces(sink, roots);
  writeAccessLogs(sink, calls);
  writeRequestMetrics(sink, calls);
  writeProcessMetrics(sink, calls);
  for (const { table, row, instance } of world.remarks) {
    if (table !== 'logs' || world.signals.includes('logs')) sink.add(table, row, instance);
  }
  if (world.neighbour) return record(world.neighbour, start, rows);
  for (const table of TABLE_NAMES) rows[table].sort((a, b) => a.time - b.time);
  return rows;
}

/** The same case and settings always give the same rows. */
export function simulateCase(
  kind: Case,
  { seed, size = kind.size ?? 300, strength = kind.strength[0] }: CaseSettings,
): SimulatedCase {
  const world = new World(seed, size, { minutes: [8, 5, 0], ...kind }, kind.name);
  const answer = kind.arrange(world, strength);
  const start = FIRST_DAY + (seed % 300) * (DAY + 7 * MINUTE);
  return {
    start,
    end: start + world.durationMs,
    rows: record(world, start),
    baseline: world.baseline && record(world.baseline, start - 3 * DAY),
    labels: answer ? { ...answer, fault: kind.about, onset: start + world.onset } : null,
  };
}

export async function writeCase(dir: string, { start, end, rows, baseline, labels }: SimulatedCase): Promise<void> {
  const writer = await IncidentWriter.create(dir);
  for (const table of TABLE_NAMES) {
    for (const row of rows[table]) writer.add(table, row);
    for (const row of baseline?.[table] ?? []) writer.addBaseline(table, row);
  }
  if (labels) {
    const json = JSON.stringify({ ...labels, onset: new Date(labels.onset) }, null, 2);
    await writeFile(join(writer.draft, 'labels.json'), `${json}\n`);
  }
  await writer.commit({ title: 'A simulated shop', start, end, synthetic: true });
}
