/** Counts incidents' exceptions, for the bot to store. */
import { InputError } from '../../common/input-error.js';
import { tallyIncident } from '../../exceptions/read/batches.js';
import { redactedTables } from '../../exceptions/read/read.js';
import { loadSymbols } from '../../exceptions/symbols/symbols.js';
import type { ExceptionTables } from '../../exceptions/tables.js';
import { Tally } from '../../exceptions/tally.js';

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
