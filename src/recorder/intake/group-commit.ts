/**
 * A sync costs as much for one payload as for many. So one group of payloads fills while the one before it is being
 * synced, and all in a group are acknowledged or refused together.
 */
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { joinBlocks } from '../../engine/columns/block.js';
import { TABLE_NAMES } from '../../engine/tables.js';
import { Refusal } from '../refusal.js';
import type { BatchRecord, Tables } from '../storage/frames.js';
import type { WriteAheadLog } from '../storage/wal.js';

/** Payloads that come within this of the last sync share the next one. */
const SYNC_EVERY_MS = 5;
/** Of unpacked payloads. Their rows take many times as much memory, here and in whatever reads the frame. */
const FRAME_BYTES = 2 ** 20;

interface Group {
  parts: Tables[];
  batches: BatchRecord[];
  bytes: number;
  synced: Promise<void>;
}

/** Writes to the log, many payloads to a frame and so to a sync. */
export class GroupCommit {
  private next: Group | undefined;
  private lastSync = 0;
  private logIsFree: Promise<unknown> = Promise.resolve();

  constructor(private readonly log: WriteAheadLog) {}

  /** Resolves once the rows are synced. */
  write(tables: Tables, batch: BatchRecord, bytes: number): Promise<void> {
    this.next ??= { parts: [], batches: [], bytes: 0, synced: this.inTurn(() => this.sync()) };
    this.next.parts.push(tables);
    this.next.batches.push(batch);
    this.next.bytes += bytes;
    return this.next.synced;
  }

  /** While the next frame is full, what to wait for before decoding more. */
  backlog(): Promise<void> | undefined {
    return this.next && this.next.bytes >= FRAME_BYTES ? this.next.synced : undefined;
  }

  /** See {@link WriteAheadLog.seal}. */
  seal(): Promise<number> {
    return this.inTurn(() => this.log.seal());
  }

  private async sync(): Promise<void> {
    const wait = this.lastSync + SYNC_EVERY_MS - performance.now();
    await (wait > 0 ? sleep(wait) : nextTurn());
    this.lastSync = performance.now();
    const { parts, batches } = this.next as Group;
    this.next = undefined;
    const tables: Tables = {};
    for (const table of TABLE_NAMES) {
      const blocks = parts.flatMap((part) => part[table] ?? []);
      if (blocks.length > 0) tables[table] = joinBlocks(blocks);
    }
    await this.log.append({ tables, batches }).catch(({ code }: NodeJS.ErrnoException) => {
      const trouble = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code ?? '') ? 'is full' : 'cannot be written';
      throw new Refusal('disk', `The recorder's disk ${trouble} (${code}). Nothing of this request was stored.`);
    });
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.logIsFree.then(work);
    this.logIsFree = result.catch(() => {});
    return result;
  }
}
