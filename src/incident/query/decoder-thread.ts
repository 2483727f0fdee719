/** One of `Decoders`' threads. It says that it is ready, and then answers each request in turn. */
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { InputError } from '../../engine/input-error.js';
import type { Vector } from '../../engine/sql/vector.js';
import { openTable, type TablePart } from '../table-reader.js';
import { type Decoded, type DecodeRequest, decode } from './decoders.js';

const port = parentPort as MessagePort;
const tables = new Map<string, TablePart[]>();

async function answer({ dir, table, place, columns }: DecodeRequest): Promise<Decoded> {
  try {
    const parts = tables.get(`${table} ${dir}`) ?? (await openTable(dir, table));
    tables.set(`${table} ${dir}`, parts);
    return await decode(parts[place], columns);
  } catch (error) {
    // The query meets the same damage when it reads the column itself, and reports it.
    if (error instanceof InputError) return {};
    throw error;
  }
}

const requests = on(port, 'message');
port.postMessage({});
for await (const [request] of requests) {
  const decoded = await answer(request);
  const arrays = (Object.values(decoded) as Vector[]).map((vector) => ('codes' in vector ? vector.codes : vector));
  port.postMessage(
    decoded,
    arrays.map(({ buffer }) => buffer as ArrayBuffer),
  );
}
