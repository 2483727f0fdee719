/** Gets one stored write into Jira, in a way that is safe to repeat. */
import { InputError } from '../../common/input-error.js';
import type { Database } from '../../store/database.js';
import { noteTry, type TriedWrite } from '../store/tickets.js';
import type { Jira } from './jira.js';

/** Jira's search lags behind its writes, so a retry waits until an issue that was made would be found. */
export const RETRY_MS = 120_000;

/** It has neither while it is too soon for another try. */
export interface WriteResult {
  issue?: string;
  trouble?: string;
}

/**
 * Jira has no idempotency key. So an issue carries a label for each fingerprint and is made only if none is found,
 * which also holds after the store is lost, and a comment ends in a mark that a retry looks for.
 */
async function deliver(jira: Jira, { summary, issue, key, body, labels, attempts }: TriedWrite): Promise<string> {
  const existing = issue === null ? (await jira.withLabels(labels)).at(0) : { key: issue, labels: [] };
  if (!existing) return jira.create(summary, body, ['faultline', ...labels]);
  const missing = labels.filter((label) => !(existing.labels as string[]).includes(label));
  if (issue === null && missing.length === 0) return existing.key;
  const mark = `(faultline ${key})`;
  const isThere = attempts > 1 && (await jira.latestComments(existing.key)).some((comment) => comment.includes(mark));
  if (!isThere) await jira.comment(existing.key, `${body}\n\n${mark}`);
  if (missing.length > 0) await jira.addLabels(existing.key, missing);
  return existing.key;
}

export async function sendWrite(db: Database, jira: Jira, id: number, now: number): Promise<WriteResult> {
  const write = await noteTry(db, id, now, RETRY_MS);
  try {
    return { issue: write && (await deliver(jira, write)) };
  } catch (error) {
    if (error instanceof InputError) return { trouble: error.message };
    throw error;
  }
}
