/** Reading `attributes`. Text that is not JSON has nothing at any path, so one bad row does not stop a query. */
import { InputError } from '../../input-error.js';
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

function find(json: string, path: string): unknown {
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
const asText = extractor((found) => (found == null ? null : typeof found === 'string' ? found : JSON.stringify(found)));

export const JSON_FUNCTIONS: Library = {
  '->': asJson,
  json_extract: asJson,
  '->>': asText,
  json_extract_string: asText,
  json_exists: [byRow('text text -> boolean', (json: string, path: string) => find(json, path) !== undefined)],
  json_valid: [byRow('text -> boolean', (json: string) => find(json, '$') !== undefined)],
};
