/** Opens an incident folder. */
import { basename, join, resolve } from 'node:path';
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

async function openTables(dir: string): Promise<TablePart[]> {
  const parts: TablePart[][] = [];
  for (const table of TABLE_NAMES) parts.push(await openTable(dir, table));
  return parts.flat();
}

export async function openIncident(dir: string): Promise<Incident> {
  const manifest = await readManifest(dir);
  return { dir, manifest, parts: await openTables(dir), baselineParts: await openTables(join(dir, 'baseline')) };
}

/** What a chart calls it: the name that commands take, and its title. */
export function captionOf({ dir, manifest: { title } }: Incident): string {
  const name = basename(resolve(dir));
  return title === name ? name : `${name}: ${title}`;
}
