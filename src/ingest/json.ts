/** Safe access to other people's JSON, in which any field may be absent or of the wrong type. */
import { InputError } from '../common/input-error.js';
import { headTooDeep } from './json-depth.js';

/** Someone else's JSON object. Nothing about its fields is known until it has been checked. */
export type Json = Record<string, unknown>;

const MAX_DEPTH = 64;
/** A format may spend several brackets on each of its levels. */
const MAX_BRACKETS = 8 * MAX_DEPTH;
/** A shorter text is quick to parse, however deep it is. */
const WORTH_MEASURING = 4096;

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is an object, or else an empty one. */
export function objectOf(value: unknown): Json {
  return isObject(value) ? value : {};
}

/** The value if it is a list, or else an empty one. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The items of a list. One that is no object becomes an empty one, so that it is still counted as a bad row. */
export function objectsOf(value: unknown): Json[] {
  const items = listOf(value);
  return items.every(isObject) ? items : items.map(objectOf);
}

/** Text or a number as text. Anything else, and empty text, counts as absent. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value === '' ? undefined : value;
  return typeof value === 'number' || typeof value === 'bigint' ? String(value) : undefined;
}

/** Undefined for what is not JSON. Python writes NaN and Infinity bare, and those are read as null. */
export function parseJson(text: string): unknown {
  return checkNesting(text) ? parseLeniently(text) : undefined;
}

/** Throws for JSON that is nested too deeply. False for a text that turns out on the way not to be JSON. */
export function checkNesting(text: string): boolean {
  const head = text.length > WORTH_MEASURING ? headTooDeep(text, MAX_BRACKETS) : undefined;
  if (head !== undefined && parseLeniently(head) !== undefined) checkDepth(MAX_BRACKETS);
  return head === undefined;
}

function parseLeniently(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const strict = text.replace(
      /(?<=[:,[]\s?|\n {1,99})(?:NaN|-?Infinity)(?=\s{0,99}(?:[\]}]|,\s{0,99}[-"\d[NI]))/g,
      'null',
    );
    return strict === text ? undefined : parseLeniently(strict);
  }
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new InputError(`it is nested more than ${MAX_DEPTH} levels deep`);
}

/** Calls `visit` with each value that is neither an object nor a list, and its dotted path. */
export function forEachLeaf(value: unknown, visit: (path: string, leaf: unknown) => void, path = '', depth = 0): void {
  if (typeof value !== 'object' || value === null) return void visit(path, value);
  checkDepth(depth);
  for (const key in value) forEachLeaf((value as Json)[key], visit, depth === 0 ? key : `${path}.${key}`, depth + 1);
}

/** `{a: {b: 1}}` is `{'a.b': 1}`. */
export function flatten(value: Json): Json {
  const flat: Json = {};
  forEachLeaf(value, (path, leaf) => {
    flat[path] = leaf;
  });
  return flat;
}
