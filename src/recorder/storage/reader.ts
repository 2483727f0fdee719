/** Reads a recording from any thread or process, while it is being written and compacted. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessGone } from '../../common/listing.js';
import type { Block } from '../../engine/columns/block.js';
import { type Batch, TABLE_NAMES, TABLES, type TableName } from '../../engine/tables.js';
import { openTable, type TablePart } from '../../incident/table-reader.js';
import {
  type CodedBlock,
  type CodedColumn,
  type CodedTexts,
  joinCoded,
  spelledOut,
} from '../../parquet/coded-block.js';
import { separateTexts } from '../../parquet/texts.js';
import { type BatchRecord, framesOf } from './frames.js';
import {
  BATCHES_FILE,
  checkFormat,
  type Extent,
  FURTHEST_AHEAD_MS,
  findCompacted,
  listSegments,
  type Segment,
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
  metric?(name: string): boolean;
}

/** The selected rows of one segment. All of one stretch arrived before any of the next. */
export interface Stretch {
  lastArrival: number;
  blocks: [TableName, Block][];
}

const ALWAYS_READ = ['time', 'service', 'arrival_time'];

function overlaps(extent: Extent, { from = 0, to = Number.POSITIVE_INFINITY, after = 0 }: Selection): boolean {
  return extent.maxTime >= from && extent.minTime <= to && extent.lastArrival > after;
}

/** Whether each row's text is wanted. */
function testOf(
  column: CodedColumn | undefined,
  isWanted?: (text: string) => boolean,
): ((row: number) => boolean) | undefined {
  if (!column || !isWanted) return undefined;
  const { words, codes } = column as CodedTexts;
  const answers = Uint8Array.from(words, (word) => Number(word !== null && isWanted(word)));
  return (row) => answers[codes[row]] === 1;
}

function selectRows(block: CodedBlock, selection: Selection): Block {
  const { from = 0, to = Number.POSITIVE_INFINITY, after = 0 } = selection;
  const { time, arrival_time: arrival } = block.columns as Record<string, Float64Array>;
  const service = testOf(block.columns.service, selection.service);
  const metric = testOf(block.columns.name, selection.metric);
  const kept = new Uint32Array(block.length);
  let count = 0;
  for (let row = 0; row < block.length; row++) {
    if (time[row] < from || time[row] > to || arrival[row] <= after) continue;
    if ((!metric || metric(row)) && (!service || service(row))) kept[count++] = row;
  }
  return spelledOut(block, count === block.length ? undefined : kept.subarray(0, count));
}

export function batchOf<T extends TableName>({ length, columns }: Block): Batch<T> {
  const flags = columns.error && { error: new Uint8Array(columns.error as Float64Array) };
  return { length, ...columns, ...flags } as unknown as Batch<T>;
}

function readLog(log: Buffer, selection: Selection): Stretch {
  const frames = [...framesOf(log)].flatMap((frame) => {
    const contents = overlaps(frame, selection) && frame.open(selection.tables);
    return contents ? [Object.assign(contents, frame)] : [];
  });
  const blocks = (selection.tables ?? TABLE_NAMES).flatMap((table): Stretch['blocks'] => {
    const parts = frames.flatMap(({ tables }) => tables[table] ?? []);
    return parts.length > 0 ? [[table, selectRows(joinCoded(parts), selection)]] : [];
  });
  return { lastArrival: frames.at(-1)?.lastArrival ?? 0, blocks };
}

async function readPart(part: TablePart, wanted: readonly string[] = part.columns): Promise<CodedBlock> {
  const columns: CodedBlock['columns'] = {};
  for (const name of part.columns.filter((each) => ALWAYS_READ.includes(each) || wanted.includes(each))) {
    const vector = (await part.stored(name))();
    const missing = name in TABLES[part.table].required ? '' : null;
    columns[name] =
      vector instanceof Float64Array
        ? vector
        : { words: separateTexts(vector.dictionary).map((text) => text || missing), codes: vector.codes };
  }
  return { length: part.length, columns };
}

async function readCompacted({ path, lastArrival }: Segment, selection: Selection): Promise<Stretch> {
  const blocks: Stretch['blocks'] = [];
  for (const table of selection.tables ?? TABLE_NAMES) {
    for (const part of await openTable(path, table)) {
      const [minTime, maxTime] = part.range('time') ?? [0, Number.POSITIVE_INFINITY];
      if (!overlaps({ minTime, maxTime, lastArrival: part.range('arrival_time')?.[1] ?? lastArrival }, selection))
        continue;
      blocks.push([table, selectRows(await readPart(part, selection.columns), selection)]);
    }
  }
  return { lastArrival, blocks };
}

/** The segments that may hold selected rows, oldest first. One that is still a log comes with its bytes. */
export async function* segmentsOf(dir: string, selection: Selection): AsyncGenerator<Segment & { log?: Buffer }> {
  const { from = 0, after = 0 } = selection;
  for (const listed of await listSegments(dir, Math.max(after, from - FURTHEST_AHEAD_MS))) {
    if (!overlaps(listed, selection)) continue;
    const log = listed.compacted ? undefined : await readFile(listed.path).catch(unlessGone);
    const segment = listed.compacted || log ? { ...listed, log } : await findCompacted(dir, listed.id);
    if (segment) yield segment;
  }
}

/** In order of arrival. */
export async function* readRecording(dir: string, selection: Selection): AsyncGenerator<Stretch> {
  await checkFormat(dir);
  for await (const segment of segmentsOf(dir, selection)) {
    const { lastArrival, blocks } = segment.log
      ? readLog(segment.log, selection)
      : await readCompacted(segment, selection);
    if (lastArrival > 0) yield { lastArrival, blocks: blocks.filter(([, { length }]) => length > 0) };
  }
}

/** What a new writer must know: the last arrival, and the payloads of the recording's last `lengthMs`. */
export async function readTail(
  dir: string,
  lengthMs: number,
): Promise<{ lastArrival: number; batches: BatchRecord[] }> {
  // However long ago it ended, senders and Kafka may still send what they had no answer to.
  const since = ((await listSegments(dir)).at(-1)?.id ?? 0) - lengthMs;
  let lastArrival = 0;
  const batches: BatchRecord[][] = [];
  for await (const { log, ...segment } of segmentsOf(dir, { after: since })) {
    lastArrival = Math.max(lastArrival, log ? segment.id : segment.lastArrival);
    if (!log)
      batches.push(JSON.parse((await readFile(join(segment.path, BATCHES_FILE), 'utf8').catch(unlessGone)) ?? '[]'));
    for (const frame of log ? framesOf(log) : []) {
      const contents = frame.lastArrival > since && frame.open([]);
      if (!contents) continue;
      lastArrival = frame.lastArrival;
      batches.push(contents.batches);
    }
  }
  return { lastArrival, batches: batches.flat() };
}
