/**
 * Rows whose texts are listed apart, as both the write-ahead log and Parquet store them. Going from one to the other
 * in this form, or choosing rows, does work for each text and not for each cell.
 */
import { type Block, type Column, emptyColumn, listed, pickNumbers } from '../engine/columns/block.js';

/** Each cell is the place of its text in `words`, where a text may stand more than once. */
export interface CodedTexts {
  words: readonly (string | null)[];
  codes: Uint16Array | Uint32Array | Int32Array;
}

export type CodedColumn = Float64Array | CodedTexts;

export interface CodedBlock {
  length: number;
  columns: Record<string, CodedColumn>;
}

export function coded(column: Column): CodedColumn {
  if (column instanceof Float64Array) return column;
  const { texts, codes } = listed(column);
  return { words: texts, codes: texts.length > 0xffff ? codes : new Uint16Array(codes) };
}

/** The cells of the given rows, or of all. */
export function textsOf({ words, codes }: CodedTexts, rows?: Uint32Array): (string | null)[] {
  const texts = new Array<string | null>((rows ?? codes).length);
  for (let at = 0; at < texts.length; at++) texts[at] = words[codes[rows ? rows[at] : at]];
  return texts;
}

function numbersOf(column: Float64Array, rows?: Uint32Array): Float64Array {
  return rows ? pickNumbers(column, rows) : column;
}

/** The given rows, or all, with a text in each cell. */
export function spelledOut({ length, columns }: CodedBlock, rows?: Uint32Array): Block {
  const spelled = Object.entries(columns).map(([name, column]) => [
    name,
    column instanceof Float64Array ? numbersOf(column, rows) : textsOf(column, rows),
  ]);
  return { length: rows?.length ?? length, columns: Object.fromEntries(spelled) };
}

function joinTexts(blocks: readonly CodedBlock[], name: string, length: number): CodedTexts {
  const words: (string | null)[] = [null];
  const codes = new Uint32Array(length);
  let offset = 0;
  for (const block of blocks) {
    const part = block.columns[name] as CodedTexts | undefined;
    if (part) {
      const first = words.length;
      for (const word of part.words) words.push(word);
      codes.set(part.codes, offset);
      for (let row = offset; row < offset + block.length; row++) codes[row] += first;
    }
    offset += block.length;
  }
  return { words, codes };
}

function joinNumbers(blocks: readonly CodedBlock[], name: string, length: number): Float64Array {
  const numbers = emptyColumn('number', length) as Float64Array;
  let offset = 0;
  for (const block of blocks) {
    numbers.set((block.columns[name] as Float64Array | undefined) ?? [], offset);
    offset += block.length;
  }
  return numbers;
}

export function joinCoded(blocks: readonly CodedBlock[]): CodedBlock {
  if (blocks.length === 1) return blocks[0];
  const length = blocks.reduce((sum, block) => sum + block.length, 0);
  const columns: CodedBlock['columns'] = {};
  for (const block of blocks) {
    for (const name in block.columns)
      columns[name] ??= (block.columns[name] instanceof Float64Array ? joinNumbers : joinTexts)(blocks, name, length);
  }
  return { length, columns };
}

/** Roughly what its cells would take if they were written out. */
export function bytesOfCoded({ length, columns }: CodedBlock): number {
  let bytes = 0;
  for (const column of Object.values(columns)) {
    bytes += 8 * length;
    if (column instanceof Float64Array) continue;
    const { words, codes } = column;
    for (let row = 0; row < length; row++) bytes += words[codes[row]]?.length ?? 0;
  }
  return bytes;
}
