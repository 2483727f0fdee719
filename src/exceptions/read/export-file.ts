/**
 * An export from a log server keeps its services and times in a layout of its own, which only the importer knows. So it
 * is imported into a temporary folder and tallied from there.
 */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../common/input-error.js';
import type { InputFile } from '../../ingest/files.js';
import { kindOfRecord } from '../../ingest/formats/record-kind.js';
import { isObject, parseJson } from '../../ingest/json.js';
import { textOfHead } from '../../ingest/text.js';
import { UNKNOWN } from '../tables.js';
import type { Tally } from '../tally.js';
import type { LogFileOptions } from './log-file.js';

/** A table, or JSON that is not one log event on each line. */
export function looksLikeExport({ name, head }: InputFile): boolean {
  if (/\.(csv|tsv|pb|binpb|parquet)(\.gz)?$/i.test(name) || head.toString('latin1', 0, 4) === 'PAR1') return true;
  const [firstLine] = textOfHead(head).trimStart().split('\n', 1);
  const record = parseJson(firstLine);
  return isObject(record) ? kindOfRecord(record, '') !== 'log' : /^(?:\{\s*(?:"|$)|\[\s*(?:\{|$))/.test(firstLine);
}

/** False, with nothing added, if the importer does not take the whole file. */
export async function tallyExport(tally: Tally, path: string, options: LogFileOptions): Promise<boolean> {
  const [{ importFiles }, { tallyIncident }] = await Promise.all([
    import('../../ingest/import.js'),
    import('./batches.js'),
  ]);
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-'));
  try {
    // A given service outranks one that the importer can guess, so `unknown` is given only if it has to be.
    for (const service of options.service ? [options.service] : [undefined, UNKNOWN]) {
      const dir = join(scratch, service ? 'named' : 'guessed');
      const settings = { service, zone: options.zone ?? 'UTC', dateOrder: options.dateOrder, redact: false };
      const receipt = await importFiles([path], dir, settings).catch((error) => {
        if (!(error instanceof InputError)) throw error;
      });
      if (
        !receipt ||
        receipt.logs + receipt.spans === 0 ||
        receipt.skipped.some(({ reason }) => reason.startsWith('no time'))
      )
        continue;
      await tallyIncident(tally, dir, options.countTraffic ?? false, options.version);
      return true;
    }
    return false;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
