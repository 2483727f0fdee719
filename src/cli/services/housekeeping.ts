/** Removes what has expired from the store and the data folder, so that neither grows for ever. */
import { repeat } from '../../common/repeat.js';
import { SteadyClock } from '../../common/steady-clock.js';
import { DAY_MS } from '../../common/time-units.js';
import { removeOlderThan } from '../../store/data-folder.js';
import { pruneSeenEvents } from '../../store/seen-events.js';
import type { Service, ServiceContext } from '../service.js';

const TIDY_MS = 20_000;
const EVERY_MS = 10 * 60_000;
const KEEP_MS = 3 * DAY_MS;

export async function start({ bot, store }: ServiceContext): Promise<Service> {
  const tidier = repeat('tidy the store', TIDY_MS, bot.log, store.tidyBusyTables);
  const clock = new SteadyClock();
  const cleaner = repeat('clean up', EVERY_MS, bot.log, async () => {
    const now = clock.now();
    if (clock.isInDoubt) return;
    // First, since on a full disk the rest would fail before it could make room.
    await removeOlderThan(bot.dataDir, now - KEEP_MS, await bot.outbox.waitingFiles());
    await bot.outbox.prune(KEEP_MS);
    await pruneSeenEvents(bot.db);
    await store.maintain();
  });
  return { stop: () => tidier.stop().then(cleaner.stop) };
}
