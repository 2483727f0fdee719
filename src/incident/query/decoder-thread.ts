/** One of `Decoders`' threads. */
import { answerCalls } from '../../common/thread.js';
import { openTable, type TablePart } from '../table-reader.js';
import { type DecoderApi, decode } from './decoders.js';

const tables = new Map<string, TablePart[]>();

answerCalls<DecoderApi>({
  start() {},
  async decode({ dir, table, place, columns, buffer }) {
    const parts = tables.get(`${table} ${dir}`) ?? (await openTable(dir, table));
    tables.set(`${table} ${dir}`, parts);
    return decode(parts[place], columns, buffer);
  },
});
