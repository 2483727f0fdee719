/** Which old messages and files the practice channel forgets. */
import { DAY_MS } from '../common/time-units.js';
import { shownFileIds } from './block-kit.js';
import type { Message, StoredFile } from './model.js';

const KEEP_MS = 14 * DAY_MS;
/** Someone who comes back after a month still finds where they left off. */
const THREADS_ALWAYS_KEPT = 20;

/** A thread goes whole, once its last message is old. A file goes when it is old and no message that stays has it. */
export function expired(
  messages: Message[],
  files: StoredFile[],
  now: number,
): { messages: Message[]; fileIds: string[] } {
  const threadOf = ({ ts, thread_ts = ts }: Message): string => thread_ts;
  const latestFirst = messages.toSorted((a, b) => Number(b.ts) - Number(a.ts));
  const kept = new Set<string>();
  for (const message of latestFirst) {
    if (kept.size < THREADS_ALWAYS_KEPT || Number(message.ts) * 1000 > now - KEEP_MS) kept.add(threadOf(message));
  }
  const stays = (message: Message): boolean => kept.has(threadOf(message));
  const used = new Set(
    messages.filter(stays).flatMap(({ fileIds = [], blocks }) => [...fileIds, ...shownFileIds(blocks)]),
  );
  return {
    messages: messages.filter((message) => !stays(message)),
    fileIds: files.filter(({ id, readyAt }) => !used.has(id) && readyAt <= now - KEEP_MS).map(({ id }) => id),
  };
}
