/** One of `Decoders`' threads. It says that it is ready, and then answers each request in turn. */
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { openTable, type TablePart } from '../table-reader.js';
import { type DecodeReply, type DecodeRequest, decode } from './decoders.js';

const port = parentPort as MessagePort;
const tables = new Map<string, TablePart[]>();

async function answer({ dir, table, place, columns, buffer }: DecodeRequest): Promise<DecodeReply> {
  const parts = tables.get(`${table} ${dir}`) ?? (await openTable(dir, table));
  tables.set(`${table} ${dir}`, parts);
  return decode(parts[place], columns, buffer);
}

const requests = on(port, 'message');
port.postMessage(null);
for await (const [request] of requests) port.postMessage(await answer(request));
