/** Keeps the exception tables up with the incidents that a channel can see. */
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { TABLE_NAMES } from '../../engine/tables.js';
import { exceptionSettings } from '../../exceptions/settings.js';
import { RECORDING, recordExceptions, sourcePositions } from '../../exceptions/store/record.js';
import type { Scope } from '../../exceptions/store/report.js';
import type { Entry, Viewer } from '../../incident/catalogue.js';
import type { ScanInput, ScanOutput } from '../../jobs/tasks/exception-scan.js';
import { incidentsInUse } from '../../replay/history.js';
import type { Bot, Request, Settled } from '../feature.js';
import { isAllowed } from '../permissions.js';

/** An incident as it is on disk now. */
export interface Stamped {
  name: string;
  dir: string;
  position: number;
}

export interface Scan extends ScanInput {
  /** Those in `dirs` come first. */
  waiting: Stamped[];
  /** Incidents that could not be read. */
  unread: string[];
}

/** One task's result is recorded in one transaction, and this keeps that short. */
const INCIDENTS_PER_TASK = 20;

/** The incidents that a channel can see, but for any that it is playing a game on. */
export async function openIncidents(bot: Bot, viewer: Viewer): Promise<Entry[]> {
  const [{ entries }, isInGame] = [await bot.catalogue.list(viewer), await incidentsInUse(bot.db, viewer, 'inGame')];
  const inGame = await Promise.all(entries.map(({ dir }) => isInGame(dir)));
  return entries.filter((_, at) => !inGame[at]);
}

/** With nothing recorded there is nothing to keep back, and Slack need not be asked. */
export async function mayReadRecordedExceptions(request: Request): Promise<boolean> {
  const { db, workspace } = request.bot;
  return !(await sourcePositions(db, workspace)).has(RECORDING) || isAllowed(request, 'recorder');
}

/** An incident that was cut from the recording would count its exceptions a second time. */
export function scopeOf(bot: Bot, entries: Entry[], withRecording: boolean): Scope {
  const others = entries.filter(({ manifest }) => !(withRecording && manifest.recorded));
  return {
    workspace: bot.workspace,
    sources: [...(withRecording ? [RECORDING] : []), ...others.map(({ dir }) => dir)],
  };
}

/** It changes with any of the incident's files, and with the symbols, which give its frames other names. */
async function stamped({ name, dir }: Entry, symbols: string[]): Promise<Stamped> {
  const paths = ['incident.json', 'baseline', ...TABLE_NAMES.map((table) => `${table}.parquet`)];
  const times = [...paths.map((path) => join(dir, path)), ...symbols].map((path) =>
    stat(path).then(
      ({ mtimeMs }) => Math.round(mtimeMs),
      () => 0,
    ),
  );
  return { name, dir, position: (await Promise.all(times)).reduce((sum, time) => sum + time, 1) };
}

/** The incidents that the tables lack, or have from before a change. */
export async function unscanned(bot: Bot, entries: Entry[]): Promise<Stamped[]> {
  const positions = await sourcePositions(bot.db, bot.workspace);
  const { symbols } = exceptionSettings(bot);
  return (await Promise.all(entries.map((entry) => stamped(entry, symbols)))).filter(
    ({ dir, position }) => positions.get(dir) !== position,
  );
}

export function scanOf(bot: Bot, waiting: Stamped[], unread: string[] = []): Scan {
  const dirs = waiting.slice(0, INCIDENTS_PER_TASK).map(({ dir }) => dir);
  return { dirs, symbols: exceptionSettings(bot).symbols, waiting, unread };
}

/** Records what a scan found, and gives the scan of what is left. */
export async function recordScan({ bot, input, output }: Settled<Scan> & { output: ScanOutput }): Promise<Scan> {
  const unread = [...input.unread];
  for (const [index, tables] of output.entries()) {
    const { name, dir, position } = input.waiting[index];
    // It was deleted while it was being read.
    if (!existsSync(dir)) continue;
    if (typeof tables !== 'string')
      await recordExceptions(bot.db, { workspace: bot.workspace, source: dir, position }, tables);
    else {
      unread.push(name);
      bot.log.warn({ reason: tables }, 'Could not read the exceptions of an incident');
    }
  }
  return scanOf(bot, input.waiting.slice(output.length), unread);
}
