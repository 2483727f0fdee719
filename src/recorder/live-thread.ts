import { workerData } from 'node:worker_threads';
import { LiveEngine } from './live-engine.js';
import { answerCalls } from './thread.js';

answerCalls(new LiveEngine(workerData));
