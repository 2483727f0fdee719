/** Parses `key=value` log lines. */
import { ownCopy } from '../../common/own-copy.js';
import { type Json, parseJson } from '../json.js';

const KEY = /[\w.@/-]+=/y;
const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
/** Longer lines are read as plain text, which keeps the pattern's work bounded. */
const MAX_LINE_CHARS = 1 << 20;
const MAX_REMEMBERED_KEYS = 100;

/** The keys of the last line, which the next mostly shares. V8 is slow to use a string that it has not seen as a key. */
const lastKeys: string[] = [];

function keyAt(line: string, at: number, place: number): string | undefined {
  const last = lastKeys[place];
  if (last !== undefined && line.charCodeAt(at + last.length) === 61 && line.slice(at, at + last.length) === last)
    return last;
  KEY.lastIndex = at;
  if (!KEY.test(line)) return undefined;
  const key = ownCopy(line.slice(at, KEY.lastIndex - 1));
  if (place < MAX_REMEMBERED_KEYS) lastKeys[place] = key;
  return key;
}

/** The pairs of a line that has at least a time, a level or a message among them. */
export function parseLogfmt(line: string): Json | undefined {
  if (line.length > MAX_LINE_CHARS || !line.includes('=')) return undefined;
  const record: Json = {};
  const hasEscapes = line.includes('\\');
  for (let at = 0, place = 0; at < line.length; at++) {
    if (place > 0 && line.charCodeAt(at) <= 32) continue;
    const key = keyAt(line, at, place++);
    if (key === undefined) return withProse(record, line.slice(at));
    const from = at + key.length + 1;
    at = line.charCodeAt(from) === 34 ? closingQuote(line, from, hasEscapes) : -1;
    if (at >= 0) {
      const text = line.slice(from + 1, at);
      record[key] = hasEscapes && text.includes('\\') ? (parseJson(`"${text}"`) ?? text) : text;
    } else {
      at = line.indexOf(' ', from);
      if (at < 0) at = line.length;
      record[key] = line.slice(from, at);
    }
  }
  const telling = record.time ?? record.ts ?? record.timestamp ?? record.level ?? record.msg ?? record.message;
  return telling === undefined ? undefined : record;
}

/** Words may follow the pairs, as a message that nobody quoted. Then it takes a time to show that the line is logfmt. */
function withProse(record: Json, prose: string): Json | undefined {
  if ((record.time ?? record.ts ?? record.timestamp) === undefined || record.level === undefined) return undefined;
  const key = 'message' in record ? 'message' : 'msg';
  record[key] = key in record ? `${record[key]} ${prose}` : prose;
  return record;
}

function closingQuote(line: string, opening: number, hasEscapes: boolean): number {
  if (!hasEscapes) return line.indexOf('"', opening + 1);
  QUOTED.lastIndex = opening;
  return QUOTED.test(line) ? QUOTED.lastIndex - 1 : -1;
}
