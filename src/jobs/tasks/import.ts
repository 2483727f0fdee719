/** Makes an incident from files that were shared in Slack, with the flags of `faultline import`. */
import { loadConfig } from '../../common/config.js';
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { importOptions } from '../../ingest/flags.js';
import { importFiles } from '../../ingest/import.js';
import { type Destination, receiptLines } from '../../ingest/receipt-lines.js';
import { importSettings } from '../../ingest/settings.js';
import { parseFlags } from '../../ingest/typed-flags.js';
import type { TaskContext } from '../task.js';

export interface ImportInput extends Destination {
  /** The folder that holds the downloads. */
  uploads: string;
  /** Each download's path, with the name that it had in Slack. */
  files: Record<string, string>;
  /** The flags, as a shell would have split them. */
  words: string[];
  /** The uploader's. */
  zone?: string;
}

export async function run({ dir, files, words, zone }: ImportInput, { id }: TaskContext): Promise<string[]> {
  try {
    const settings = loadConfig().section('import', importSettings);
    const options = await importOptions(parseFlags(words), { ...settings, tz: zone ?? settings.tz });
    const nameOf = (path: string): string => files[path];
    return await receiptLines(dir, id, (beforeCommit) =>
      importFiles(Object.keys(files), dir, { ...options, nameOf, beforeCommit }),
    );
  } catch (error) {
    throw error instanceof InputError ? new InputError(redact(error.message)) : error;
  }
}
