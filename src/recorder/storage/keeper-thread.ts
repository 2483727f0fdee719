import { workerData } from 'node:worker_threads';
import { answerCalls } from '../thread.js';
import { Keeper } from './keeper.js';

answerCalls(new Keeper(workerData));
