/** How features get at incidents: through the catalogue, and past the guard that keeps games fair. */

import { InputError } from '../common/input-error.js';
import { type Entry, GONE, type Viewer, type Visibility } from '../incident/catalogue.js';
import { fingerprintOf } from '../incident/fingerprint.js';
import { incidentsInUse } from '../replay/history.js';
import type { Moment } from '../replay/playbacks.js';
import { noteShown } from '../store/answers-shown.js';
import type { Place } from '../store/message.js';
import { type Replay, replayAt } from '../store/replays.js';
import { threadLink } from '../store/thread-links.js';
import type { Bot, Request } from './feature.js';
import { liveSubject } from './recording/live-subject.js';
import { unquoted } from './verbs.js';

export const UNTIL_THE_REVEAL =
  'That could give away the answer to a game in this channel. It can wait for the reveal.';

/** A replay, or a task that is under way, holds its incident's folder from before a channel turned private. */
async function refuseIfRestricted(bot: Bot, { workspace, channel }: Viewer, incidentDir: string): Promise<void> {
  const audience = (await bot.catalogue.restrictedIn(workspace)).get(incidentDir);
  if (audience && !audience.includes(channel)) throw new InputError(GONE);
}

/** Ask this before showing anything about an incident. It also refuses one that this channel has lost sight of. */
export async function refuseIfInGame(bot: Bot, viewer: Viewer, incidentDir: string): Promise<void> {
  await refuseIfRestricted(bot, viewer, incidentDir);
  const isInGame = await incidentsInUse(bot.db, viewer, 'inGame');
  if (await isInGame(incidentDir)) throw new InputError(UNTIL_THE_REVEAL);
}

/** Call this in place of `refuseIfInGame` before posting a verdict or an answer. The channel then earns nothing for it. */
export async function beforeShowingAnswer(bot: Bot, viewer: Viewer, incidentDir: string): Promise<void> {
  await refuseIfInGame(bot, viewer, incidentDir);
  await noteShown(bot.db, viewer.workspace, viewer.channel, await fingerprintOf(incidentDir));
}

/** The incident may be the subject of a game in another channel, where this person then earns nothing. */
export async function noteLookUp({ bot, user }: Request, incidentDir: string): Promise<void> {
  await noteShown(bot.db, bot.workspace, user, await fingerprintOf(incidentDir));
}

/** An incident by name that this channel may see, and that is not in a game there. */
export async function findIncident(request: Request, name: string): Promise<Entry> {
  const { bot, place } = request;
  const entry = await bot.catalogue.find(place, unquoted(name));
  await refuseIfInGame(bot, place, entry.dir);
  await noteLookUp(request, entry.dir);
  return entry;
}

/** The replay or game whose thread this is. It has not been past the guard of games. */
export async function threadReplay(bot: Bot, place: Place): Promise<Replay | undefined> {
  const replay = place.threadTs === undefined ? undefined : await replayAt(bot.db, place, place.threadTs);
  if (replay) await refuseIfRestricted(bot, place, replay.incident.dir);
  return replay;
}

export function momentOf(bot: Bot, { incident, cursor }: Replay): Moment & { cursor: number } {
  return { dir: incident.dir, cursor, scorer: bot.scorer };
}

/** What a request is about: the named incident, this thread's replay at its cursor, its live outage, or its link. Guarded. */
export async function subjectOf(request: Request, name = ''): Promise<(Moment & { name: string }) | undefined> {
  const { bot, place } = request;
  if (name) {
    const entry = await findIncident(request, name);
    return { name: entry.name, dir: entry.dir, scorer: bot.scorer };
  }
  const replay = await threadReplay(bot, place);
  if (!replay) {
    const live = await liveSubject(request);
    if (live) return live;
    const link = await threadLink(bot.db, place);
    if (link) await refuseIfRestricted(bot, place, link.incidentDir);
    return link && subjectOf(request, link.incidentId);
  }
  await refuseIfInGame(bot, place, replay.incident.dir);
  await noteLookUp(request, replay.incident.dir);
  return { name: replay.incident.name, ...momentOf(bot, replay) };
}

/** Who may see what is added in a channel. When Slack will not say that it is public, it is taken to be private. */
export async function visibilityIn(bot: Bot, channel: string): Promise<Visibility> {
  const info = await bot.slack.conversations.info({ channel }).catch(() => undefined);
  const { is_private, is_im, is_mpim } = info?.channel ?? {};
  return is_private === false && !is_im && !is_mpim ? 'workspace' : 'channel';
}
