/** Bytes into text, and text into lines, without holding a whole file. */
import { InputError } from '../common/input-error.js';

/** The most text that is held at once: one line, or one JSON document. */
export const MAX_DOCUMENT_CHARS = 256 * 1024 * 1024;

const MIN_HEAD_CHARS = 128 * 1024;

const ENCODING_BY_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** UTF-8, unless a byte-order mark says otherwise. */
function decoderFor(head: Uint8Array): (bytes: Uint8Array | undefined, isLast?: boolean) => string {
  const decoder = new TextDecoder(ENCODING_BY_MARK[Buffer.from(head.subarray(0, 2)).toString('hex')]);
  // Old Macs and some spreadsheets end lines with a carriage return alone.
  const returnsOnly = !head.includes(10) && head.subarray(0, -2).includes(13);
  return (bytes, isLast) => {
    const text = decoder.decode(bytes, { stream: !isLast });
    return returnsOnly ? text.replace(/\r(?!\n)/g, '\n') : text;
  };
}

export function textOfHead(head: Buffer): string {
  return decoderFor(head)(head);
}

/** Node decodes a whole text several times as fast as a part of one. */
export function textOfWhole(bytes: Buffer): string {
  return decoderFor(bytes)(bytes, true);
}

export async function* decodeText(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<string> {
  let decode: ReturnType<typeof decoderFor> | undefined;
  for await (const chunk of chunks) {
    decode ??= decoderFor(chunk);
    yield decode(chunk);
  }
  if (decode) yield decode(undefined, true);
}

/** Takes the start of a text off it: enough to tell its format by, with `lines` lines unless that is over `mostChars`. */
export async function takeHead(text: AsyncIterator<string>, lines: number, mostChars: number): Promise<string> {
  let head = '';
  for (let ends = 0; head.length < MIN_HEAD_CHARS || (ends < lines && head.length < mostChars); ) {
    const { done, value } = await text.next();
    if (done) break;
    head += value;
    ends += value.split('\n', lines + 1).length - 1;
  }
  return head;
}

export function checkDocumentSize(length: number): void {
  if (length <= MAX_DOCUMENT_CHARS) return;
  throw new InputError('it holds a line or document of over 256 MiB. Split it, or export it as JSON Lines');
}

/** Cuts text into lines, wherever its chunks happen to end. */
export class LineSplitter {
  private partial = '';

  constructor(private readonly onLine: (line: string) => void) {}

  push(chunk: string): void {
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      this.emit(from === 0 ? this.partial + chunk.slice(0, end) : chunk.slice(from, end));
      from = end + 1;
    }
    this.partial = from === 0 ? this.partial + chunk : chunk.slice(from);
    checkDocumentSize(this.partial.length);
  }

  end(): void {
    if (this.partial !== '') this.emit(this.partial);
    this.partial = '';
  }

  private emit(line: string): void {
    this.onLine(line.charCodeAt(line.length - 1) === 13 ? line.slice(0, -1) : line);
  }
}

/** `head` is what has been taken off the text already. */
export async function forEachLine(
  text: AsyncIterable<string>,
  onLine: (line: string) => void,
  head = '',
): Promise<void> {
  const lines = new LineSplitter(onLine);
  lines.push(head);
  for await (const chunk of text) lines.push(chunk);
  lines.end();
}
