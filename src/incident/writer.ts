import { mkdir, mkdtemp, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../engine/input-error.js';
import { columnsOf, type Row, TABLE_NAMES, type TableName } from '../engine/tables.js';
import type { Block } from './columns.js';
import { writeTable } from './table-writer.js';
import { TimeSorter } from './time-sorter.js';

interface Manifest {
  format: 1;
  title: string;
  start: number;
  end: number;
  alert?: string;
  calls?: [string, string][];
  synthetic?: boolean;
  guide?: { at: number; text: string }[];
}

function manifestJson(manifest: Manifest): string {
  const iso = (key: string, value: unknown): unknown =>
    ['start', 'end', 'at'].includes(key) ? new Date(value as number).toISOString() : value;
  return `${JSON.stringify(manifest, iso, 2)}\n`;
}

const MEMORY_BYTES = 48 * 1024 * 1024;

/** The manifest of the new incident. Start and end default to its first and last event's time. */
export type IncidentDetails = Omit<Manifest, 'format' | 'start' | 'end'> & Partial<Pick<Manifest, 'start' | 'end'>>;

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
  private renames: ReadonlyMap<string, string> = new Map();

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
    const scratch = await mkdtemp(join(dirname(target), `.${basename(target)}.partial-`));
    const writer = new IncidentWriter(target, scratch, memoryBytes);
    await mkdir(writer.draft);
    return writer;
  }

  /** The row is read later, so the caller must not change it. */
  add<T extends TableName>(table: T, row: Row<T>): void {
    const { time } = row as Row<TableName>;
    if (time < this.start) this.start = time;
    if (time > this.end) this.end = time;
    this.incident[table].add(row);
  }

  addBaseline<T extends TableName>(table: T, row: Row<T>): void {
    this.baseline[table].add(row);
  }

  /** Stores every row, added before or after, under the new name of its service. */
  renameServices(renames: ReadonlyMap<string, string>): void {
    this.renames = renames;
  }

  /** Moves rows to disk if many are in memory. Await it every few thousand rows. */
  async flush(): Promise<void> {
    const sorters = [...Object.values(this.incident), ...Object.values(this.baseline)];
    for (const sorter of sorters) sorter.seal();
    if (sorters.reduce((sum, sorter) => sum + sorter.bytes, 0) < this.memoryBytes) return;
    for (const sorter of sorters) await sorter.spill();
  }

  /** Whether it succeeds or fails, nothing temporary is left. */
  async commit(details: IncidentDetails): Promise<Manifest> {
    try {
      if (this.start > this.end) throw new InputError('There are no events to make an incident from.');
      const start = details.start ?? Math.floor(this.start);
      const manifest: Manifest = { ...details, format: 1, start, end: details.end ?? Math.ceil(this.end) };
      await this.writeTables(this.baseline, join(this.draft, 'baseline'));
      await this.writeTables(this.incident, this.draft);
      await writeFile(join(this.draft, 'incident.json'), manifestJson(manifest), { flush: true });
      await syncFolder(this.draft);
      // A rename refuses a folder with anything in it, so one that appeared meanwhile is safe too.
      await rename(this.draft, this.dir).catch((error: NodeJS.ErrnoException) => {
        throw ['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(error.code ?? '') ? taken(this.dir) : error;
      });
      await syncFolder(dirname(this.dir));
      return manifest;
    } finally {
      await this.abort();
    }
  }

  async abort(): Promise<void> {
    await rm(this.scratch, { recursive: true, force: true });
  }

  private async writeTables(sorters: Sorters, dir: string): Promise<void> {
    for (const table of TABLE_NAMES) {
      const sorter = sorters[table];
      sorter.seal();
      if (sorter.used.size === 0) continue;
      await mkdir(dir, { recursive: true });
      await writeTable(join(dir, `${table}.parquet`), table, sorter.used, this.renamed(sorter.drain()));
      await syncFolder(dir);
    }
  }

  private async *renamed(blocks: AsyncIterable<Block>): AsyncGenerator<Block> {
    for await (const block of blocks) {
      const services = block.columns.service as string[];
      if (this.renames.size > 0) block.columns.service = services.map((name) => this.renames.get(name) ?? name);
      yield block;
    }
  }
}

function taken(dir: string): InputError {
  return new InputError(`${dir} already exists, and an incident is never overwritten. Choose another name.`);
}

async function syncFolder(dir: string): Promise<void> {
  const folder = await open(dir);
  await folder.sync().finally(() => folder.close());
}
