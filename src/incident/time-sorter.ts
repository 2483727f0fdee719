/** Sorts rows by time in bounded memory: sorted runs go to disk, and are merged as they are read back. */
import { type FileHandle, open, rm, writeFile } from 'node:fs/promises';
import { type Block, blockOf, bytesOf, joinBlocks, pickRows, sliceBlock } from '../engine/columns/block.js';
import type { ColumnType } from '../engine/tables.js';
import { packBlock, unpackBlock } from './packed-block.js';

/** Few enough that row objects die young, which is what makes them cheap. */
const ROWS_PER_BLOCK = 2048;
/** Merging holds at most one piece of every run, so this bounds its memory. */
const PIECE_BYTES = 512 * 1024;

interface Piece {
  position: number;
  size: number;
  /** Its earliest and latest key. */
  first: number;
  last: number;
}

/** A sorted stretch of the spill file, read a piece at a time. */
interface Run {
  pieces: Piece[];
  /** What is left of the first piece, once it has been read. */
  rest?: Block;
}

/**
 * Puts any number of rows in order of `arrival_time`, or of `time` where they have none. Ties keep the order in
 * which they were added. What does not fit in memory goes to a file as sorted runs, which are merged at the end.
 */
export class TimeSorter {
  /** The columns for which some row had a value. */
  readonly used = new Set<string>();
  /** Roughly the memory that {@link spill} would free. */
  bytes = 0;
  private rows: object[] = [];
  private blocks: Block[] = [];
  private readonly runs: Piece[][] = [];
  private spilled = 0;

  constructor(
    private readonly types: Record<string, ColumnType>,
    private readonly spillPath: string,
  ) {}

  /** The row is read later, so the caller must not change it. */
  add(row: object): void {
    if (this.rows.push(row) === ROWS_PER_BLOCK) this.seal();
  }

  /** Brings {@link bytes} and {@link used} up to date with the latest rows. */
  seal(): void {
    if (this.rows.length === 0) return;
    const block = blockOf(this.rows, this.types);
    this.rows = [];
    for (const name of Object.keys(block.columns)) this.used.add(name);
    this.bytes += bytesOf(block);
    this.blocks.push(block);
  }

  async spill(): Promise<void> {
    const encoded: Buffer[] = [];
    const pieces: Piece[] = [];
    for (const block of this.takeSorted()) {
      const bytes = packBlock(block);
      encoded.push(bytes);
      const keys = keysOf(block);
      pieces.push({ position: this.spilled, size: bytes.length, first: keys[0], last: keys[keys.length - 1] });
      this.spilled += bytes.length;
    }
    if (pieces.length === 0) return;
    this.runs.push(pieces);
    await writeFile(this.spillPath, encoded, { flag: 'a' });
  }

  /** Every row in order, once. */
  async *drain(): AsyncGenerator<Block> {
    if (this.runs.length === 0) return yield* this.takeSorted();
    await this.spill();
    const file = await open(this.spillPath);
    try {
      yield* merge(file, this.runs.splice(0));
    } finally {
      await file.close();
      await rm(this.spillPath);
    }
  }

  private *takeSorted(): Generator<Block> {
    this.seal();
    const blocks = this.blocks.splice(0);
    const step = Math.ceil((blocks.reduce((sum, { length }) => sum + length, 0) * PIECE_BYTES) / this.bytes);
    this.bytes = 0;
    for (const block of inOrder(blocks.map(keysOf)) ? blocks : [sorted(joinBlocks(blocks))]) {
      for (let from = 0; from < block.length; from += step)
        yield sliceBlock(block, from, Math.min(block.length, from + step));
    }
  }
}

function keysOf({ columns }: Block): Float64Array {
  const time = columns.time as Float64Array;
  const arrival = columns.arrival_time as Float64Array | undefined;
  return arrival ? arrival.map((at, index) => (Number.isNaN(at) ? time[index] : at)) : time;
}

function inOrder(parts: readonly Float64Array[]): boolean {
  let previous = Number.NEGATIVE_INFINITY;
  for (const keys of parts) {
    for (let index = 0; index < keys.length; index++) {
      if (keys[index] < previous) return false;
      previous = keys[index];
    }
  }
  return true;
}

function sorted(block: Block): Block {
  const keys = keysOf(block);
  if (inOrder([keys])) return block;
  // A plain array's sort is stable, and quick on the long ordered stretches that telemetry has.
  const order = new Array<number>(keys.length);
  for (let index = 0; index < keys.length; index++) order[index] = index;
  return pickRows(
    block,
    order.sort((a, b) => keys[a] - keys[b]),
  );
}

/** Each round gives out all rows up to the earliest end among the runs' next pieces: nothing else comes before it. */
async function* merge(file: FileHandle, spilled: Piece[][]): AsyncGenerator<Block> {
  for (
    let runs: Run[] = spilled.map((pieces) => ({ pieces }));
    runs.length > 0;
    runs = runs.filter(({ pieces }) => pieces.length > 0)
  ) {
    const ends = runs.map(({ pieces }) => pieces[0].last);
    const frontier = Math.min(...ends);
    const leader = ends.indexOf(frontier);
    const parts: Block[] = [];
    for (const [index, run] of runs.entries()) {
      // Later runs keep their rows at the frontier back, since the leader may have more of that instant to come.
      const isBeyond = (key: number): boolean => (index <= leader ? key > frontier : key >= frontier);
      const [piece] = run.pieces;
      if (isBeyond(piece.first)) continue;
      const rest =
        run.rest ??
        unpackBlock((await file.read(Buffer.allocUnsafeSlow(piece.size), 0, piece.size, piece.position)).buffer);
      const keys = keysOf(rest);
      const count = keys.findIndex(isBeyond);
      parts.push(count < 0 ? rest : sliceBlock(rest, 0, count));
      run.rest = count < 0 ? undefined : sliceBlock(rest, count, rest.length);
      if (count < 0) run.pieces.shift();
      else piece.first = keys[count];
    }
    yield sorted(joinBlocks(parts));
  }
}
