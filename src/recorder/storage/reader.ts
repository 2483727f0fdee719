/** Reads a recording from any thread or process, while it is being written and compacted. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Batch, TABLE_NAMES, type TableName } from '../../engine/tables.js';
import { type Block, joinBlocks, pickRows } from '../../incident/columns.js';
import { openTable } from '../../incident/table-reader.js';
import { type BatchRecord, framesOf } from './frames.js';
import {
  BATCHES_FILE,
  checkFormat,
  type Extent,
  findCompacted,
  listSegments,
  type Segment,
  unlessGone,
} from './layout.js';

export interface Selection {
  /** By the events' own times, both included. */
  from?: number;
  to?: number;
  /** Only what arrived after this. */
  after?: number;
  tables?: readonly TableName[];
  /** A hint: others may come too. `time`, `service` and `arrival_time` always do. */
  columns?: readonly string[];
  service?(name: string): boolean;
}

/** The selected rows of one segment. All of one stretch arrived before any of the next. */
export interface Stretch {
  lastArrival: number;
  blocks: [TableName, Block][];
}

export function overlaps(extent: Extent, { from = 0, to = Number.POSITIVE_INFINITY, after = 0 }: Selection): boolean {
  return extent.maxTime >= from && extent.minTime <= to && extent.lastArrival > after;
}

export function filterRows(block: Block, keep: (row: number) => boolean): Block {
  const kept = new Uint32Array(block.length);
  let count = 0;
  for (let row = 0; row < block.length; row++) if (keep(row)) kept[count++] = row;
  return count === block.length ? block : pickRows(block, kept.subarray(0, count));
}

function selectRows(block: Block, { from = 0, to = Number.POSITIVE_INFINITY, after = 0, service }: Selection): Block {
  const { time, arrival_time: arrival } = block.columns as Record<string, Float64Array>;
  const services = block.columns.service as string[];
  return filterRows(
    block,
    (row) => time[row] >= from && time[row] <= to && arrival[row] > after && (!service || service(services[row])),
  );
}

export function batchOf<T extends TableName>({ length, columns }: Block): Batch<T> {
  const flags = columns.error && { error: new Uint8Array(columns.error as Float64Array) };
  return { length, ...columns, ...flags } as unknown as Batch<T>;
}

function blockFrom({ length, ...given }: Batch<TableName>): Block {
  const columns = given as unknown as Block['columns'];
  if (columns.error) columns.error = new Float64Array(columns.error as Float64Array);
  return { length, columns };
}

function readLog(log: Buffer, selection: Selection): Stretch {
  const frames = [...framesOf(log)].flatMap((frame) => {
    const contents = overlaps(frame, selection) && frame.open(selection.tables);
    return contents ? [{ ...frame, ...contents }] : [];
  });
  const blocks = (selection.tables ?? TABLE_NAMES).flatMap((table): Stretch['blocks'] => {
    const parts = frames.flatMap(({ tables }) => tables[table] ?? []);
    return parts.length > 0 ? [[table, joinBlocks(parts)]] : [];
  });
  return { lastArrival: frames.at(-1)?.lastArrival ?? 0, blocks };
}

async function readCompacted({ path, lastArrival }: Segment, selection: Selection): Promise<Stretch> {
  const blocks: Stretch['blocks'] = [];
  for (const table of selection.tables ?? TABLE_NAMES) {
    for (const part of await openTable(path, table)) {
      const batch = await part.read(selection.columns && ['service', 'arrival_time', ...selection.columns]);
      blocks.push([table, blockFrom(batch)]);
    }
  }
  return { lastArrival, blocks };
}

async function readSegment(dir: string, segment: Segment, selection: Selection): Promise<Stretch | undefined> {
  const log = segment.compacted ? undefined : await readFile(segment.path).catch(unlessGone);
  if (log) return readLog(log, selection);
  const compacted = segment.compacted ? segment : await findCompacted(dir, segment.id);
  return compacted && readCompacted(compacted, selection);
}

/** In order of arrival. */
export async function* readRecording(dir: string, selection: Selection): AsyncGenerator<Stretch> {
  await checkFormat(dir);
  for (const segment of await listSegments(dir, selection.after)) {
    const stretch = overlaps(segment, selection) && (await readSegment(dir, segment, selection));
    if (!stretch || stretch.lastArrival === 0) continue;
    const blocks = stretch.blocks.map(([table, block]): [TableName, Block] => [table, selectRows(block, selection)]);
    yield { ...stretch, blocks: blocks.filter(([, { length }]) => length > 0) };
  }
}

/** What a new writer must know: the last arrival, and the payloads that came since `since`. */
export async function readTail(dir: string, since: number): Promise<{ lastArrival: number; batches: BatchRecord[] }> {
  let lastArrival = 0;
  const batches: BatchRecord[][] = [];
  for (const listed of await listSegments(dir, since)) {
    const log = listed.compacted ? undefined : await readFile(listed.path).catch(unlessGone);
    lastArrival = Math.max(lastArrival, listed.id);
    for (const frame of log ? framesOf(log) : []) {
      const contents = frame.lastArrival > since && frame.open([]);
      if (!contents) continue;
      lastArrival = frame.lastArrival;
      batches.push(contents.batches);
    }
    const compacted = !log && (listed.compacted ? listed : await findCompacted(dir, listed.id));
    if (!compacted) continue;
    lastArrival = compacted.lastArrival;
    batches.push(JSON.parse((await readFile(join(compacted.path, BATCHES_FILE), 'utf8').catch(unlessGone)) ?? '[]'));
  }
  return { lastArrival, batches: batches.flat() };
}
