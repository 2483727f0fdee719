/** The thread that decodes and writes, so that no payload holds up an answer to Slack. */
import { workerData } from 'node:worker_threads';
import { answerCalls } from '../../common/thread.js';
import { Intake } from './intake.js';

answerCalls(await Intake.open(workerData));
