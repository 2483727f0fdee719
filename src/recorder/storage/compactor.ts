/**
 * A segment is an open log, a sealed log, Parquet, and then gone. This takes it through the last two steps, each of
 * which can be cut short by a crash and done again.
 */
import { mkdir, readFile, rename, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { namesIn } from '../../common/listing.js';
import { SteadyClock } from '../../common/steady-clock.js';
import { syncPath } from '../../common/sync-path.js';
import { DAY_MS, HOUR_MS } from '../../common/time-units.js';
import { TABLE_NAMES } from '../../engine/tables.js';
import { writeCodedTable } from '../../parquet/writer.js';
import { framesOf } from './frames.js';
import { BATCHES_FILE, compactedPath, findCompacted, listLogs, listSegments, type Segment } from './layout.js';

export interface Retention {
  dir: string;
  keep: number;
  size: number;
}

export interface DiskUse {
  bytes: number;
  /** Of those, the logs that wait to be compacted. */
  backlog: number;
  oldest: number | null;
  /** The disk is down to what the store and compaction need. */
  full: boolean;
  /** What went wrong in this round. */
  problems: string[];
}

/** Half the size of Snappy, mostly for ids in hexadecimal. Incidents are read far more often, and keep Snappy. */
const CODEC = 'BROTLI';
const WORK_FOLDER = '.work';
const SEGMENTS_PER_ROUND = 8;
const RESERVE_BYTES = 256 * 2 ** 20;
const RESERVE_SHARE = 0.05;
/** Whatever else fills the disk, it cannot take the most recent past. */
const KEPT_ON_A_FULL_DISK_MS = HOUR_MS;

async function bytesIn(folder: string): Promise<number> {
  const files = await Promise.all((await namesIn(folder)).map((name) => stat(join(folder, name))));
  return files.reduce((sum, { size }) => sum + size, 0);
}

/** Compacts logs into Parquet, and removes what is too old or too much. Only one may work on a recording. */
export class Compactor {
  /** Oldest first. Kept here, since a week's are too many to measure in every round. */
  private compacted: (Segment & { bytes: number })[] | undefined;
  private readonly work: string;
  private clock = new SteadyClock(DAY_MS);

  constructor(private readonly retention: Retention) {
    this.work = join(retention.dir, WORK_FOLDER);
  }

  /** Segments whose ids are below `sealed` are complete. */
  async tidy(sealed: number): Promise<DiskUse> {
    const { dir } = this.retention;
    const kept = await this.inventory();
    const problems: string[] = [];
    for (const log of (await listLogs(dir)).filter(({ id }) => id < sealed).slice(0, SEGMENTS_PER_ROUND)) {
      try {
        const made = await this.compact(log, problems);
        if (made && !kept.some(({ id }) => id === made.id)) kept.push({ ...made, bytes: await bytesIn(made.path) });
      } catch (error) {
        problems.push(`Could not compact ${log.path}: ${(error as Error).message}`);
        await rm(this.work, { recursive: true, force: true });
      }
    }
    const logs = await listLogs(dir);
    const backlog = (await Promise.all(logs.map(({ path }) => stat(path)))).reduce((sum, { size }) => sum + size, 0);
    const { bytes, full } = await this.expire(kept, backlog);
    return { bytes, backlog, full, oldest: (kept[0] ?? logs[0])?.id ?? null, problems };
  }

  private async inventory(): Promise<(Segment & { bytes: number })[]> {
    if (this.compacted) return this.compacted;
    await rm(this.work, { recursive: true, force: true });
    const found = [];
    for (const segment of await listSegments(this.retention.dir))
      if (segment.compacted) found.push({ ...segment, bytes: await bytesIn(segment.path) });
    // A long gap since the recording's end may be a wrong clock too, so it is doubted as a jump is.
    const end = found.at(-1)?.lastArrival ?? Number.POSITIVE_INFINITY;
    this.clock = new SteadyClock(DAY_MS, Math.min(Date.now(), end + HOUR_MS));
    this.compacted = found;
    return found;
  }

  /** The Parquet appears by one rename, and only then does the log go. A crash between the two is finished here. */
  private async compact(log: Segment, problems: string[]): Promise<Segment | undefined> {
    const { dir } = this.retention;
    if (!(await findCompacted(dir, log.id))) await this.writeParquet(log, problems);
    await rm(log.path);
    return findCompacted(dir, log.id);
  }

  private async writeParquet(log: Segment, problems: string[]): Promise<void> {
    const frames = [...framesOf(await readFile(log.path))].flatMap((frame) => {
      const contents = frame.open();
      if (!contents) problems.push(`A damaged frame in ${log.path} was left out.`);
      return contents ? [Object.assign(contents, frame)] : [];
    });
    if (frames.length === 0) return;
    await mkdir(this.work, { recursive: true });
    for (const table of TABLE_NAMES) {
      const blocks = frames.flatMap(({ tables }) => tables[table] ?? []);
      if (blocks.length > 0) await writeCodedTable(join(this.work, `${table}.parquet`), table, blocks, CODEC);
    }
    const batches = JSON.stringify(frames.flatMap((frame) => frame.batches));
    await writeFile(join(this.work, BATCHES_FILE), batches, { flush: true });
    await syncPath(this.work);
    const path = compactedPath(this.retention.dir, log.id, {
      lastArrival: frames[frames.length - 1].lastArrival,
      minTime: frames.reduce((least, { minTime }) => Math.min(least, minTime), Number.POSITIVE_INFINITY),
      maxTime: frames.reduce((most, { maxTime }) => Math.max(most, maxTime), 0),
    });
    await mkdir(dirname(path), { recursive: true });
    await rename(this.work, path);
    for (const folder of [dirname(path), this.retention.dir]) await syncPath(folder);
  }

  private async expire(
    kept: (Segment & { bytes: number })[],
    backlog: number,
  ): Promise<Pick<DiskUse, 'bytes' | 'full'>> {
    const { dir, keep, size } = this.retention;
    const disk = await statfs(dir);
    let lacking = Math.min(RESERVE_BYTES, disk.blocks * disk.bsize * RESERVE_SHARE) - disk.bavail * disk.bsize;
    let bytes = kept.reduce((sum, segment) => sum + segment.bytes, backlog);
    const now = this.clock.now();
    while (kept.length > 0) {
      const [oldest] = kept;
      const age = now - oldest.lastArrival;
      if (age <= keep && bytes <= size && (lacking <= 0 || age <= KEPT_ON_A_FULL_DISK_MS)) break;
      await rm(oldest.path, { recursive: true, force: true });
      kept.shift();
      if ((await namesIn(dirname(oldest.path))).length === 0)
        await rm(dirname(oldest.path), { recursive: true, force: true });
      bytes -= oldest.bytes;
      lacking -= oldest.bytes;
    }
    return { bytes, full: lacking > 0 };
  }
}
