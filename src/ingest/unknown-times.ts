/**
 * Finds times in JSON whose shape no reader knows. Flattening it, or dating it by `--time`, would store those times
 * as measurements and everything at one moment, so it is refused with the places where they are.
 */
import { formatList } from '../common/format.js';
import { redact } from '../common/redact.js';
import { checkDepth } from './json.js';
import { epochUnit, isDate } from './time.js';

/** From 2010 to 2040. A count of bytes can be as large, so a number also needs a telling name or place. */
const [EARLIEST, LATEST] = [1.26e12, 2.21e12];
const TIME_NAME =
  /(?:^|[._-]|(?<=[a-z]))(?:time|stamp|date|epoch|when)[^.]*$|(?:^|[._-])(?:ts?|x|at|start|end|from|to)$|\[\]$/i;
const LENGTH_NAME = /(?:up|cpu|run|total|busy|idle)_?time|_in_(?:millis|nanos)$/i;
const MAX_PATHS = 20;

export function suggestsTime(name: string): boolean {
  return (TIME_NAME.test(name) || /[a-z]At$/.test(name)) && !LENGTH_NAME.test(name);
}

function isTime(value: unknown, path: string): boolean {
  if (typeof value === 'string' && value.includes(':')) return /\d:\d\d/.test(value.slice(0, 40)) && isDate(value);
  const count = typeof value === 'string' || typeof value === 'number' ? Number(value) : Number.NaN;
  const time = count * epochUnit(count);
  return time > EARLIEST && time < LATEST && suggestsTime(path.slice(-100));
}

/** How many times there are at each path. All of a list's items share one path, which ends in `[]`. */
export function timePaths(document: unknown, isWanted: (name: string) => boolean = () => true): Map<string, number> {
  const paths = new Map<string, number>();
  const note = (path: string, name: string): void => {
    if ((paths.has(path) || paths.size < MAX_PATHS) && isWanted(name)) paths.set(path, (paths.get(path) ?? 0) + 1);
  };
  function search(value: unknown, path: string, name: string, depth: number): void {
    if (typeof value !== 'object' || value === null) return void (isTime(value, path) && note(path, name));
    checkDepth(depth);
    const isList = Array.isArray(value);
    for (const [key, inner] of Object.entries(value)) {
      const dot = depth === 0 ? '' : '.';
      const isKeyedByTime = !isList && isTime(key, '[]');
      const innerPath = isList ? `${path}[]` : `${path}${dot}${isKeyedByTime ? '*' : key}`;
      if (isKeyedByTime) note(innerPath, name + dot + key);
      else search(inner, innerPath, name + dot + key, depth + 1);
    }
  }
  search(document, '', '', 0);
  return paths;
}

export function describePaths(paths: Iterable<string>): string {
  return redact(
    formatList(
      [...paths].map((path) => path.slice(0, 100)),
      5,
    ),
  );
}
