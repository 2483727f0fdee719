import { existsSync } from 'node:fs';
import { Catalogue, type Viewer } from '../../incident/catalogue.js';
import { removeDerived } from '../../store/data-folder.js';
import type { TaskContext } from '../task.js';

export interface DeleteInput {
  viewer: Viewer;
  name: string;
  dir: string;
}

/** Removes an imported incident's files. No transaction can undo that, so it is a task, which is safe to repeat. */
export async function run({ viewer, name, dir }: DeleteInput, { dataDir }: TaskContext): Promise<null> {
  if (existsSync(dir)) await new Catalogue([], dataDir).remove(viewer, name);
  await removeDerived(dataDir, dir);
  return null;
}
