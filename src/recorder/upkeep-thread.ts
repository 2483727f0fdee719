/** The thread for work that can wait: compacting, expiring and counting exceptions. */
import { workerData } from 'node:worker_threads';
import { answerCalls } from '../common/thread.js';
import { ExceptionReader } from './exception-reader.js';
import { Compactor, type Retention } from './storage/compactor.js';

export interface Upkeep {
  tidy: Compactor['tidy'];
  readExceptions: ExceptionReader['read'];
}

const retention: Retention = workerData;
const compactor = new Compactor(retention);
const exceptions = new ExceptionReader(retention.dir);

answerCalls({
  tidy: (sealed) => compactor.tidy(sealed),
  readExceptions: (after, symbols) => exceptions.read(after, symbols),
} satisfies Upkeep);
