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
  try {
    return [JSON.parse(text)];
  } catch (error) {
    // Documents that were appended to one file each start in the first column.
    const pieces = text.trimStart().startsWith('[\n{') ? [] : text.split(/\n(?=[{[])|(?<=^\})(?=\{)/m).map(parseJson);
    const sound = pieces.filter((piece) => piece !== undefined);
    if (sound.length > 1 && sound.length >= pieces.length - 1) {
      feed.skip('document that is not valid JSON', pieces.length - sound.length);
      return sound;
    }
    // The parser's own message quotes the file, which is not redacted yet.
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const place = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new InputError(`its JSON is damaged or cut off${place}`);
  }
}
