import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../engine/input-error.js';
import { columnsOf, TABLE_NAMES } from '../../engine/tables.js';
import { admit, createPartition, isIdle, type Partition } from '../../engine/watermarks.js';
import { BASE_WINDOW_MS } from '../../engine/windows.js';
import { blockOf, joinBlocks } from '../../incident/columns.js';
import { redact } from '../../ingest/redact.js';
import type { ImportSettings } from '../../ingest/settings.js';
import { type Outcome, type Payload, SELF } from '../payload.js';
import { Refusal } from '../refusal.js';
import type { RecorderSettings } from '../settings.js';
import type { BatchRecord, Tables } from '../storage/frames.js';
import { readTail } from '../storage/reader.js';
import { WriteAheadLog } from '../storage/wal.js';
import { BatchSink, forSenders } from './batch-sink.js';
import { decodePayload, unpacked } from './decode.js';
import { SeriesBook } from './series-book.js';

export interface IntakeOptions {
  dir: string;
  limits: RecorderSettings['limits'];
  importing: ImportSettings;
}

export interface IntakeStatus {
  series: number;
  services: number;
  /** Services that have stopped sending, and when each last did. */
  quiet: { service: string; since: number }[];
}

/** An outcome, and how old the payload's newest event was. */
export type Taken = Outcome & { lagMs: number };

const REMEMBER_BATCHES_MS = 5 * 60_000;
const REMEMBER_SERVICES_MS = 6 * 3_600_000;
/** An SDK sends its signals together, as requests of their own. */
const ONE_DELIVERY_MS = 1000;
const MOST_SERVICES = 10_000;
/** Payloads that come within this of the last sync share the next one. */
const SYNC_EVERY_MS = 5;

function digestOf(bytes: Buffer, { kind, source, service, version, index, occasion }: Payload): string {
  const context = JSON.stringify([kind, source, service, version, index, occasion]);
  return createHash('sha256').update(context).update(bytes).digest().toString('base64', 0, 15);
}

/** Decodes payloads and puts them in the write-ahead log, many to a sync. */
export class Intake {
  private readonly series: SeriesBook;
  private readonly services = new Map<string, Partition & { first: number }>();
  /** By digest, oldest first. A payload that is still being written is here too, so that its twin waits for it. */
  private readonly recent = new Map<string, { at: number; outcome: Outcome; synced?: Promise<void> }>();
  private next: { tables: Tables[]; batches: BatchRecord[]; synced: Promise<void> } | undefined;
  private logIsFree: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly options: IntakeOptions,
    private readonly log: WriteAheadLog,
  ) {
    this.series = new SeriesBook(options.limits.series);
  }

  static async open(options: IntakeOptions): Promise<Intake> {
    const at = Date.now();
    const { lastArrival, batches } = await readTail(options.dir, at - REMEMBER_BATCHES_MS);
    const intake = new Intake(options, new WriteAheadLog(options.dir, Math.max(at, lastArrival)));
    for (const [digest, outcome] of batches) intake.recent.set(digest, { at, outcome });
    return intake;
  }

  /** Resolves once the payload's rows are synced. If it throws, none were stored. */
  async take(payload: Payload): Promise<Taken> {
    const bytes = unpacked(payload.body, this.options.limits.unpacked);
    const digest = digestOf(bytes, payload);
    const twin = this.recent.get(digest);
    if (twin) {
      await twin.synced;
      return { ...twin.outcome, repeated: true, lagMs: 0 };
    }
    const at = Date.now();
    const { tables, outcome, newest } = this.decode(bytes, payload, at);
    if (outcome.stored === 0) return { ...outcome, lagMs: 0 };
    // Only a `_bulk` request with errors needs its items kept.
    const kept = outcome.items?.some(({ error }) => error) ? outcome : { ...outcome, items: undefined };
    const synced = this.write(tables, [digest, kept]);
    this.recent.set(digest, { at, outcome: kept, synced });
    await synced.catch((error) => {
      this.recent.delete(digest);
      throw error;
    });
    return { ...outcome, lagMs: Math.max(0, at - newest) };
  }

  /** See {@link WriteAheadLog.seal}. Also forgets what is old. */
  seal(): Promise<number> {
    const now = Date.now();
    this.series.age(now);
    for (const [digest, { at }] of this.recent) {
      if (now - at < REMEMBER_BATCHES_MS) break;
      this.recent.delete(digest);
    }
    for (const [service, { lastArrival }] of this.services)
      if (now - lastArrival > REMEMBER_SERVICES_MS) this.services.delete(service);
    return this.inTurn(() => this.log.seal());
  }

  status(): IntakeStatus {
    const now = Date.now();
    // One that was heard only once has no habit to depart from.
    const quiet = [...this.services]
      .filter(([, heard]) => heard.lastArrival - heard.first > ONE_DELIVERY_MS && isIdle(heard, now))
      .map(([service, { lastArrival }]) => ({ service, since: lastArrival }));
    return { series: this.series.size, services: this.services.size, quiet };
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
    for (const service of sink.services) if (service !== SELF) this.hear(service, at);
    const tables: Tables = {};
    for (const table of TABLE_NAMES)
      if (sink.rows[table].length > 0) tables[table] = blockOf(sink.rows[table], columnsOf(table));
    return { tables, outcome: { stored: sink.stored, rejected: sink.rejected, items }, newest: sink.newest };
  }

  private hear(service: string, at: number): void {
    const heard = this.services.get(service) ?? { ...createPartition('metrics'), first: at };
    if (this.services.size < MOST_SERVICES) this.services.set(service, heard);
    admit(heard, at, at, BASE_WINDOW_MS);
  }

  private write(tables: Tables, batch: BatchRecord): Promise<void> {
    this.next ??= { tables: [], batches: [], synced: this.inTurn(() => this.sync()) };
    this.next.tables.push(tables);
    this.next.batches.push(batch);
    return this.next.synced;
  }

  private async sync(): Promise<void> {
    await sleep(SYNC_EVERY_MS);
    const { tables: parts = [], batches = [] } = this.next ?? {};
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
