/**
 * Sorts test files into two groups by what they import, so that nobody has to keep a list. A file is slow if it, or
 * a helper under test/ that it uses, imports a way to start a process, a server or a browser, or imports slow.ts.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const TESTS = fileURLToPath(new URL('..', import.meta.url));
const IMPORT = /^(?:import|export)(?! type )(?:[^;']* from)? '([^']+)';/gm;
const SLOW_IMPORT = /^(node:(child_process|worker_threads|net|http|https|http2)|playwright-core)$|\/slow\.js$/;

function isSlow(file: string, seen = new Set<string>()): boolean {
  if (seen.has(file)) return false;
  seen.add(file);
  return [...readFileSync(file, 'utf8').matchAll(IMPORT)].some(([, name]) => {
    if (SLOW_IMPORT.test(name)) return true;
    const helper = join(dirname(file), name.replace(/\.js$/, '.ts'));
    return name.startsWith('.') && helper.startsWith(TESTS) && isSlow(helper, seen);
  });
}

/** The paths of the slow test files, from the project's root. */
export function slowTests(): string[] {
  return readdirSync(TESTS, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.test.ts') && isSlow(join(TESTS, path)))
    .map((path) => ['test', ...path.split(sep)].join('/'));
}
