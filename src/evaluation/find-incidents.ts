/** Looks for incident folders under the folders that a person named. */

import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';

const MAX_DEPTH = 6;

/** The incident folders at or under the given ones, each once however many ways lead to it. */
export async function findIncidents(roots: string[]): Promise<string[]> {
  const seen = new Set<string>();
  const found: string[] = [];
  const visit = async (dir: string, depth: number): Promise<void> => {
    if (!(await stat(dir).catch(() => null))?.isDirectory()) {
      if (depth === 0) throw new InputError(`${dir} is not a folder.`);
      return;
    }
    const real = await realpath(dir);
    if (seen.has(real)) return;
    seen.add(real);
    const names = (await readdir(dir)).sort();
    if (names.includes('incident.json')) found.push(dir);
    else if (depth < MAX_DEPTH)
      for (const name of names)
        if (!name.startsWith('.') && name !== 'node_modules') await visit(join(dir, name), depth + 1);
  };
  for (const root of roots) await visit(root, 0);
  return found;
}
