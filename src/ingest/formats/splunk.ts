/** Splunk's search results, as its export and its jobs give them, and the events that its HTTP collector takes. */
import { isObject, type Json, listOf, objectOf, objectsOf } from '../json.js';
import type { ExportFormat, Output } from './export-format.js';
import { decodeRecordTable } from './table.js';

/** Where an event is in Splunk's own index. */
const INTERNAL = /^(?:_(?!raw$|time$)|(?:linecount|splunk_server(?:_group)?|punct)$|date_)/;

function recordOf(result: Json): Json {
  const record: Json = {};
  for (const name in result) if (!INTERNAL.test(name)) record[name] = result[name];
  return record;
}

function decodeResults(results: Json[], output: Output): void {
  const records = results.map(recordOf);
  if (!records.some((record) => '_raw' in record)) return void decodeRecordTable(records, output);
  for (const record of records) output.logs.record(record);
}

function decodeExportLine({ preview, result }: Json, output: Output): void {
  if (preview === true) output.feed.skip('preview of a result that comes again in full');
  else if (isObject(result)) decodeResults([result], output);
}

function decodeCollectorEvent({ event, fields, ...about }: Json, { logs }: Output): void {
  logs.record({ ...about, ...objectOf(fields), ...(isObject(event) ? event : { _raw: event }) });
}

export const SPLUNK: readonly ExportFormat[] = [
  {
    recognises: (line) => typeof line.preview === 'boolean' && ('result' in line || 'lastrow' in line),
    decode: decodeExportLine,
  },
  {
    recognises: ({ results }) => '_time' in objectOf(listOf(results)[0]),
    decode: ({ results }, output) => decodeResults(objectsOf(results), output),
  },
  {
    recognises: ({ event, sourcetype }) => event !== undefined && sourcetype !== undefined,
    decode: decodeCollectorEvent,
  },
];
