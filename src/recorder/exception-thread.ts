import { workerData } from 'node:worker_threads';
import { ExceptionReader } from './exception-reader.js';
import { answerCalls } from './thread.js';

answerCalls(new ExceptionReader(workerData));
