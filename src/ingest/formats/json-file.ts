/** Splits a file into JSON documents, whether it holds one, several in a row, or one on each line. */
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../feed.js';
import { FIELD_NAMES, FieldPicker } from '../fields.js';
import { isObject, parseJson } from '../json.js';
import { checkDocumentSize, forEachLine, MAX_DOCUMENT_CHARS, takeHead } from '../text.js';
import { type DocumentDecoder, formatOf } from './documents.js';
import { kindOfRecord } from './record-kind.js';

const timePicker = new FieldPicker({ time: FIELD_NAMES.time });

/** A log line may start with a bracket too, but not with what JSON has after one. */
export function startsAsJson(head: string): boolean {
  return /^\s*(?:\{\s*["}]|\[\s*(?:[{\]"]|\[\s*[{[\]])|null\s*$)/.test(head);
}

/** Reads one document, several in a row, or JSON Lines. Only the last can be larger than memory. */
export async function decodeJsonText(
  text: AsyncGenerator<string>,
  feed: Feed,
  documents: DocumentDecoder,
): Promise<void> {
  let held = (await takeHead(text, 2, MAX_DOCUMENT_CHARS)).trimStart();
  checkDocumentSize(held.length);
  const [first, second = ''] = held.split('\n', 2);
  const opening = parseJson(first);
  if (opening !== undefined) {
    documents.add(opening);
    return forEachLine(text, lineDecoder(opening, feed, documents), held.slice(first.length));
  }
  // No document goes on with a whole object after a line like this, so it is a damaged one of many.
  const next = first[0] === '{' && !/[[{,:]$/.test(first.trimEnd().slice(-1)) ? parseJson(second) : undefined;
  if (isObject(next)) return forEachLine(text, lineDecoder(next, feed, documents), held);
  for await (const chunk of text) {
    held += chunk;
    checkDocumentSize(held.length);
  }
  for (const document of documentsIn(held, feed)) documents.add(document);
}

function lineDecoder(example: unknown, feed: Feed, documents: DocumentDecoder): (line: string) => void {
  const isLog =
    isObject(example) &&
    !formatOf(example) &&
    kindOfRecord(example, feed.stem) === 'log' &&
    timePicker.pick(example).time !== undefined;
  // Among log lines, one that is not JSON is the application's too: a crash, most often.
  if (isLog) return (line) => documents.logs.line(line);
  return (line) => {
    const document = parseJson(line);
    if (document !== undefined) documents.add(document);
    else if (line.trim() !== '') feed.skip('line that is not valid JSON');
  };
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
