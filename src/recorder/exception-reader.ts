/** Follows the recording for `/faultline exceptions`. */

import { isSettingChange } from '../engine/setting-changes.js';
import type { Batch } from '../engine/tables.js';
import { tallyLogs, tallySpans } from '../exceptions/read/batches.js';
import { redactedTables } from '../exceptions/read/read.js';
import { Versions } from '../exceptions/read/versions.js';
import { loadSymbols } from '../exceptions/symbols/symbols.js';
import type { ExceptionTables } from '../exceptions/tables.js';
import { type Resolver, Tally } from '../exceptions/tally.js';
import { batchOf, readRecording, type Selection } from './storage/reader.js';

/** One call's tables are recorded in one transaction, and this keeps that short. */
const MAX_ROWS = 500_000;
const SYMBOLS_MS = 60_000;
const SELECTION: Selection = {
  tables: ['deployments', 'logs', 'spans'],
  columns: ['instance', 'version', 'level', 'message', 'attributes'],
};

/** Counts the recording's exceptions, a stretch at a time. It starts wherever the store says that it had got to. */
export class ExceptionReader {
  private readonly lineKinds = new Set<number>();
  private versions: Versions | undefined;
  private symbols: { at: number; resolve: Resolver } | undefined;

  constructor(private readonly dir: string) {}

  /** Null if nothing has arrived since `after`. The tables are null if what arrived has no bearing on them. */
  async read(after: number, symbols: string[]): Promise<{ position: number; tables: ExceptionTables | null } | null> {
    const versions = await this.versionsUpTo(after);
    const tally = new Tally(await this.resolver(symbols), this.lineKinds);
    let [position, rows] = [after, 0];
    for await (const { lastArrival, blocks } of readRecording(this.dir, { ...SELECTION, after })) {
      for (const [table, block] of blocks) {
        if (table === 'logs') tallyLogs(tally, batchOf<'logs'>(block), versions);
        else if (table === 'spans') tallySpans(tally, batchOf<'spans'>(block), versions);
        else noteDeployments(batchOf<'deployments'>(block), versions);
        rows += block.length;
      }
      position = lastArrival;
      if (rows >= MAX_ROWS) break;
    }
    tally.endOfInput();
    return position === after ? null : { position, tables: rows > 0 ? redactedTables(tally) : null };
  }

  private async versionsUpTo(after: number): Promise<Versions> {
    if (this.versions) return this.versions;
    const versions = new Versions();
    for await (const { blocks } of after > 0 ? readRecording(this.dir, { tables: ['deployments'] }) : [])
      for (const [, block] of blocks) noteDeployments(batchOf<'deployments'>(block), versions);
    this.versions = versions;
    return versions;
  }

  /** Each release adds its source maps, so the folders are looked at again now and then. */
  private async resolver(symbols: string[]): Promise<Resolver | undefined> {
    if (symbols.length > 0 && Date.now() - (this.symbols?.at ?? 0) > SYMBOLS_MS)
      this.symbols = { at: Date.now(), resolve: await loadSymbols(symbols, console.warn) };
    return this.symbols?.resolve;
  }
}

function noteDeployments({ service, instance, time, version }: Batch<'deployments'>, versions: Versions): void {
  for (const [row, name] of service.entries())
    if (!isSettingChange(version[row])) versions.deployed(name, instance?.[row] ?? null, time[row], version[row]);
}
