/** Tells a file's format from its first bytes and lines, since exports are often misnamed, and runs that decoder. */
import type { Feed } from './feed.js';
import type { InputFile } from './files.js';
import { isDerivedTable } from './formats/benchmarks.js';
import { decodeCsv, findCsvLayout, isBareRow } from './formats/csv.js';
import { DocumentDecoder } from './formats/documents.js';
import { decodeJsonText, startsAsJson } from './formats/json-file.js';
import { decodeOtlp } from './formats/otlp.js';
import { isPrometheusText, prometheusTextReader } from './formats/prometheus-text.js';
import type { Snapshots } from './formats/snapshots.js';
import { isW3cLog, w3cLogReader } from './formats/w3c-log.js';
import { readHeader, timeWithin } from './logs/headers.js';
import { decodeText, forEachLine, takeHead, textOfHead } from './text.js';
import { TimeReader } from './time.js';
import { TIME_PATTERN } from './time-spellings.js';

/** Enough for a title, a header and some rows of a table, even one with a hundred thousand columns. */
const HEAD_LINES = 40;
const MAX_HEAD_CHARS = 16 * 1024 * 1024;
const START_BYTES = 4096;
const OTHER_PACKINGS = /^(?:28b52ffd|fd377a58|425a683.|377abcaf|52617221|04224d18)/;
const TIMES = new RegExp(`^.{0,12}?(${TIME_PATTERN})`, 'gm');
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what text does not have
const CONTROL_CHARACTERS = /[\u0000-\u0008\u000e-\u001a]/g;

/** Recognises a file's format by its content, and reads all of it into the feed. */
export async function decodeFile(file: InputFile, feed: Feed, snapshots: Snapshots): Promise<void> {
  const documents = new DocumentDecoder(feed, snapshots);
  const start = textOfHead(file.head.subarray(0, START_BYTES));
  if (file.head.toString('latin1', 0, 4) === 'PAR1') {
    const { decodeParquet } = await import('./formats/parquet.js');
    await file.onDisk((path) => decodeParquet(path, feed, documents.logs));
  } else if (OTHER_PACKINGS.test(file.head.toString('hex', 0, 4))) {
    feed.skip('packed with something other than gzip, zip or tar. Unpack it first');
  } else if (looksBinary(file.head, start)) await decodeBinary(file, feed);
  else if (start.trim() === '' && file.head.length <= START_BYTES) feed.skip('empty file');
  else if (isDerivedTable(feed.stem)) feed.skip('file of counts that were derived from the logs or traces');
  else
    await (startsAsJson(start) ? decodeJsonText : decodeTextFile)(
      paced(decodeText(file.chunks), feed),
      feed,
      documents,
    );
  documents.end();
}

function isFramed(bytes: Buffer): boolean {
  return bytes[0] < 0x0a && bytes[4] === 0x0a;
}

/** A log with a little noise in it is still text. Protobuf has control characters from its first few bytes on. */
function looksBinary(bytes: Buffer, start: string): boolean {
  const controls = start.match(CONTROL_CHARACTERS)?.length ?? 0;
  return isFramed(bytes) || (bytes[0] === 0x0a && controls > 0) || controls * 20 > start.length;
}

async function decodeBinary(file: InputFile, feed: Feed): Promise<void> {
  const unknown = 'binary file in no format that faultline knows';
  if (file.head[0] !== 0x0a && !isFramed(file.head)) return feed.skip(unknown);
  const { otlpMessages, parseOtlpProtobuf, signalOf } = await import('./formats/otlp-protobuf.js');
  for await (const message of otlpMessages(file.chunks)) {
    const signal = signalOf(message);
    if (signal) decodeOtlp(parseOtlpProtobuf(message, signal), feed);
    else feed.skip(unknown);
    await feed.sink.flush();
  }
}

async function decodeTextFile(text: AsyncGenerator<string>, feed: Feed, documents: DocumentDecoder): Promise<void> {
  const head = await takeHead(text, HEAD_LINES, MAX_HEAD_CHARS);
  if (/^\s*```/.test(head)) return feed.skip('text in a code fence. Remove the lines that start with ```');
  if (/^\/\/.*\n\s*(?:[{[]\s*\n|\{")/.test(head)) return feed.skip('JSON below a comment. Remove that line');
  const lines = head.split('\n', HEAD_LINES).filter((line) => line.trim() !== '');
  if (isPrometheusText(lines)) return forEachLine(text, prometheusTextReader(feed), head);
  if (isW3cLog(head)) return forEachLine(text, w3cLogReader({ feed, logs: documents.logs }), head);
  const layout = findCsvLayout(head);
  if (layout) return decodeCsv(head, text, layout, feed, documents.logs);
  if (lines.slice(0, 5).every(isBareRow)) return feed.skip('a table with no header. Add a row that names its columns');
  if (/^[ \t]*\d\d?[-/]\d\d?[-/]|^\[\d\d?[-/]/m.test(head))
    feed.times.study(Array.from(head.matchAll(TIMES), (match) => match[1]));
  documents.logs.hasTimesWithin = hasTimesWithin(lines);
  if (documents.logs.hasTimesWithin) feed.times.study(lines.flatMap((line) => timeWithin(line) ?? []));
  return forEachLine(text, (line) => documents.logs.line(line), head);
}

/** Whether no line starts with a header, and yet most have a time. Indented ones are parts of stack traces. */
function hasTimesWithin(lines: readonly string[]): boolean {
  const times = new TimeReader({ zone: 'UTC', dateOrder: 'dmy' });
  if (lines.some((line) => readHeader(line, times))) return false;
  const starts = lines.filter((line) => /^\S/.test(line));
  return starts.filter(timeWithin).length * 2 >= starts.length;
}

async function* paced(text: AsyncIterable<string>, feed: Feed): AsyncGenerator<string> {
  for await (const chunk of text) {
    if (chunk.includes('\uFFFD')) feed.sink.note('It has \uFFFD in it, which stands for bytes that are not UTF-8.');
    yield chunk;
    await feed.sink.flush();
  }
}
