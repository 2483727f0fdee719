/** The write-ahead log, which makes a payload safe with one append and one sync. */
import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { syncPath } from '../../common/sync-path.js';
import { type Contents, encodeFrame } from './frames.js';
import { walPath } from './layout.js';

/** Compaction holds one segment in memory. */
const SEGMENT_BYTES = 4 * 2 ** 20;
const SEGMENT_MS = 60_000;

/** The writing end of the log. One call at a time. A segment is never reopened, so a torn frame is always its last. */
export class WriteAheadLog {
  private segment: { id: number; file: FileHandle; size: number } | undefined;

  /** Arrivals rise with every frame, even if the clock is set back, so one number says how far a reader has got. */
  constructor(
    private readonly dir: string,
    private lastArrival: number,
    private readonly now = (): number => Date.now(),
  ) {}

  /** Resolves once the frame is synced. If it throws, the frame is not in the log. */
  async append(contents: Contents): Promise<void> {
    this.lastArrival = Math.max(this.now(), this.lastArrival + 1);
    const frame = encodeFrame(this.lastArrival, contents);
    const path = walPath(this.dir, this.lastArrival);
    this.segment ??= { id: this.lastArrival, file: await open(path, 'wx'), size: 0 };
    const { file, size } = this.segment;
    try {
      await file.writeFile(frame);
      await file.datasync();
      if (size === 0) await syncPath(dirname(path));
    } catch (error) {
      await file.truncate(size).finally(() => this.close());
      throw error;
    }
    this.segment.size += frame.length;
    if (this.segment.size >= SEGMENT_BYTES) await this.close();
  }

  /** Closes the open segment if it is old. Every segment whose id is below the result is complete. */
  async seal(): Promise<number> {
    if (this.segment && this.now() - this.segment.id >= SEGMENT_MS) await this.close();
    return this.segment?.id ?? this.lastArrival + 1;
  }

  /** The next frame starts another segment. */
  async close(): Promise<void> {
    const file = this.segment?.file;
    this.segment = undefined;
    await file?.close();
  }
}
