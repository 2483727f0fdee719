/** Keeps the receipt of a queued import or capture with its incident, so that the job is safe to run twice. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { redact } from '../common/redact.js';
import { readJsonObject } from '../incident/manifest.js';
import type { ImportOptions } from './import.js';
import { describeReceipt, type Receipt } from './receipt.js';

/** Where a new incident goes. */
export interface Destination {
  name: string;
  dir: string;
}

/**
 * Makes an incident and gives its receipt as lines. The receipt is committed with the folder, so a job that runs a
 * second time after a crash answers from that and does not trip over its own incident.
 */
export async function receiptLines(
  dir: string,
  job: string,
  make: (beforeCommit: NonNullable<ImportOptions['beforeCommit']>) => Promise<Receipt>,
): Promise<string[]> {
  const kept = await readJsonObject(join(dir, 'receipt.json'));
  if (kept?.job === job) return kept.lines as string[];
  const linesOf = (receipt: Receipt): string[] => describeReceipt(receipt).map(redact);
  const keep = (draft: string, receipt: Receipt): Promise<void> =>
    writeFile(join(draft, 'receipt.json'), JSON.stringify({ format: 1, job, lines: linesOf(receipt) }), {
      flush: true,
    });
  return linesOf(await make(keep));
}
