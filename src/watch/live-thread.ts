/** The live engine's own thread, so that a look never holds up an answer to Slack. */
import { workerData } from 'node:worker_threads';
import { answerCalls } from '../common/thread.js';
import { LiveEngine } from './live-engine.js';
import { recordingArchive } from './recording-archive.js';

answerCalls(new LiveEngine(recordingArchive(workerData.dir), workerData.scorer));
