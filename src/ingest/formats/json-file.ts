import { InputError } from '../../engine/input-error.js';
import type { Feed } from '../feed.js';
import { FIELD_NAMES, FieldPicker } from '../fields.js';
import { isObject, parseJson } from '../json.js';
import { checkDocumentSize, LineSplitter } from '../text.js';
import type { DocumentDecoder } from './documents.js';
import { kindOfRecord } from './record-kind.js';

const timePicker = new FieldPicker({ time: FIELD_NAMES.time });

/** A log line may start with a bracket too, but not with what JSON has after one. */
export function startsAsJson(head: string): boolean {
  return /^\s*(?:\{\s*["}]|\[\s*(?:[{\]"]|\[\s*[{[\]])|null\s*$)/.test(head);
}

/** Reads one document, several in a row, or JSON Lines. Only the last can be larger than memory. */
export async function decodeJsonText(
  text: AsyncIterable<string>,
  feed: Feed,
  documents: DocumentDecoder,
): Promise<void> {
  let held = '';
  let lines: LineSplitter | undefined;
  let firstLineTried = false;
  for await (const chunk of text) {
    if (lines) {
      lines.push(chunk);
      continue;
    }
    held += chunk;
    checkDocumentSize(held.length);
    if (firstLineTried || !chunk.includes('\n')) continue;
    firstLineTried = true;
    const end = held.indexOf('\n', held.search(/\S/));
    const first = end < 0 ? undefined : parseJson(held.slice(0, end));
    if (first === undefined) continue;
    lines = linesAfter(first, feed, documents);
    lines.push(held.slice(end));
    held = '';
  }
  if (lines) lines.end();
  else for (const document of documentsIn(held, feed)) documents.add(document);
}

function linesAfter(first: unknown, feed: Feed, documents: DocumentDecoder): LineSplitter {
  documents.add(first);
  const isLog =
    isObject(first) && kindOfRecord(first, feed.stem) === 'log' && timePicker.pick(first).time !== undefined;
  // Among log lines, one that is not JSON is the application's too: a crash, most often.
  if (isLog) return new LineSplitter((line) => documents.logs.line(line));
  return new LineSplitter((line) => {
    const document = parseJson(line);
    if (document !== undefined) documents.add(document);
    else if (line.trim() !== '') feed.skip('line that is not valid JSON');
  });
}

function documentsIn(text: string, feed: Feed): unknown[] {
  const whole = parseJson(text);
  if (whole !== undefined) return [whole];
  // Documents that were appended to one file each start in the first column.
  const pieces = /^\s*\[\s*\n\{/.test(text) ? [] : text.split(/\n(?=[{[])|(?<=^\})(?=\{)/m).map(parseJson);
  const sound = pieces.filter((piece) => piece !== undefined);
  if (sound.length < Math.max(2, pieces.length - 1))
    throw new InputError(`its JSON is damaged or cut off${placeOfDamage(text)}`);
  feed.skip('document that is not valid JSON', pieces.length - sound.length);
  return sound;
}

/** The parser's own message quotes the file, which is not redacted yet. */
function placeOfDamage(text: string): string {
  try {
    JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    if (position) return ` at line ${text.slice(0, Number(position)).split('\n').length}`;
  }
  return '';
}
