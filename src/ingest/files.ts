/** Streams files out of folders and archives, within limits on what an archive may unpack to. */
import { closeSync, createReadStream, createWriteStream, openSync, readSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline as connect, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { InputError } from '../common/input-error.js';
import { HIDDEN, listFiles, MAX_FILES } from './file-list.js';

/** V8 gives a string of 128 KiB pages of its own, which costs several times as much as decoding it. */
const CHUNK_BYTES = 64 * 1024;
const HEAD_BYTES = 128 * 1024;
const MAX_NESTING = 4;
const UNPACKED_ALLOWANCE = 1024 ** 3;
const MAX_PACKING_RATIO = 200;

/** A file that is no archive, on disk or inside one. */
export interface InputFile {
  /** Its path, going on through any archives. */
  name: string;
  /** The first 128 KiB or so. */
  head: Buffer;
  /** All of it, the head included. It can be read once. */
  chunks: AsyncIterable<Buffer>;
  /** For formats that are not read from front to back. Use this or `chunks`. */
  onDisk<Result>(use: (path: string) => Promise<Result>): Promise<Result>;
}

export interface WalkOptions {
  /** Where to put temporary copies. */
  scratch?: string;
  /** What to call a path in messages. */
  nameOf?(path: string): string;
  onSkip?(name: string, reason: string): void;
  onProgress?(name: string, bytesRead: number, bytesInAll: number): void;
}

/** An error that names its file already. */
class FileError extends InputError {}

/** Says which file a decoder's complaint is about. */
function inFile(name: string, error: unknown): unknown {
  if (error instanceof FileError || !(error instanceof Error)) return error;
  const tooDeep = error instanceof RangeError && error.message.includes('call stack');
  if (!(error instanceof InputError || tooDeep)) return error;
  return new FileError(`${name}: ${tooDeep ? 'it is nested too deeply' : error.message.replace(/\.$/, '')}.`, {
    cause: error,
  });
}

/** Visits each file in the paths, in order of name, going into folders, gzip, zip and tar. Nothing is unpacked by name. */
export async function forEachFile(
  paths: readonly string[],
  visit: (file: InputFile) => Promise<void>,
  options: WalkOptions = {},
): Promise<void> {
  const files = listFiles(paths, options);
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const walk = new ArchiveWalker(visit, options);
  for (const { path, size } of files) {
    const name = options.nameOf?.(path) ?? path;
    const chunks = async function* (): AsyncGenerator<Buffer> {
      // A pipe has no size, and may keep a reader waiting.
      for await (const chunk of size > 0 ? chunksOf(path, size) : createReadStream(path)) {
        walk.read += chunk.length;
        options.onProgress?.(name, walk.read, total);
        yield chunk;
      }
    };
    const before = walk.read;
    await walk.open(name, chunks(), 0, size > 0 ? path : undefined);
    walk.read = Math.max(walk.read, before + size);
  }
}

/** Handing each read to another thread costs more than the read. Timers and signals get a turn between chunks. */
async function* chunksOf(path: string, size: number): AsyncGenerator<Buffer> {
  const file = openSync(path, 'r');
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size + 1024));
      const length = readSync(file, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
      await nextTurn();
    }
  } finally {
    closeSync(file);
  }
}

class ArchiveWalker {
  read = 0;
  private unpacked = 0;
  private entries = 0;

  constructor(
    private readonly visit: (file: InputFile) => Promise<void>,
    private readonly options: WalkOptions,
  ) {}

  async open(name: string, source: AsyncIterable<Buffer>, depth: number, path?: string): Promise<void> {
    const iterator = source[Symbol.asyncIterator]();
    try {
      if (depth > MAX_NESTING) throw new InputError(`it is packed more than ${MAX_NESTING} levels deep`);
      const { head, chunks } = await peek(iterator);
      const file: InputFile = { name, head, chunks, onDisk: (use) => (path ? use(path) : this.withCopy(chunks, use)) };
      if (head[0] === 0x1f && head[1] === 0x8b) {
        const gunzip = connect(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
        await this.open(name, this.unpacking(gunzip), depth + 1);
      } else if (/^504b(?:0304|0506)/.test(head.toString('hex', 0, 4)))
        await file.onDisk((copy) => this.openZip(name, copy, depth));
      else if (head.toString('latin1', 257, 262) === 'ustar' && head[262] <= 32)
        await this.openTar(name, chunks, depth);
      else await this.visit(file);
    } catch (error) {
      throw inFile(name, error);
    } finally {
      await iterator.return?.();
    }
  }

  private async openTar(name: string, chunks: AsyncIterable<Buffer>, depth: number): Promise<void> {
    const { extract } = await import('tar-stream');
    const entries = extract();
    connect(chunks, entries, () => {});
    for await (const entry of damaged(entries)) {
      // Stopping a loop over an entry would end the whole archive, so what the visitor leaves is read off instead.
      const iterator: AsyncIterator<Buffer> = damaged(entry as AsyncIterable<Buffer>);
      const content = { [Symbol.asyncIterator]: () => ({ next: () => iterator.next() }) };
      if (entry.header.type === 'file') await this.openEntry(name, entry.header.name, content, depth);
      else if (entry.header.type !== 'directory')
        this.options.onSkip?.(`${name}/${entry.header.name}`, 'not a regular file');
      while (!(await iterator.next()).done);
    }
  }

  private async openZip(name: string, path: string, depth: number): Promise<void> {
    const { openPromise } = await import('yauzl');
    const zip = await openPromise(path, { autoClose: false }).catch(asDamage);
    try {
      for await (const entry of damaged(zip.eachEntry())) {
        if (entry.fileName.endsWith('/')) continue;
        if (entry.fileName === '[Content_Types].xml') throw new InputError('it is an Office document. Save it as CSV');
        if (entry.isEncrypted()) throw new InputError('it needs a password. Unpack it first');
        this.checkUnpacked(this.unpacked + entry.uncompressedSize, zip.fileSize);
        const content = await zip.openReadStreamPromise(entry).catch(asDamage);
        await this.openEntry(name, entry.fileName, this.unpacking(content, zip.fileSize), depth);
      }
    } finally {
      zip.close();
    }
  }

  private async openEntry(
    archive: string,
    entry: string,
    content: AsyncIterable<Buffer>,
    depth: number,
  ): Promise<void> {
    if (++this.entries > MAX_FILES) throw new InputError('it holds more than 100,000 files');
    const name = `${archive}/${entry.replace(/^\.\//, '')}`;
    if (HIDDEN.test(entry)) this.options.onSkip?.(name, 'hidden file or folder');
    else await this.open(name, content, depth + 1);
  }

  private async *unpacking(content: Readable, packedBytes = 0): AsyncGenerator<Buffer> {
    for await (const chunk of damaged<Buffer>(content)) {
      this.unpacked += chunk.length;
      this.checkUnpacked(this.unpacked, packedBytes);
      yield chunk;
    }
  }

  private checkUnpacked(bytes: number, packedBytes: number): void {
    if (bytes <= Math.max(UNPACKED_ALLOWANCE, MAX_PACKING_RATIO * (this.read + packedBytes))) return;
    throw new InputError(`it unpacks to over 1 GiB and over ${MAX_PACKING_RATIO} times its size`);
  }

  private async withCopy<Result>(
    chunks: AsyncIterable<Buffer>,
    use: (path: string) => Promise<Result>,
  ): Promise<Result> {
    const folder = await mkdtemp(join(this.options.scratch ?? tmpdir(), 'faultline-'));
    try {
      await pipeline(chunks, createWriteStream(join(folder, 'copy')));
      return await use(join(folder, 'copy'));
    } finally {
      await rm(folder, { recursive: true });
    }
  }
}

function asDamage(cause: unknown): never {
  if (cause instanceof InputError) throw cause;
  throw new InputError(`the archive is damaged or cut off (${(cause as Error).message})`, { cause });
}

async function* damaged<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
  try {
    yield* items;
  } catch (cause) {
    asDamage(cause);
  }
}

async function peek(iterator: AsyncIterator<Buffer>): Promise<{ head: Buffer; chunks: AsyncIterable<Buffer> }> {
  const parts: Buffer[] = [];
  for (let size = 0; size < HEAD_BYTES; ) {
    const next = await iterator.next();
    if (next.done) break;
    size += next.value.length;
    parts.push(next.value);
  }
  const head = Buffer.concat(parts);
  async function* chunks(): AsyncGenerator<Buffer> {
    yield* parts;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, chunks: chunks() };
}
