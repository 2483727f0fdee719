/** A game that nobody chose, for `/faultline game` and the weekly drill. */
import { randomInt } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import type { Place } from '../../store/message.js';
import { channelHistory, lockChannel } from '../../store/replays.js';
import type { Bot } from '../feature.js';
import { startReplay } from './player.js';

/** Starts a game on an incident, picked at random, that has an answer and that this channel has not seen. */
export async function startFreshGame(bot: Bot, place: Place, host: string): Promise<void> {
  const { entries } = await bot.catalogue.list(place);
  await bot.db.transaction(async () => {
    await lockChannel(bot.db, place);
    const history = await channelHistory(bot.db, place);
    // The guided incident is the one that everybody has seen somewhere.
    const fresh = entries.filter(
      ({ labelled, dir, manifest }) => labelled && !history.has(dir) && !manifest.guide?.length,
    );
    if (fresh.length === 0) {
      throw new InputError(
        'This channel has played every incident that has an answer. Add one, or play one again for no points with /faultline game NAME.',
      );
    }
    await startReplay(bot, { place, host, entry: fresh[randomInt(fresh.length)], mode: 'game' });
  });
}
