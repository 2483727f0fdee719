/** Writes new incident folders. */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../common/input-error.js';
import { syncPath } from '../common/sync-path.js';
import type { Block } from '../engine/columns/block.js';
import { columnsOf, type Row, TABLE_NAMES, type TableName } from '../engine/tables.js';
import { writeTable } from '../parquet/writer.js';
import { INCIDENT_FORMAT, type Manifest, manifestJson } from './manifest.js';
import { TimeSorter } from './time-sorter.js';

const MEMORY_BYTES = 24 * 1024 * 1024;

/** The manifest of the new incident. By default it runs from its first event until its last is known. */
export type IncidentDetails = Omit<Manifest, 'format' | 'start' | 'end'> & Partial<Pick<Manifest, 'start' | 'end'>>;

/** Changes rows in place as they are written, with what was learnt only after they were added. */
export type Revise = (table: TableName, block: Block) => void;

type Sorters = Record<TableName, TimeSorter>;

/**
 * Writes an incident folder from rows in any order. The folder is built under a hidden name beside its place and
 * appears by one rename, so it is there in full or not at all.
 */
export class IncidentWriter {
  /** The times of the first and last row so far, the baseline apart. */
  start = Number.POSITIVE_INFINITY;
  end = Number.NEGATIVE_INFINITY;
  /** Where the folder is being built. Files put here before the commit appear with it. */
  readonly draft: string;
  private readonly incident: Sorters;
  private readonly baseline: Sorters;
  /** When the last row is known: a span once it ends, any row once it arrives. */
  known = Number.NEGATIVE_INFINITY;

  private constructor(
    private readonly dir: string,
    /** For temporary files, which go when the writer commits or aborts. */
    readonly scratch: string,
    private readonly memoryBytes: number,
  ) {
    const sorters = (part: string): Sorters =>
      Object.fromEntries(
        TABLE_NAMES.map((table) => [table, new TimeSorter(columnsOf(table), join(scratch, `${part}-${table}`))]),
      ) as Sorters;
    this.draft = join(scratch, 'draft');
    this.incident = sorters('incident');
    this.baseline = sorters('baseline');
  }

  /** `dir` must be absent or an empty folder. */
  static async create(dir: string, memoryBytes = MEMORY_BYTES): Promise<IncidentWriter> {
    const target = resolve(dir);
    const entries = await readdir(target).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error.code === 'ENOTDIR' ? taken(dir) : error;
    });
    if (entries.length > 0) throw taken(dir);
    await mkdir(dirname(target), { recursive: true });
    const mark = `.partial-${hostname()}-`;
    await removeAbandoned(dirname(target), mark);
    const scratch = await mkdtemp(join(dirname(target), `.${basename(target)}${mark}${process.pid}-`));
    const writer = new IncidentWriter(target, scratch, memoryBytes);
    await mkdir(writer.draft);
    return writer;
  }

  /** The row is read later, so the caller must not change it. */
  add<T extends TableName>(table: T, row: Row<T>): void {
    const { time, duration_ms: duration = 0, arrival_time: arrival } = row as Row<TableName> & { duration_ms?: number };
    this.known = Math.max(this.known, time + duration, arrival ?? time);
    if (time < this.start) this.start = time;
    if (time > this.end) this.end = time;
    this.incident[table].add(row);
  }

  addBaseline<T extends TableName>(table: T, row: Row<T>): void {
    this.baseline[table].add(row);
  }

  /** Moves rows to disk if many are in memory. Await it every few thousand rows. */
  async flush(): Promise<void> {
    const sorters = [...Object.values(this.incident), ...Object.values(this.baseline)];
    for (const sorter of sorters) sorter.seal();
    if (sorters.reduce((sum, sorter) => sum + sorter.bytes, 0) < this.memoryBytes) return;
    for (const sorter of sorters) await sorter.spill();
  }

  /** Whether it succeeds or fails, nothing temporary is left. */
  async commit(details: IncidentDetails, revise: Revise = () => {}): Promise<Manifest> {
    try {
      if (this.start > this.end) throw new InputError('There are no events to make an incident from.');
      const start = details.start ?? Math.floor(this.start);
      const manifest: Manifest = {
        ...details,
        format: INCIDENT_FORMAT,
        start,
        end: details.end ?? Math.ceil(this.known),
      };
      const baseline = join(this.draft, 'baseline');
      await this.writeTables(this.baseline, baseline, revise);
      if (existsSync(baseline)) await syncPath(baseline);
      await this.writeTables(this.incident, this.draft, revise);
      await writeFile(join(this.draft, 'incident.json'), manifestJson(manifest), { flush: true });
      await syncPath(this.draft);
      // A rename refuses a folder with anything in it, so one that appeared meanwhile is safe too.
      await rename(this.draft, this.dir).catch((error: NodeJS.ErrnoException) => {
        throw ['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(error.code ?? '') ? taken(this.dir) : error;
      });
      await syncPath(dirname(this.dir));
      return manifest;
    } finally {
      await this.abort();
    }
  }

  async abort(): Promise<void> {
    await rm(this.scratch, { recursive: true, force: true });
  }

  private async writeTables(sorters: Sorters, dir: string, revise: Revise): Promise<void> {
    for (const table of TABLE_NAMES) {
      const sorter = sorters[table];
      sorter.seal();
      if (sorter.used.size === 0) continue;
      await mkdir(dir, { recursive: true });
      await writeTable(join(dir, `${table}.parquet`), table, sorter.used, revised(sorter.drain(), table, revise));
    }
  }
}

async function* revised(blocks: AsyncIterable<Block>, table: TableName, revise: Revise): AsyncGenerator<Block> {
  for await (const block of blocks) {
    revise(table, block);
    yield block;
  }
}

/** Removes what a killed writer on this machine left in this folder. */
async function removeAbandoned(parent: string, mark: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const pid = name.startsWith('.') && /^(\d+)-\w{6}$/.exec(name.split(mark)[1] ?? '')?.[1];
    try {
      if (pid) process.kill(Number(pid), 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH')
        await rm(join(parent, name), { recursive: true, force: true });
    }
  }
}

function taken(dir: string): InputError {
  return new InputError(`${dir} already exists, and an incident is never overwritten. Choose another name.`);
}
