/** A payload's way in: wait for room, unpack, check for a resend, decode, and wait for the sync. */
import { createHash } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { SteadyClock } from '../../common/steady-clock.js';
import { blockOf } from '../../engine/columns/block.js';
import { columnsOf, TABLE_NAMES } from '../../engine/tables.js';
import type { ImportSettings } from '../../ingest/settings.js';
import { unpacked } from '../compression.js';
import { type Outcome, type Payload, SELF } from '../payload.js';
import { Refusal } from '../refusal.js';
import type { Heard } from '../senders.js';
import type { RecorderSettings } from '../settings.js';
import type { Tables } from '../storage/frames.js';
import { readTail } from '../storage/reader.js';
import { WriteAheadLog } from '../storage/wal.js';
import { BatchSink, forSenders, type SinkOptions } from './batch-sink.js';
import { decodePayload } from './decode.js';
import { GroupCommit } from './group-commit.js';
import { KnownSeries } from './known-series.js';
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

/** An outcome, how old the payload's newest event was, and whom it told of. */
export type Taken = Outcome & { lagMs: number; heard?: Heard };

function digestOf(bytes: Buffer, { kind, source, service, zone, version, index, occasion }: Payload): string {
  const context = JSON.stringify([kind, source, service, version, index, occasion, ...(zone ? [zone] : [])]);
  return createHash('sha256').update(context).update(bytes).digest().toString('base64', 0, 15);
}

/** Decodes payloads and puts them in the write-ahead log. */
export class Intake {
  private readonly series: LastReadings;
  private readonly services = new SenderActivity();
  private readonly knownSeries = new KnownSeries();
  private readonly recent = new RecentBatches();
  /** By digest, so that a resend waits for the first. */
  private readonly writing = new Map<string, { outcome: Outcome; written: Promise<unknown> }>();
  private lastChange = 0;
  private hasRoom: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly options: IntakeOptions,
    private readonly log: GroupCommit,
    private readonly clock: SteadyClock,
  ) {
    this.series = new LastReadings(options.limits.series);
  }

  static async open(options: IntakeOptions): Promise<Intake> {
    const clock = new SteadyClock();
    const { lastArrival, batches } = await readTail(options.dir, REMEMBER_BATCHES_MS);
    const log = new WriteAheadLog(options.dir, Math.max(clock.now(), lastArrival), clock.now);
    const intake = new Intake(options, new GroupCommit(log), clock);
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
    for (const each of [this.series, this.knownSeries, this.services, this.recent]) each.age(this.clock.now());
    await this.hasRoom;
    return this.log.seal();
  }

  status(): IntakeStatus {
    return { series: this.series.size, services: this.services.size, quiet: this.services.quiet(this.clock.now()) };
  }

  private async store(payload: Payload): Promise<Taken> {
    const bytes = unpacked(payload.body, payload.codec, this.options.limits.unpacked);
    const digest = digestOf(bytes, payload);
    const underWay = this.writing.get(digest);
    const earlier = underWay?.outcome ?? this.recent.get(digest);
    if (earlier && !earlier.undated) {
      await underWay?.written;
      return { ...earlier, repeated: true, lagMs: 0 };
    }
    const now = this.timeOf(payload);
    const how = {
      allowed: payload.allowed,
      now,
      isClockInDoubt: this.clock.isInDoubt,
      isResend: earlier !== undefined,
    };
    const { tables, outcome, newest, heard } = this.decode(bytes, payload, how);
    if (outcome.stored === 0) return { ...outcome, lagMs: 0 };
    // Only a `_bulk` request with errors needs its items kept.
    const kept = outcome.items?.some(({ error }) => error) ? outcome : { ...outcome, items: undefined };
    const written = Promise.all([underWay?.written, this.log.write(tables, [digest, kept], bytes.length)])
      .then(() => this.recent.add(digest, kept))
      .finally(() => this.writing.delete(digest));
    this.writing.set(digest, { outcome: kept, written });
    return written.then(() => ({ heard, lagMs: Math.max(0, now - newest), ...outcome }));
  }

  /** No two requests of changes get one time, so that the last stays the last. */
  private timeOf({ kind }: Payload): number {
    if (kind !== 'changes') return this.clock.now();
    this.lastChange = Math.max(this.clock.now(), this.lastChange + 1);
    return this.lastChange;
  }

  private decode(
    bytes: Buffer,
    payload: Payload,
    how: SinkOptions,
  ): { tables: Tables; outcome: Outcome; newest: number; heard: Heard } {
    const sink = new BatchSink(this.series, how);
    let items: Outcome['items'];
    try {
      items = decodePayload(bytes, payload, sink, this.options.importing, this.knownSeries);
      sink.end();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // Any other error is the payload's doing too, and would come again with each retry.
      const reason = error instanceof InputError ? forSenders(error.message) : `it cannot be read (${error})`;
      throw new Refusal('invalid', `Nothing was stored: ${redact(reason).replace(/\.?$/, '.')}`);
    }
    const tables: Tables = {};
    const heard: Heard = {};
    for (const table of TABLE_NAMES.filter((name) => sink.rows[name].length > 0)) {
      const block = blockOf(sink.rows[table], columnsOf(table));
      tables[table] = block;
      heard[table] = [...new Set(block.columns.service as string[])].filter((service) => service !== SELF);
    }
    for (const service of new Set([heard.metrics, heard.spans, heard.logs].flatMap((services) => services ?? [])))
      this.services.hear(service, Math.floor(sink.defaultTime));
    const { stored, undated, rejected, ignored, newest } = sink;
    return { tables, heard, newest, outcome: { stored, rejected, items, ignored, ...(undated > 0 && { undated }) } };
  }
}
