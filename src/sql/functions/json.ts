/** Reading `attributes`. Text that is not JSON has nothing at any path, so one bad row does not stop a query. */
import { InputError } from '../../common/input-error.js';
import { quoted } from '../errors.js';
import { byRow, type Library, type Overload, rememberLast } from './scalar.js';

const STEP = /\."([^"]*)"|\.([^.["]+)|\[(-?\d+)\]/gy;

/** `$.a.b[0]`, `$."http.route"`, the pointer `/a/b`, or else one key as it stands. */
const stepsOf = rememberLast((path): string[] => {
  if (path.startsWith('/')) return path.slice(1).split('/');
  if (!path.startsWith('$')) return [path];
  const steps = [...path.slice(1).matchAll(STEP)];
  if (steps.map(([step]) => step).join('') !== path.slice(1)) {
    throw new InputError(`${quoted(path)} is not a JSON path such as '$.a.b[0]' or '$."http.route"'.`);
  }
  return steps.map(([, inQuotes, bare, index]) => inQuotes ?? bare ?? index);
});

const PLAIN_TEXT = String.raw`"[^"\\\0-\x1f]*"`;
const PLAIN_VALUE = String.raw`(?:${PLAIN_TEXT}|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)`;
const VALUE_HERE = new RegExp(PLAIN_VALUE, 'y');
/** Most attributes are so, with no nesting, escape or space. Checking it takes a fraction of the time of parsing. */
const FLAT_OBJECT = new RegExp(`^\\{${PLAIN_TEXT}:${PLAIN_VALUE}(?:,${PLAIN_TEXT}:${PLAIN_VALUE})*\\}$`);
const LONGEST_FLAT = 10_000;

/** What comes before the path's value in a flat object and nowhere else in one, if the path is a single plain key. */
const labelOf = rememberLast((path): string | null => {
  const [key, ...deeper] = stepsOf(path);
  return deeper.length === 0 && /^[\w.-]+$/.test(key ?? '') ? `"${key}":` : null;
});

function findInFlat(json: string, label: string): unknown {
  const at = json.lastIndexOf(label);
  if (at < 0) return undefined;
  VALUE_HERE.lastIndex = at + label.length;
  VALUE_HERE.test(json);
  const value = json.slice(at + label.length, VALUE_HERE.lastIndex);
  if (value[0] === '"') return value.slice(1, -1);
  return value[0] <= '9' ? Number(value) : JSON.parse(value);
}

function find(json: string, path: string): unknown {
  const label = labelOf(path);
  if (label && json.length <= LONGEST_FLAT && FLAT_OBJECT.test(json)) return findInFlat(json, label);
  const steps = stepsOf(path);
  let found: unknown;
  try {
    found = JSON.parse(json);
  } catch {
    return undefined;
  }
  for (const step of steps) {
    if (Array.isArray(found)) found = /^-?\d+$/.test(step) ? found.at(Number(step)) : undefined;
    else if (typeof found !== 'object' || found === null || !Object.hasOwn(found, step)) return undefined;
    else found = (found as Record<string, unknown>)[step];
  }
  return found;
}

function extractor(show: (found: unknown) => string | null): Overload[] {
  return [byRow('text shown -> text', (json: string, path: string) => show(find(json, path)))];
}

const asJson = extractor((found) => JSON.stringify(found) ?? null);
const asText = extractor((found) => {
  if (found === undefined || found === null) return null;
  return typeof found === 'object' ? JSON.stringify(found) : String(found);
});

export const JSON_FUNCTIONS: Library = {
  '->': asJson,
  json_extract: asJson,
  '->>': asText,
  json_extract_string: asText,
  json_exists: [byRow('text text -> boolean', (json: string, path: string) => find(json, path) !== undefined)],
  json_valid: [byRow('text -> boolean', (json: string) => find(json, '$') !== undefined)],
};
