/** Blocks of rows as bytes, for sorting on disk. */
import { deserialize, serialize } from 'node:v8';
import { type Block, type Column, type Listed, listed, repeats } from '../engine/columns/block.js';

/** For a temporary file: only this process can be relied on to read it back. */
export function packBlock({ length, columns }: Block): Buffer {
  const packed = Object.entries(columns).map(([name, column]) => [
    name,
    Array.isArray(column) && repeats(column) ? listed(column) : column,
  ]);
  return serialize([length, packed]);
}

export function unpackBlock(bytes: Buffer): Block {
  const [length, packed]: [number, [string, Column | Listed][]] = deserialize(bytes);
  const columns: Record<string, Column> = {};
  for (const [name, column] of packed) {
    columns[name] =
      'codes' in column ? new Array(length).fill(null).map((_, index) => column.texts[column.codes[index]]) : column;
  }
  return { length, columns };
}
