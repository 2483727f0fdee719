/** A worker thread that holds PGlite, which computes on whichever thread calls it. */
import { workerData } from 'node:worker_threads';
import { announce, answerCalls } from '../common/thread.js';
import { openDurable } from './durable-pglite.js';
import type { Notification, PgliteApi } from './pglite.js';

const pglite = await openDurable(workerData);
pglite.onNotification((channel, payload) => announce<Notification>({ channel, payload }));

answerCalls<PgliteApi>({
  async query(text, params) {
    // Only `exec` takes the many statements of a migration, and only `query` takes parameters.
    const last = params.length > 0 ? await pglite.query(text, params) : (await pglite.exec(text)).at(-1);
    return { rows: last?.rows ?? [], rowCount: last?.affectedRows || (last?.rows.length ?? 0) };
  },
  close: () => pglite.close(),
});
