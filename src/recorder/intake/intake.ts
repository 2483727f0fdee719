/** A payload's way in: wait for room, unpack, check for a resend, decode, and wait for the sync. */
import { createHash } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import { blockOf } from '../../engine/columns/block.js';
import { columnsOf, TABLE_NAMES } from '../../engine/tables.js';
import { redact } from '../../ingest/redact.js';
import type { ImportSettings } from '../../ingest/settings.js';
import { type Outcome, type Payload, SELF } from '../payload.js';
import { Refusal } from '../refusal.js';
import type { RecorderSettings } from '../settings.js';
import type { Tables } from '../storage/frames.js';
import { readTail } from '../storage/reader.js';
import { WriteAheadLog } from '../storage/wal.js';
import { BatchSink, forSenders } from './batch-sink.js';
import { decodePayload, unpacked } from './decode.js';
import { GroupCommit } from './group-commit.js';
import { LastReadings } from './last-readings.js';
import { REMEMBER_BATCHES_MS, RecentBatches } from './recent-batches.js';
import { type Quiet, SenderActivity } from './sender-activity.js';

export interface IntakeOptions {
  dir: string;
  limits: RecorderSettings['limits'];
  importing: ImportSettings;
}

export interface IntakeStatus {
  series: number;
  services: number;
  quiet: Quiet[];
}

/** An outcome, and how old the payload's newest event was. */
export type Taken = Outcome & { lagMs: number };

function digestOf(bytes: Buffer, { kind, source, service, version, index, occasion }: Payload): string {
  const context = JSON.stringify([kind, source, service, version, index, occasion]);
  return createHash('sha256').update(context).update(bytes).digest().toString('base64', 0, 15);
}

/** Decodes payloads and puts them in the write-ahead log. */
export class Intake {
  private readonly series: LastReadings;
  private readonly services = new SenderActivity();
  private readonly recent = new RecentBatches();
  /** By digest, so that a payload's twin waits for it. */
  private readonly writing = new Map<string, Promise<Outcome>>();
  private hasRoom: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly options: IntakeOptions,
    private readonly log: GroupCommit,
  ) {
    this.series = new LastReadings(options.limits.series);
  }

  static async open(options: IntakeOptions): Promise<Intake> {
    const at = Date.now();
    const { lastArrival, batches } = await readTail(options.dir, at - REMEMBER_BATCHES_MS);
    const intake = new Intake(options, new GroupCommit(new WriteAheadLog(options.dir, Math.max(at, lastArrival))));
    for (const [digest, outcome] of batches) intake.recent.add(digest, outcome);
    return intake;
  }

  /**
   * Resolves once the payload's rows are synced. If it throws, none were stored. A payload waits for its turn as it
   * came, perhaps gzipped, which is the form that the limit on the queue counts.
   */
  take(payload: Payload): Promise<Taken> {
    return new Promise((resolve) => {
      this.hasRoom = this.hasRoom.then(() => {
        resolve(this.store(payload));
        return this.log.backlog()?.catch(() => {});
      });
    });
  }

  /** See {@link WriteAheadLog.seal}. Also forgets what is old. */
  async seal(): Promise<number> {
    for (const each of [this.series, this.services, this.recent]) each.age(Date.now());
    await this.hasRoom;
    return this.log.seal();
  }

  status(): IntakeStatus {
    return { series: this.series.size, services: this.services.size, quiet: this.services.quiet(Date.now()) };
  }

  private async store(payload: Payload): Promise<Taken> {
    const bytes = unpacked(payload.body, this.options.limits.unpacked);
    const digest = digestOf(bytes, payload);
    const twin = this.writing.get(digest) ?? this.recent.get(digest);
    if (twin) return { ...(await twin), repeated: true, lagMs: 0 };
    const at = Date.now();
    const { tables, outcome, newest } = this.decode(bytes, payload, at);
    if (outcome.stored === 0) return { ...outcome, lagMs: 0 };
    // Only a `_bulk` request with errors needs its items kept.
    const kept = outcome.items?.some(({ error }) => error) ? outcome : { ...outcome, items: undefined };
    const written = this.log
      .write(tables, [digest, kept], bytes.length)
      .then(() => this.recent.add(digest, kept))
      .finally(() => this.writing.delete(digest))
      .then(() => kept);
    this.writing.set(digest, written);
    return written.then(() => ({ ...outcome, lagMs: Math.max(0, at - newest) }));
  }

  private decode(bytes: Buffer, payload: Payload, at: number): { tables: Tables; outcome: Outcome; newest: number } {
    const sink = new BatchSink(this.series, payload.allowed);
    let items: Outcome['items'];
    try {
      items = decodePayload(bytes, payload, sink, this.options.importing);
      sink.end();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // Any other error is the payload's doing too, and would come again with each retry.
      const reason = error instanceof InputError ? forSenders(error.message) : `it cannot be read (${error})`;
      throw new Refusal('invalid', `Nothing was stored: ${redact(reason).replace(/\.?$/, '.')}`);
    }
    for (const service of sink.services) if (service !== SELF) this.services.hear(service, at);
    const tables: Tables = {};
    for (const table of TABLE_NAMES)
      if (sink.rows[table].length > 0) tables[table] = blockOf(sink.rows[table], columnsOf(table));
    return { tables, outcome: { stored: sink.stored, rejected: sink.rejected, items }, newest: sink.newest };
  }
}
