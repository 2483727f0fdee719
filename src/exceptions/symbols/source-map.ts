import { AnyMap, originalPositionFor, type TraceMap } from '@jridgewell/trace-mapping';
import type { Frame } from '../trace.js';

/** Minifiers give out the shortest names first, and only a huge bundle needs three letters. */
const MINIFIED = /^[\w$]{1,3}$/;

export function readSourceMap(text: string): TraceMap {
  return AnyMap(text);
}

/**
 * Each frame as its source has it, or null where there is no map. A map says what is named at a position, not which
 * function the position is in, so a minified function's name is taken from the place that calls it.
 */
export function unminify(frames: Frame[], mapOf: (url: string) => TraceMap | undefined): (string | null)[] {
  const originals = frames.map(({ file, line, column }) => {
    const map = mapOf(file);
    return map && line && column ? originalPositionFor(map, { line, column: column - 1 }) : undefined;
  });
  return frames.map(({ name, text }, index) => {
    const original = originals[index];
    if (!original?.source) return null;
    const own = name.slice(name.lastIndexOf('.') + 1).replace(/^(async|new) /, '');
    const real = MINIFIED.test(own) ? (originals[index + 1]?.name ?? '') : own;
    const place = `${original.source}:${original.line}:${original.column + 1}`;
    const indent = /^\s*(?=at )/.exec(text)?.[0];
    if (indent === undefined) return `${real}@${place}`;
    return real === '' ? `${indent}at ${place}` : `${indent}at ${real} (${place})`;
  });
}
