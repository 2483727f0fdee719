/** The thread that `runLimited` starts. It answers once, and is then ended along with any threads of its own. */
import { parentPort, workerData } from 'node:worker_threads';
import { InputError } from '../../engine/input-error.js';
import { runQuery } from '../../engine/sql/query.js';
import { type Source, type Table, tableOfRows } from '../../engine/sql/source.js';
import { openIncident } from '../incident.js';
import { readManifest } from '../manifest.js';
import { Decoders } from './decoders.js';
import type { QueryOutcome, QueryRequest } from './limited.js';
import { incidentRow, incidentSource } from './source.js';

async function sourceFor({ dir, listed, cursor, scorer, threads }: QueryRequest): Promise<Source> {
  const decoders = new Decoders(threads - 1);
  const source = dir === undefined ? undefined : incidentSource(await openIncident(dir), { cursor, scorer, decoders });
  return {
    now: source?.now ?? Date.now(),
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

async function answer(request: QueryRequest): Promise<QueryOutcome> {
  const options = { clock: (): number => performance.now(), mostRows: request.mostRows };
  try {
    return { result: await runQuery(request.query, await sourceFor(request), options) };
  } catch (error) {
    if (error instanceof InputError) return { refused: error.message };
    throw error;
  }
}

parentPort?.postMessage(await answer(workerData));
