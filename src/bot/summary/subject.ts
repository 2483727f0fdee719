/** Finds the incident behind a thread, for a summary or a confirmed culprit. */
import type { Entry } from '../../incident/catalogue.js';
import type { Place } from '../../store/message.js';
import type { Replay } from '../../store/replays.js';
import { type ThreadLink, threadLink } from '../../store/thread-links.js';
import type { Bot } from '../feature.js';
import { refuseIfInGame, threadReplay } from '../incidents.js';

export interface ThreadSubject {
  replay?: Replay;
  /** The linked incident, or else the replay's. */
  entry?: Entry;
  link?: ThreadLink;
}

/** What a thread is about. It refuses while that is the subject of a game in the channel. */
export async function threadSubject(bot: Bot, place: Place): Promise<ThreadSubject> {
  const replay = await threadReplay(bot, place);
  if (replay) await refuseIfInGame(bot, place, replay.incident.dir);
  const link = await threadLink(bot.db, place);
  if (!link && !replay) return {};
  const { entries } = await bot.catalogue.list(place);
  const linked = entries.find(({ id }) => id === link?.incidentId);
  if (!linked) return { replay, entry: entries.find(({ dir }) => dir === replay?.incident.dir) };
  await refuseIfInGame(bot, place, linked.dir);
  return { replay, entry: linked, link };
}
