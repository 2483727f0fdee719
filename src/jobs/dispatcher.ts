import { randomUUID } from 'node:crypto';
import type { KeepJobs, Queue } from 'bullmq';
import type { Logger } from 'pino';
import { InputError } from '../common/input-error.js';
import { type Repeating, repeat } from '../common/repeat.js';
import { type Database, isDiskFull } from '../store/database.js';
import { insertTask, type TaskRow, takeTask, tasksDueBy } from '../store/tasks.js';
import type { Queues } from './queues.js';
import { type JobData, LANES, type Outcome } from './task.js';

const SWEEP = { busyMs: 3000, restMs: 10_000 };
const DISK_RETRY_MS = 2000;
/** With more, a busy store would keep people's requests and the outbox waiting behind every finished step. */
const COMMITS_AT_ONCE = 4;
const COMMIT_TRIES = 3;
const RETRIES = { attempts: 4, backoff: { type: 'exponential', delay: 500 } };
/**
 * A result that is gone before a bot sees it is worked out again. Steps are many and cheap to repeat, and keeping a
 * count of them costs the PostgreSQL backend a scan for each.
 */
const KEEP: Record<string, KeepJobs> = { replay: { age: 30 }, general: { age: 3600, count: 200 } };

export const OUR_FAULT = 'Something went wrong on our side. The log of faultline has the details.';

/** Runs in the transaction that removes the task's row, so it takes effect once. */
export type Commit = (task: TaskRow, outcome: Outcome) => Promise<void>;

/**
 * Gets tasks run. A task is a row first and a job second: the row is written with the change that called for it, and
 * removed with the changes that its result makes. A sweep compares overdue rows with the queue, so a job that was
 * never added, a Redis that lost its data and a result that nobody heard all heal the same way.
 *
 * Retries, delays and telling one job from a second copy of it are BullMQ's. A job's priority is its channel's turn
 * (see `store/turns.ts`), and the sweep moves up those that have waited.
 */
export class Dispatcher {
  private readonly lanes = new Map<string, Queue>();
  /** The tasks whose results wait to be committed, or are being. */
  private readonly settling = new Set<string>();
  private readonly committers: Promise<void>[] = Array(COMMITS_AT_ONCE).fill(Promise.resolve());
  private readonly failedCommits = new Map<string, number>();
  private sweeper: Repeating | undefined;
  private stopped = false;

  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly dataDir: string,
    private readonly log: Logger,
    lanes: readonly string[] = LANES,
  ) {
    for (const lane of lanes) this.lanes.set(lane, queues.queue(lane));
  }

  /** Call this before starting the workers. */
  async start(commit: Commit): Promise<void> {
    for (const [lane, queue] of this.lanes) {
      // Jobs in an embedded queue were held by a process that is dead. Adding them anew beats waiting out their locks.
      if (this.queues.name === 'PGlite') await queue.obliterate({ force: true });
      const events = this.queues.events(lane);
      events.on('completed', ({ jobId, returnvalue }) => this.settle(jobId, JSON.parse(returnvalue), commit));
      await events.waitUntilReady();
    }
    await this.sweep(Number.MAX_SAFE_INTEGER, commit);
    this.sweeper = repeat('check on tasks', SWEEP, this.log, () => this.sweep(Date.now() - SWEEP.busyMs, commit));
  }

  /** Joins the current transaction, if there is one. */
  async add(task: Omit<TaskRow, 'id'>): Promise<void> {
    const row = { ...task, id: randomUUID() };
    const turn = await insertTask(this.db, row, Date.now());
    // Not awaited: with Redis down this waits for ever, and the sweep makes up for a failure.
    this.db.afterCommit(() =>
      this.enqueue(row, turn).catch((err) => this.log.warn({ err }, 'Could not queue a task yet')),
    );
  }

  private async enqueue({ id, name, lane, place, input, due }: TaskRow, priority: number): Promise<void> {
    if (this.stopped) return;
    const data: JobData = { dataDir: this.dataDir, place, input: JSON.stringify(input ?? null) };
    const delay = Math.max(0, Math.round(due - Date.now()));
    await this.lanes.get(lane)?.add(name, data, {
      ...RETRIES,
      removeOnComplete: KEEP[lane] ?? KEEP.general,
      removeOnFail: KEEP.general,
      jobId: id,
      delay,
      priority,
    });
  }

  private async sweep(dueBy: number, commit: Commit): Promise<boolean> {
    const overdue = await tasksDueBy(this.db, dueBy);
    for (const { turn, ...task } of overdue) {
      if (this.stopped) break;
      if (this.settling.has(task.id)) continue;
      const job = await this.lanes.get(task.lane)?.getJob(task.id);
      if (!job) await this.enqueue(task, turn);
      else if (job.returnvalue) this.settle(task.id, JSON.parse(job.returnvalue), commit);
      else if (job.finishedOn && (await job.isFailed())) {
        this.log.error({ task: task.name, reason: job.failedReason, stack: job.stacktrace?.at(-1) }, 'A task failed');
        this.settle(task.id, { refused: OUR_FAULT }, commit);
      } else if (!job.processedOn && job.priority > turn) await job.changePriority({ priority: turn });
    }
    return overdue.length > 0;
  }

  private settle(id: string, outcome: Outcome, commit: Commit): void {
    if (this.settling.has(id)) return;
    this.settling.add(id);
    const turn = async (before: Promise<void> | undefined): Promise<void> => {
      await before;
      if (!this.stopped)
        await this.commitOnce(id, outcome, commit).catch((err) => this.log.error({ err }, 'Could not commit'));
      this.settling.delete(id);
    };
    this.committers.push(turn(this.committers.shift()));
  }

  private async commitOnce(id: string, outcome: Outcome, commit: Commit): Promise<void> {
    const attempt = (result: Outcome): Promise<void> =>
      this.db.transaction(async () => {
        const task = await takeTask(this.db, id);
        if (!task) return;
        // A replay can wait for room. Other work, such as an import, may be what filled the disk.
        if ('diskFull' in result && task.lane === 'replay') {
          this.log.warn({ task: task.name }, 'The disk is full, so a replay is waiting');
          return this.add({ ...task, due: Date.now() + DISK_RETRY_MS });
        }
        // Counted only once the store has answered, so that an outage never uses up a task's tries.
        this.failedCommits.set(id, (this.failedCommits.get(id) ?? 0) + 1);
        await commit(task, result);
      });
    try {
      await attempt((this.failedCommits.get(id) ?? 0) < COMMIT_TRIES ? outcome : { refused: OUR_FAULT });
    } catch (error) {
      if (isDiskFull(error)) this.failedCommits.delete(id);
      if (!(error instanceof InputError)) throw error;
      await attempt({ refused: error.message });
    }
    this.failedCommits.delete(id);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.sweeper?.stop();
    await Promise.all(this.committers);
  }
}
