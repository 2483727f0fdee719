/** Rows of any table as named columns, the form in which they are sorted, recorded and written. */
import type { ColumnType } from '../tables.js';

const SAMPLED_TEXTS = 2000;
/** Shorter texts, messages apart, are names, units and levels, of which rows share one copy. */
const SHARED_BELOW = 16;

/** Times, numbers and flags are doubles, NaN where missing. Missing text is null. */
export type Column = Float64Array | (string | null)[];

/** Rows on their way to disk. A column that none of them has a value for may be absent. */
export interface Block {
  length: number;
  columns: Record<string, Column>;
}

export function emptyColumn(type: ColumnType, length: number): Column {
  return type === 'text' ? new Array(length).fill(null) : new Float64Array(length).fill(Number.NaN);
}

/** Turns row objects into a block, leaving out the columns that are empty throughout. */
export function blockOf(rows: readonly object[], types: Record<string, ColumnType>): Block {
  const columns: Record<string, Column> = {};
  // Rows mostly have the same fields in the same order, so a field's place finds its column without a look-up by name.
  const places: { name: string; texts?: (string | null)[]; numbers?: Float64Array }[] = [];
  const placeOf = (name: string): (typeof places)[number] => {
    if (!Object.hasOwn(types, name)) return { name, texts: undefined, numbers: undefined };
    columns[name] ??= emptyColumn(types[name], rows.length);
    const column = columns[name];
    return Array.isArray(column)
      ? { name, texts: column, numbers: undefined }
      : { name, texts: undefined, numbers: column };
  };
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] as Record<string, unknown>;
    let at = -1;
    for (const name in row) {
      const cell = row[name];
      at++;
      if (cell == null) continue;
      if (places[at]?.name !== name) places[at] = placeOf(name);
      const { texts, numbers } = places[at];
      if (texts) texts[index] = cell as string;
      else if (numbers) numbers[index] = Number(cell);
    }
  }
  return { length: rows.length, columns };
}

function mapColumns(block: Block, length: number, change: (column: Column) => Column): Block {
  const columns = Object.entries(block.columns).map(([name, column]) => [name, change(column)]);
  return { length, columns: Object.fromEntries(columns) };
}

export function sliceBlock(block: Block, from: number, to: number): Block {
  if (from === 0 && to === block.length) return block;
  return mapColumns(block, to - from, (column) => column.slice(from, to));
}

/** The block's rows in the given order. */
export function pickRows(block: Block, order: ArrayLike<number>): Block {
  return mapColumns(block, order.length, (column) => {
    if (column instanceof Float64Array) return pickNumbers(column, order);
    const picked = new Array<string | null>(order.length);
    for (let index = 0; index < order.length; index++) picked[index] = column[order[index]];
    return picked;
  });
}

export function pickNumbers(column: Float64Array, order: ArrayLike<number>): Float64Array {
  const picked = new Float64Array(order.length);
  for (let index = 0; index < order.length; index++) picked[index] = column[order[index]];
  return picked;
}

export function joinBlocks(blocks: readonly Block[]): Block {
  if (blocks.length === 1) return blocks[0];
  const length = blocks.reduce((sum, block) => sum + block.length, 0);
  const columns: Record<string, Column> = {};
  let offset = 0;
  for (const block of blocks) {
    for (const [name, part] of Object.entries(block.columns)) {
      columns[name] ??= emptyColumn(Array.isArray(part) ? 'text' : 'number', length);
      const whole = columns[name];
      if (whole instanceof Float64Array) whole.set(part as Float64Array, offset);
      else for (let index = 0; index < part.length; index++) whole[offset + index] = part[index] as string | null;
    }
    offset += block.length;
  }
  return { length, columns };
}

/** Roughly the memory that a block holds. */
export function bytesOf(block: Block): number {
  let bytes = 0;
  for (const [name, column] of Object.entries(block.columns)) {
    bytes += 8 * column.length;
    if (column instanceof Float64Array) continue;
    const sharedBelow = name === 'message' ? 0 : SHARED_BELOW;
    for (let index = 0; index < column.length; index++) {
      const length = column[index]?.length ?? 0;
      if (length >= sharedBelow) bytes += 32 + length;
    }
  }
  return bytes;
}

/** Whether a column has so few different texts that listing them once is worth it. */
export function repeats(texts: readonly (string | null)[]): boolean {
  const step = Math.ceil(texts.length / SAMPLED_TEXTS);
  const sample: string[] = [];
  for (let index = 0; index < texts.length; index += step) {
    const text = texts[index];
    if (text !== null) sample.push(text);
  }
  return new Set(sample).size * 2 <= sample.length;
}

export interface Listed<Text = string | null> {
  texts: Text[];
  codes: Uint32Array;
}

/** Each different text once, and for each cell the place of its text. */
export function listed<Text extends string | null>(column: readonly Text[]): Listed<Text> {
  const known = new Map<Text, number>();
  const codes = new Uint32Array(column.length);
  for (let index = 0; index < column.length; index++) {
    const text = column[index];
    const isAsBefore = index > 0 && text === column[index - 1];
    codes[index] = isAsBefore ? codes[index - 1] : (known.get(text) ?? known.set(text, known.size).size - 1);
  }
  return { texts: [...known.keys()], codes };
}
