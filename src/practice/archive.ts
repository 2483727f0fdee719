/** What lets the practice channel outlive the process. */
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Change } from './model.js';

const FORMAT = 1;

/** Where the workspace's history and file contents are kept. Writes finish before the call that made them returns. */
export interface Archive {
  load(): Change[];
  /** Replaces the history with a shorter one that gives the same state. */
  compact(changes: Change[]): void;
  append(change: Change): void;
  writeFile(id: string, bytes: Uint8Array): void;
  readFile(id: string): Promise<Buffer>;
  removeFile(id: string): void;
}

export function memoryArchive(): Archive {
  const contents = new Map<string, Buffer>();
  return {
    load: () => [],
    compact: () => {},
    append: () => {},
    writeFile: (id, bytes) => void contents.set(id, Buffer.from(bytes)),
    readFile: async (id) => contents.get(id) as Buffer,
    removeFile: (id) => void contents.delete(id),
  };
}

/** `messages.jsonl` holds a format line, then one change per line; `files/` holds contents by id. */
export function folderArchive(dir: string): Archive {
  const journal = join(dir, 'messages.jsonl');
  mkdirSync(join(dir, 'files'), { recursive: true });
  return {
    load: () => (existsSync(journal) ? readJournal(journal) : []),
    compact: (changes) => writeFileAtomic.sync(journal, [{ format: FORMAT }, ...changes].map(toLine).join('')),
    append: (change) => appendWhole(journal, toLine(change)),
    writeFile: (id, bytes) => writeFileSync(join(dir, 'files', id), bytes),
    readFile: (id) => readFile(join(dir, 'files', id)),
    removeFile: (id) => rmSync(join(dir, 'files', id), { force: true }),
  };
}

/** A full disk takes half a line, and the next would be joined to it, so that the file could not be read again. */
function appendWhole(path: string, line: string): void {
  const { size } = statSync(path);
  try {
    appendFileSync(path, line);
  } catch (error) {
    truncateSync(path, size);
    throw error;
  }
}

function toLine(value: object): string {
  return `${JSON.stringify(value)}\n`;
}

function readJournal(path: string): Change[] {
  // What follows the last newline was cut short by a crash, and so was never confirmed to its sender.
  const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
  const [header, ...changes] = lines.map((line, index) => {
    try {
      return JSON.parse(line);
    } catch (cause) {
      throw new Error(`Line ${index + 1} of ${path} is damaged. Remove that line, or the file to start afresh.`, {
        cause,
      });
    }
  });
  if (header && header.format !== FORMAT) {
    throw new Error(`${path} is in format ${header.format}, and this faultline reads format ${FORMAT}.`);
  }
  return changes;
}
