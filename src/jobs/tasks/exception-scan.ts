import type { ExceptionTables } from '../../engine/exceptions/tables.js';
import { Tally } from '../../engine/exceptions/tally.js';
import { InputError } from '../../engine/input-error.js';
import { tallyIncident } from '../../ingest/exceptions/batches.js';
import { redactedTables } from '../../ingest/exceptions/read.js';
import { loadSymbols } from '../../ingest/symbols/symbols.js';

export interface ScanInput {
  dirs: string[];
  symbols: string[];
}

/** For each folder, its tables or why it cannot be read. */
export type ScanOutput = (ExceptionTables | string)[];

export async function run({ dirs, symbols }: ScanInput): Promise<ScanOutput> {
  const resolve = symbols.length > 0 ? await loadSymbols(symbols, console.warn) : undefined;
  const output: ScanOutput = [];
  for (const dir of dirs) {
    try {
      const tally = new Tally(resolve);
      await tallyIncident(tally, dir, true);
      output.push(redactedTables(tally));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      output.push(error.message);
    }
  }
  return output;
}
