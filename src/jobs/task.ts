/** What a task is to the worker that runs it, and what travels through the queue. */
import { InputError } from '../common/input-error.js';
import type { Attachment, Picture, Place } from '../store/message.js';

/**
 * Each `tasks/NAME.ts` exports `run`, of this type. It runs in a child process, perhaps on another machine and perhaps
 * more than once, with no store and no Slack. Input and output are JSON. An `InputError` is shown to the person who
 * asked; any other error is tried again.
 */
export type TaskRun<Input, Output> = (input: Input, context: TaskContext) => Promise<Output>;

export interface TaskContext {
  /** The same on every try. */
  id: string;
  dataDir: string;
  /** Keeps a file on the shared volume, for a message to carry. */
  attach(name: string, content: Uint8Array | string, title?: string): Promise<Attachment>;
  attachChart(name: string, chart: { png: Uint8Array; title: string; altText: string }): Promise<Picture>;
}

/** Replays have child processes of their own, so that a long import or query never holds one up. */
export const LANES = ['replay', 'general'] as const;
export type Lane = (typeof LANES)[number];

/** The input, and the outcome too, go as JSON text: BullMQ keeps them in PostgreSQL's `jsonb`, which refuses a NUL. */
export interface JobData {
  dataDir: string;
  place: Place;
  input: string;
}

export type Outcome = { output: unknown } | { refused: string; diskFull?: true };

/** What a job returns. It throws only where another try may help, which BullMQ then makes. */
export async function outcomeOf(work: () => Promise<unknown>): Promise<string> {
  const refusal = (error: NodeJS.ErrnoException): Outcome => {
    if (error instanceof InputError) return { refused: error.message };
    if (error.code !== 'ENOSPC' && error.code !== 'EDQUOT') throw error;
    return { refused: "The disk that holds faultline's data is full. Try again when it has room.", diskFull: true };
  };
  return JSON.stringify(await work().then((output) => ({ output: output ?? null }), refusal));
}
