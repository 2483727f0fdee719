/** Expands the paths that a user gave into files, each once and in a stable order. */
import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';

export const MAX_FILES = 100_000;
export const HIDDEN = /(?:^|\/)(?:\.[^./][^/]*|__MACOSX)(?:\/|$)/;

interface ListOptions {
  /** A hidden folder of our own, which is not worth a mention. */
  scratch?: string;
  onSkip?(name: string, reason: string): void;
}

function statOf(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InputError(`${path} ${code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`}.`);
  }
}

/** The files in the paths, in order of name. One that links reach under several names, as `current.log`, comes once. */
export function listFiles(
  paths: readonly string[],
  { scratch, onSkip }: ListOptions,
): { path: string; size: number }[] {
  const files: { path: string; size: number }[] = [];
  const seen = new Set<string>();
  let collator: Intl.Collator | undefined;

  function list(path: string, isNamed: boolean): void {
    const found = statOf(path);
    if (!(isNamed || found.isFile() || found.isDirectory())) return void onSkip?.(path, 'not a regular file');
    // A pipe has no real path.
    const real = found.isFile() || found.isDirectory() ? realpathSync.native(path) : path;
    if (seen.has(real)) return void onSkip?.(path, 'already read, perhaps under another name');
    seen.add(real);
    if (!found.isDirectory()) {
      if (files.push({ path, size: found.size }) <= MAX_FILES) return;
      throw new InputError('There are more than 100,000 files. Import fewer at a time.');
    }
    collator ??= new Intl.Collator('en', { numeric: true });
    for (const name of readdirSync(path).sort(collator.compare)) {
      const inner = join(path, name);
      if (!HIDDEN.test(name)) list(inner, false);
      else if (inner !== scratch) onSkip?.(inner, 'hidden file or folder');
    }
  }

  for (const path of paths) list(path, true);
  return files;
}
