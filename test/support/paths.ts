import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A path under `../shared`, or null, with a line saying what is skipped, where that folder is absent. */
export function shared(path: string): string | null {
  const found = join(ROOT, '..', 'shared', path);
  if (existsSync(found)) return found;
  console.warn(`Skipping the tests that need ../shared/${path}: it is not here.`);
  return null;
}

const scratchFolders: string[] = [];
afterAll(() => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true });
});

/** An empty folder that is removed when the test file ends. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-test-'));
  scratchFolders.push(folder);
  return folder;
}
