/** Opens an incident folder. */
import { join } from 'node:path';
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
