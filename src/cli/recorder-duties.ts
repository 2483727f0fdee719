/** The background work of the one process that records. */

import type { Bot } from '../bot/feature.js';
import { type LiveRanking, Watcher } from '../bot/recording/watcher.js';
import { type Pace, type Repeating, repeat } from '../common/repeat.js';
import { Thread } from '../common/thread.js';
import { exceptionSettings } from '../exceptions/settings.js';
import { RECORDING, recordExceptions, sourcePositions } from '../exceptions/store/record.js';
import { type Recorder, THREAD_HEAP } from '../recorder/recorder.js';
import { poll } from '../recorder/sources/poller.js';
import type { LiveEngine } from '../watch/live-engine.js';
import { LOOK_MS } from '../watch/patience.js';

export interface Duties {
  lookNow(): void;
  stop(): Promise<void>;
}

const TIDY = { busyMs: 1000, restMs: 5000 };
const SELF_MS = 5000;
const EXCEPTIONS_MS = 3000;

/** The store keeps how far the counts have got, in the transaction that adds them, so a crash doubles none. */
function exceptionCounter(bot: Bot, recorder: Recorder): () => Promise<void> {
  const { db, workspace } = bot;
  const { symbols } = exceptionSettings(bot);
  let position: number | undefined;
  return async () => {
    position ??= (await sourcePositions(db, workspace)).get(RECORDING) ?? 0;
    const read = await recorder.readExceptions(position, symbols);
    if (read?.tables)
      await recordExceptions(db, { workspace, source: RECORDING, position: read.position }, read.tables);
    position = read?.position ?? position;
  };
}

export async function startDuties(bot: Bot, recorder: Recorder): Promise<Duties> {
  const { dir, settings } = recorder.options;
  const live = new Thread<LiveEngine>('watch/live-thread.js', {
    workerData: { dir, scorer: bot.scorer },
    resourceLimits: THREAD_HEAP,
  });
  const liveRanking: LiveRanking = {
    look: (question) => live.call('look', question),
    caveats: () => live.call('caveats'),
    status: () => recorder.status(),
    close: () => live.stop(),
  };
  const watcher = new Watcher(bot, liveRanking, settings.calm);
  let stopped = false;

  /** Stopping ends the threads, and so fails whatever they were doing. */
  const every = (pace: number | Pace, what: string, work: () => Promise<unknown>): Repeating =>
    repeat(what, pace, bot.log, () =>
      work().catch((error) => {
        if (!stopped) throw error;
      }),
    );
  const watching = every(LOOK_MS, 'watch the recording', () => watcher.look());
  const work = [
    watching,
    every(TIDY, 'compact the recording', () => recorder.tidy()),
    every(SELF_MS, "record the recorder's vitals", () => recorder.recordSelf()),
    every(EXCEPTIONS_MS, "count the recording's exceptions", exceptionCounter(bot, recorder)),
    ...settings.pollers.map((poller) => every(poller.every, 'poll', () => poll(poller, recorder))),
  ];
  const kafka = settings.kafka && (await import('../recorder/sources/kafka.js')).consumeKafka(settings.kafka, recorder);
  return {
    lookNow: watching.wake,
    async stop() {
      stopped = true;
      await Promise.all([...work, live, kafka].map((each) => each?.stop()));
      // A look that was waiting for the store has started the thread again.
      await live.stop();
    },
  };
}
