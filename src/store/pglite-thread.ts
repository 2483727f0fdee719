/** A worker thread that holds PGlite, which computes on whichever thread calls it. */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import type { Call, FromThread } from './pglite.js';

const port = parentPort as MessagePort;
const send = (message: FromThread): void => port.postMessage(message);
const pglite = await PGlite.create(workerData);

async function carryOut(call: Call): Promise<FromThread> {
  if (call === 'close') await pglite.close();
  else {
    // Only `exec` takes the many statements of a migration, and only `query` takes parameters.
    const { text, params } = call;
    const last = params.length > 0 ? await pglite.query(text, params) : (await pglite.exec(text)).at(-1);
    if (last) return { result: { rows: last.rows, rowCount: last.affectedRows || last.rows.length } };
  }
  return { result: { rows: [], rowCount: 0 } };
}

pglite.onNotification((channel, payload) => send({ notification: { channel, payload } }));
port.on('message', (call: Call) =>
  carryOut(call).then(send, ({ message, code, detail }) => send({ error: { message, code, detail } })),
);
send({ result: { rows: [], rowCount: 0 } });
