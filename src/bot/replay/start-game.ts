/** A game that nobody chose, for `/faultline game` and the weekly drill. */
import { randomInt } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import type { Entry } from '../../incident/catalogue.js';
import { fingerprintOf } from '../../incident/fingerprint.js';
import { incidentsSeen } from '../../replay/history.js';
import type { Place } from '../../store/message.js';
import { lockChannel } from '../../store/replays.js';
import type { Bot } from '../feature.js';
import { startReplay } from './player.js';

/** Starts a game on an incident, picked at random, that has an answer and that this channel has not seen. */
export async function startFreshGame(bot: Bot, place: Place, host: string): Promise<void> {
  const { entries } = await bot.catalogue.list(place);
  await bot.db.transaction(async () => {
    await lockChannel(bot.db, place);
    const wasSeen = await incidentsSeen(bot.db, place);
    const unseen = new Map<string, Entry>();
    // The guided incident is the one that everybody has seen somewhere. A confirmed copy is listed before its original.
    for (const entry of entries.filter(({ labelled, manifest }) => labelled && !manifest.guide?.length).reverse()) {
      if (!(await wasSeen(entry.dir))) unseen.set(await fingerprintOf(entry.dir), entry);
    }
    const fresh = [...unseen.values()];
    if (fresh.length === 0) {
      throw new InputError(
        'This channel has seen every incident that has an answer. Add one, or play one again for no points with /faultline game NAME.',
      );
    }
    await startReplay(bot, { place, host, entry: fresh[randomInt(fresh.length)], mode: 'game' });
  });
}
