/** Makes an incident from files that were shared in Slack, with the flags of `faultline import`. */
import { Command, CommanderError } from 'commander';
import { loadConfig } from '../../common/config.js';
import { InputError } from '../../common/input-error.js';
import { addImportFlags, type ImportFlags, importOptions } from '../../ingest/flags.js';
import { importFiles } from '../../ingest/import.js';
import { type Destination, receiptLines } from '../../ingest/receipt-lines.js';
import { redact } from '../../ingest/redact.js';
import { importSettings } from '../../ingest/settings.js';
import type { TaskContext } from '../task.js';

export interface ImportInput extends Destination {
  /** The folder that holds the downloads. */
  uploads: string;
  /** Each download's path, with the name that it had in Slack. */
  files: Record<string, string>;
  /** What was typed with the files, in words. Those that are not flags mean nothing. */
  words: string[];
  /** The uploader's. */
  zone?: string;
}

function flagsIn(words: string[]): ImportFlags {
  const command = addImportFlags(new Command()).helpOption(false).allowExcessArguments().exitOverride();
  try {
    return command
      .configureOutput({ writeErr() {} })
      .parse(words, { from: 'user' })
      .opts();
  } catch (error) {
    throw error instanceof CommanderError
      ? new InputError(error.message.replace(/^error: /, 'I cannot follow that: '))
      : error;
  }
}

export async function run({ dir, files, words, zone }: ImportInput, { id }: TaskContext): Promise<string[]> {
  try {
    const settings = loadConfig().section('import', importSettings);
    const options = await importOptions(flagsIn(words), { ...settings, tz: zone ?? settings.tz });
    const nameOf = (path: string): string => files[path];
    return await receiptLines(dir, id, (beforeCommit) =>
      importFiles(Object.keys(files), dir, { ...options, nameOf, beforeCommit }),
    );
  } catch (error) {
    throw error instanceof InputError ? new InputError(redact(error.message)) : error;
  }
}
