import { existsSync } from 'node:fs';
import { Catalogue, handleOf, type Viewer } from '../../incident/catalogue.js';
import { removeDerived } from '../../store/data-folder.js';
import type { TaskContext } from '../task.js';

export interface DeleteInput {
  viewer: Viewer;
  name: string;
  dir: string;
  /** By a second try, another incident may have taken the folder. */
  handle?: string;
}

/** Removes an imported incident's files. No transaction can undo that, so it is a task, which is safe to repeat. */
export async function run({ viewer, dir, handle }: DeleteInput, { dataDir }: TaskContext): Promise<null> {
  const found = handleOf({ dir, imported: true });
  if (existsSync(dir) && found === (handle ?? found)) await new Catalogue([], dataDir).remove(viewer, found);
  await removeDerived(dataDir, dir);
  return null;
}
