/** A worker thread that holds PGlite, which computes on whichever thread calls it. */
import { workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { announce, answerCalls } from '../common/thread.js';
import type { Notification, PgliteApi } from './pglite.js';

/** PGlite fills its buffers at the start, used or not. The system caches the store's files anyway. */
const SMALL_CACHE = ['-c', 'shared_buffers=8MB'];

const pglite = await PGlite.create(workerData, { startParams: [...PGlite.defaultStartParams, ...SMALL_CACHE] });
pglite.onNotification((channel, payload) => announce<Notification>({ channel, payload }));

answerCalls<PgliteApi>({
  async query(text, params) {
    // Only `exec` takes the many statements of a migration, and only `query` takes parameters.
    const last = params.length > 0 ? await pglite.query(text, params) : (await pglite.exec(text)).at(-1);
    return { rows: last?.rows ?? [], rowCount: last?.affectedRows || (last?.rows.length ?? 0) };
  },
  close: () => pglite.close(),
});
