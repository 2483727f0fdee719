/** Live telemetry onto disk. A payload is acknowledged once it is in the synced log, and compacted later. */
import type { EventEmitter } from 'node:events';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { Thread } from '../common/thread.js';
import type { ImportSettings } from '../ingest/settings.js';
import type { Intake, IntakeOptions, IntakeStatus } from './intake/intake.js';
import { type Outcome, type Payload, SELF } from './payload.js';
import { Refusal } from './refusal.js';
import { type Coverage, Senders } from './senders.js';
import type { RecorderSettings } from './settings.js';
import type { DiskUse, Retention } from './storage/compactor.js';
import { createRecording } from './storage/layout.js';
import type { Upkeep } from './upkeep-thread.js';
import { type Activity, adviceOn, type Levels, selfReport, Vitals } from './vitals.js';

export interface RecorderOptions {
  dir: string;
  settings: RecorderSettings;
  importing: ImportSettings;
  log: Logger;
  /** False while another process may be recording in the folder. */
  mayWrite?(): boolean;
}

export interface RecorderStatus extends IntakeStatus, Coverage {
  levels: Levels;
  recent: Activity;
  oldest: number | null;
  lastRefusal: Vitals['lastRefusal'];
  /** Sentences, for whoever runs it. */
  warnings: string[];
}

const MAX_BACKLOG_BYTES = 512 * 2 ** 20;
/** Left to itself, V8 lets a heap grow with the machine's memory before it collects. */
export const THREAD_HEAP = { maxOldGenerationSizeMb: 768, maxYoungGenerationSizeMb: 12 };
/** With less, rows that wait for a sync survive into the old generation, and collecting takes a third of the time. */
const INTAKE_HEAP = { ...THREAD_HEAP, maxYoungGenerationSizeMb: 48 };
/** The recorder's own vitals add less than this to the log between two rounds of tidying. */
const BUSY_BYTES = 2 ** 16;
const REPEAT_WARNING_MS = 10 * 60_000;

function ignore(): void {}

/**
 * The recorder, as the thread that answers Slack sees it. That thread only passes bytes along: one other thread
 * decodes and writes, and a third compacts and counts exceptions. Only one recorder may be open on a folder.
 */
export class Recorder {
  readonly vitals = new Vitals(() => this.levels());
  readonly senders = new Senders();
  /** What is wrong with each poller, Kafka or gRPC, by its name. */
  readonly troubles = new Map<string, string>();
  private readonly intake: Thread<Intake>;
  private readonly upkeep: Thread<Upkeep>;
  private readonly sockets = new Set<EventEmitter>();
  private readonly quietUntil = new Map<string, number>();
  private queuedBytes = 0;
  private disk: DiskUse = { bytes: 0, backlog: 0, oldest: null, full: false, problems: [] };
  private heard: IntakeStatus = { series: 0, services: 0, quiet: [] };
  private stopped = false;

  private constructor(readonly options: RecorderOptions) {
    const { dir, settings, importing } = options;
    const { limits, keep, size } = settings;
    this.intake = new Thread('recorder/intake/intake-thread.js', {
      workerData: { dir, limits, importing } satisfies IntakeOptions,
      resourceLimits: INTAKE_HEAP,
    });
    this.upkeep = new Thread('recorder/upkeep-thread.js', {
      workerData: { dir, keep, size } satisfies Retention,
      resourceLimits: THREAD_HEAP,
    });
  }

  static async open(options: RecorderOptions): Promise<Recorder> {
    await createRecording(options.dir);
    // Unless someone listens, a write past `ulimit -f` ends the process where it should only fail.
    process.on('SIGXFSZ', ignore);
    return new Recorder(options);
  }

  /** Claims room in the queue for bytes that have come. Give it back with {@link release}. */
  reserve(bytes: number): void {
    if (this.queuedBytes + bytes > this.options.settings.limits.queue)
      throw new Refusal('overload', 'The recorder has more to write than it can hold. Send it again.');
    this.queuedBytes += bytes;
  }

  release(bytes: number): void {
    this.queuedBytes -= bytes;
  }

  /** Resolves once the payload is in the synced log. After a `Refusal` it should be taken as not stored. */
  async take(payload: Payload): Promise<Outcome> {
    if (this.stopped) throw new Refusal('unavailable', 'The recorder is stopping.');
    if (this.disk.full) throw new Refusal('disk', "The recorder's disk is full. Nothing of this request was stored.");
    if (this.disk.backlog > MAX_BACKLOG_BYTES) throw new Refusal('overload', 'Compaction has fallen behind.', 5);
    this.refuseUnlessWriter();
    const [began, bytes] = [performance.now(), payload.body.length];
    const taken = await this.intake.callGiving([payload.body.buffer], 'take', payload).catch((error) => {
      throw error.name === 'Refusal' ? new Refusal(error.reason, error.message) : error;
    });
    // If another took over meanwhile, these rows may be in a segment that it has already compacted.
    this.refuseUnlessWriter();
    if (payload.source === SELF) return taken;
    this.vitals.took(payload.kind, bytes, taken, performance.now() - began);
    this.senders.hear(payload.sender ?? payload.source, taken.heard ?? {});
    return taken;
  }

  private refuseUnlessWriter(): void {
    if (this.options.mayWrite?.() === false)
      throw new Refusal('unavailable', 'Another faultline may be recording now.');
  }

  noteConnection(socket: EventEmitter & { destroyed: boolean }): void {
    if (this.sockets.has(socket) || socket.destroyed) return;
    this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    this.vitals.connected();
  }

  /** Compacts and expires. Call it every second or so, and never twice at once. False if little is coming in. */
  async tidy(): Promise<boolean> {
    const sealed = await this.intake.call('seal');
    if (this.stopped || this.options.mayWrite?.() === false) return false;
    const before = this.disk;
    this.disk = await this.upkeep.call('tidy', sealed);
    for (const problem of this.disk.problems) this.warn(problem.slice(0, 16), problem);
    return this.disk.full || Math.abs(this.disk.backlog - before.backlog) > BUSY_BYTES;
  }

  async readExceptions(after: number, symbols: string[]): ReturnType<Upkeep['readExceptions']> {
    return this.stopped ? null : this.upkeep.call('readExceptions', after, symbols);
  }

  /** Stores one sample of each of its own vitals. */
  async recordSelf(): Promise<void> {
    const { recent, levels } = await this.status();
    const advice = adviceOn(recent, levels);
    if (advice) this.warn('advice', advice);
    const report = { service: SELF, instance: hostname(), ...selfReport(this.vitals.turn(), levels) };
    const body = new TextEncoder().encode(JSON.stringify(report));
    await this.take({ kind: 'snapshot', source: SELF, body, include: [], exclude: [] }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      this.warn(error.reason, error.message);
    });
  }

  async status(): Promise<RecorderStatus> {
    if (!this.stopped) this.heard = await this.intake.call('status');
    const [levels, recent] = [this.levels(), this.vitals.recent()];
    const warnings = [
      this.disk.full && 'The disk is full, so telemetry is being refused.',
      levels.series >= this.options.settings.limits.series &&
        'The limit on series is reached, so new ones are refused.',
      adviceOn(recent, levels),
      ...[...this.troubles].map(([source, trouble]) => `${source}: ${trouble}`),
    ].filter((warning) => typeof warning === 'string');
    return {
      ...this.heard,
      ...this.senders.coverage(),
      levels,
      recent,
      warnings,
      oldest: this.disk.oldest,
      lastRefusal: this.vitals.lastRefusal,
    };
  }

  noteTrouble(source: string, trouble: string): void {
    this.troubles.set(source, trouble);
    this.warn(source, `${source}: ${trouble}`);
  }

  /** Logs it, unless it logged one of the same topic a short while ago. */
  warn(topic: string, message: string): void {
    if (performance.now() < (this.quietUntil.get(topic) ?? 0)) return;
    this.quietUntil.set(topic, performance.now() + REPEAT_WARNING_MS);
    this.options.log.warn(message);
  }

  /** Finishes the writes under way. Compaction is safe to end at any moment. */
  async stop(): Promise<void> {
    this.stopped = true;
    process.off('SIGXFSZ', ignore);
    await this.intake.call('seal').finally(() => Promise.all([this.intake.stop(), this.upkeep.stop()]));
  }

  private levels(): Levels {
    return {
      open_connections: this.sockets.size,
      queue_bytes: this.queuedBytes,
      backlog_bytes: this.disk.backlog,
      recording_bytes: this.disk.bytes,
      series: this.heard.series,
      memory_bytes: process.memoryUsage.rss(),
    };
  }
}
