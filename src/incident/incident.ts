/** Opens an incident folder. */
import { basename, join, resolve } from 'node:path';
import { formatPeriod } from '../common/format.js';
import { TABLE_NAMES } from '../engine/tables.js';
import { type Manifest, readManifest } from './manifest.js';
import { openTable, type TablePart } from './table-reader.js';

/** An incident folder whose manifest and table footers have been checked. It holds no rows, and not the answer. */
export interface Incident {
  dir: string;
  manifest: Manifest;
  parts: TablePart[];
  baselineParts: TablePart[];
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const EXACT_PERIOD = /(\d{4}-\d\d-\d\dT[\d:.]+Z) to (\d{4}-\d\d-\d\dT[\d:.]+Z)/;

function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

async function openTables(dir: string): Promise<TablePart[]> {
  const parts: TablePart[][] = [];
  for (const table of TABLE_NAMES) parts.push(await openTable(dir, table));
  return parts.flat();
}

export async function openIncident(dir: string): Promise<Incident> {
  const manifest = await readManifest(dir);
  return { dir, manifest, parts: await openTables(dir), baselineParts: await openTables(join(dir, 'baseline')) };
}

/** What a chart calls it: the name that commands take, and its title unless the name says the same. */
export function captionOf({ dir, manifest }: Pick<Incident, 'dir' | 'manifest'>): string {
  const name = basename(resolve(dir));
  const title = withShortPeriod(manifest.title);
  // A copy that is made for one question has no name that a command would take.
  if (UUID.test(name)) return title;
  return lettersOf(name).startsWith(lettersOf(title)) ? name : `${name}: ${title}`;
}

/** A stored title may give a capture's window to the millisecond, which is more than a heading has room for. */
function withShortPeriod(title: string): string {
  return title.replace(EXACT_PERIOD, (period, from: string, to: string) => {
    const times = [Date.parse(from), Date.parse(to)] as const;
    return times.some(Number.isNaN) ? period : formatPeriod(...times);
  });
}
