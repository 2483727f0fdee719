/** Starts waiting replays as others finish, and stops those that nobody has come back to. */
import { formatDuration } from '../../common/format.js';
import { repeat } from '../../common/repeat.js';
import { DAY_MS } from '../../common/time-units.js';
import { freeSeats, waitingReplays } from '../../store/capacity.js';
import { idleReplays, lockReplay } from '../../store/replays.js';
import { sentence } from '../blocks.js';
import type { Bot, Feature } from '../feature.js';
import { publish, queueStep, threadOf } from '../replay/player.js';

const ADMIT = { busyMs: 1000, restMs: 5000 };
const IDLE_MS = DAY_MS;
const IDLE_CHECK_MS = 10 * 60_000;

/** Starts a waiting replay if there is room, and otherwise shows it `place`. True if it is waiting no longer. */
function advance(bot: Bot, id: string, place: number): Promise<boolean> {
  return bot.db.transaction(async () => {
    const replay = await lockReplay(bot.db, id);
    if (replay?.status !== 'playing' || replay.queuePlace === null) return true;
    const starts = place === 1 && (await freeSeats(bot.db, bot.workspace, bot.capacity)) > 0;
    if (!starts && replay.queuePlace === place) return false;
    const moved = { ...replay, queuePlace: starts ? null : place };
    await publish(bot, moved, starts);
    await queueStep(bot, moved);
    return starts;
  });
}

async function admit(bot: Bot): Promise<boolean> {
  let place = 1;
  for (const { id, shownPlace } of await waitingReplays(bot.db, bot.workspace)) {
    const isUnchanged = place > 1 && shownPlace === place;
    if (isUnchanged || !(await advance(bot, id, place))) place++;
  }
  return place > 1;
}

function expire(bot: Bot): Promise<void> {
  const news = `Stopped after ${formatDuration(IDLE_MS)} without a move. Its charts and its answer are still there to ask for.`;
  return bot.db.transaction(async () => {
    for (const replay of await idleReplays(bot.db, bot.workspace, IDLE_MS)) {
      await bot.outbox.post(threadOf(replay), sentence(news));
      await publish(bot, { ...replay, status: 'stopped', generation: replay.generation + 1 }, false);
    }
  });
}

export const feature: Feature = {
  async start(bot) {
    const admitter = repeat('start waiting replays', ADMIT, bot.log, () => admit(bot));
    const expirer = repeat('stop idle replays', IDLE_CHECK_MS, bot.log, () => expire(bot));
    expirer.wake();
    return () => admitter.stop().then(expirer.stop);
  },
};
