/** What `faultline exceptions` and `faultline canary` share. */
import type { Command } from 'commander';
import type { LogFileOptions } from '../exceptions/read/log-file.js';
import type { ExceptionTables } from '../exceptions/tables.js';
import { collect } from '../ingest/flags.js';
import { readSettings } from './commands/import.js';

export interface InputFlags {
  symbols?: string[];
  tz?: string;
  json?: boolean;
}

export function addInputFlags(command: Command): Command {
  return command
    .option('--symbols <path>', 'a source map, R8 mapping or binary, or a folder of them; may be repeated', collect)
    .option('--tz <zone>', 'the zone of times that name none (default: import.tz in the settings, or UTC)')
    .option('--json', 'print JSON');
}

/** Reads each set of paths, with what is known of it, into one set of tables. */
export async function readExceptions(
  { symbols, tz }: InputFlags,
  ...inputs: (LogFileOptions & { paths?: string[] })[]
): Promise<ExceptionTables> {
  const [{ Tally }, { redactedTables, tallyPaths }] = await Promise.all([
    import('../exceptions/tally.js'),
    import('../exceptions/read/read.js'),
  ]);
  const settings = await readSettings();
  const warn = (text: string): void => console.error(`faultline: ${text}`);
  const tally = new Tally(
    symbols && (await (await import('../exceptions/symbols/symbols.js')).loadSymbols(symbols, warn)),
  );
  for (const { paths = [], ...options } of inputs)
    await tallyPaths(tally, paths, { ...options, zone: tz ?? settings.tz, dateOrder: settings.dateOrder });
  return redactedTables(tally);
}
