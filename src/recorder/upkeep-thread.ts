import { workerData } from 'node:worker_threads';
import { ExceptionReader } from './exception-reader.js';
import { Keeper, type Retention } from './storage/keeper.js';
import { answerCalls } from './thread.js';

export interface Upkeep {
  tidy: Keeper['tidy'];
  readExceptions: ExceptionReader['read'];
}

const retention: Retention = workerData;
const keeper = new Keeper(retention);
const exceptions = new ExceptionReader(retention.dir);

answerCalls({
  tidy: (sealed) => keeper.tidy(sealed),
  readExceptions: (after, symbols) => exceptions.read(after, symbols),
} satisfies Upkeep);
