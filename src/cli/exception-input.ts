/** What `faultline exceptions` and `faultline canary` share. */
import type { Command } from 'commander';
import { Tally } from '../engine/exceptions/tally.js';

export interface InputFlags {
  symbols?: string[];
  tz?: string;
  json?: boolean;
}

/** Lets an option be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addInputFlags(command: Command): Command {
  return command
    .option('--symbols <path>', 'a source map, R8 mapping or binary, or a folder of them; may be repeated', collect)
    .option('--tz <zone>', 'the zone of times that name none (default: UTC)')
    .option('--json', 'print JSON');
}

export async function tallyFor({ symbols }: InputFlags): Promise<Tally> {
  if (!symbols) return new Tally();
  const { loadSymbols } = await import('../ingest/symbols/symbols.js');
  return new Tally(await loadSymbols(symbols, (text) => console.error(`faultline: ${text}`)));
}
