/** The thread that `runLimited` starts. */
import { InputError } from '../../common/input-error.js';
import { answerCalls } from '../../common/thread.js';
import { packedOf } from '../../engine/columns/dictionary.js';
import { runQuery } from '../../sql/query.js';
import type { QueryResult } from '../../sql/result.js';
import { type Table, type TableProvider, tableOfRows } from '../../sql/table-provider.js';
import { openIncident } from '../incident.js';
import { readManifest } from '../manifest.js';
import { redactedIncident } from '../redacted.js';
import { Decoders } from './decoders.js';
import type { QueryApi, QueryRequest } from './limited.js';
import { incidentRow, incidentSource } from './source.js';

async function sourceFor(
  { dir, listed, cursor, scorer, redacted }: QueryRequest,
  decoders: Decoders,
): Promise<TableProvider> {
  const incident = dir === undefined ? undefined : await openIncident(dir);
  const source =
    incident &&
    (redacted
      ? incidentSource(redactedIncident(incident), { cursor, scorer })
      : incidentSource(incident, { cursor, scorer, decoders }));
  return {
    now: source?.now ?? Date.now(),
    period: source?.period,
    absentColumns: (name) => source?.absentColumns(name) ?? [],
    async table(name): Promise<Table> {
      if (name === 'incidents' && listed) {
        return tableOfRows(
          name,
          await Promise.all(listed.map(async (each) => incidentRow(each, await readManifest(each)))),
        );
      }
      if (source) return source.table(name);
      throw new InputError(`Name an incident before the query, as in: sql guided SELECT count(*) FROM ${name}`);
    },
  };
}

async function answer(request: QueryRequest): Promise<QueryResult> {
  const options = { clock: (): number => performance.now(), maxRows: request.maxRows };
  const decoders = new Decoders(request.threads - 1);
  try {
    return await runQuery(request.query, await sourceFor(request, decoders), options);
  } finally {
    await decoders.close();
  }
}

/** A result's columns are its own, so they can be handed over and need not be copied. */
function buffersOf({ values }: QueryResult['columns'][number]): ArrayBuffer[] {
  const packed = 'codes' in values && packedOf(values.dictionary);
  const arrays = packed ? [values.codes, packed.bytes, packed.starts, packed.sizes] : [values as Float64Array];
  return arrays.map(({ buffer }) => buffer as ArrayBuffer);
}

answerCalls<QueryApi>({ answer }, ({ columns }: QueryResult) => [...new Set(columns.flatMap(buffersOf))]);
