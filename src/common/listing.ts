/** Reading folders that another process may be changing. */
import { readdir } from 'node:fs/promises';

/** For `catch`, where another process may remove a file while this one uses it. */
export function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** The names in a folder that may not exist. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(unlessGone)) ?? [];
}
