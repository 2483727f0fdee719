/** Starts replays and keeps them moving. Each change to a replay, its posts and its next step commit together. */
import { randomUUID } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import type { Entry } from '../../incident/catalogue.js';
import type { StepInput, StepOutput } from '../../jobs/tasks/step.js';
import { isHiddenGame } from '../../replay/game-rules.js';
import { incidentsInUse, incidentsSeen } from '../../replay/history.js';
import { defaultSpeed, gameSpeed, nextCursor, STEP_MS } from '../../replay/pacing.js';
import { freeSeats, joinQueue, waitingReplays } from '../../store/capacity.js';
import type { Place } from '../../store/message.js';
import { playersOf } from '../../store/players.js';
import { lockChannel, lockReplay, type Opening, type Replay, saveReplay } from '../../store/replays.js';
import { code, controls, markdown, sentence } from '../blocks.js';
import type { Bot, Task } from '../feature.js';
import { momentOf, refuseIfInGame } from '../incidents.js';
import { beatMessage } from './beat-message.js';
import { guessMenus } from './guess-menus.js';
import { rootMessage } from './root-message.js';

interface Step extends StepInput {
  replay: string;
  generation: number;
  due: number;
}

export function threadOf({ workspace, channel, id }: Replay): Place {
  return { workspace, channel, under: id };
}

/** Stores a replay and brings its root message up to date. `urgent` is for a change that someone is waiting to see. */
export async function publish(bot: Bot, replay: Replay, urgent: boolean): Promise<void> {
  await saveReplay(bot.db, replay);
  const players = isHiddenGame(replay) ? await playersOf(bot.db, replay.id) : [];
  await bot.outbox.edit(replay.id, rootMessage(replay, players), urgent);
}

/** For a replay that is about to play: gives it a place in the queue if it has to wait. */
export async function admitted(bot: Bot, replay: Replay): Promise<Replay> {
  const { db, workspace, capacity } = bot;
  const free = await freeSeats(db, workspace, capacity);
  if (free > (await waitingReplays(db, workspace)).length) return { ...replay, queuePlace: null };
  await saveReplay(db, replay);
  await joinQueue(db, replay.id);
  return { ...replay, queuePlace: 1 + (await waitingReplays(db, workspace)).findIndex(({ id }) => id === replay.id) };
}

/** Queues what comes next: catching up with a cursor that has jumped or, while playing, one more stride. */
export async function queueStep(bot: Bot, replay: Replay, lastDue = Date.now()): Promise<void> {
  const { id, generation, told, status, speed, incident } = replay;
  const jumped = replay.progress?.cursor !== replay.cursor;
  if (status === 'playing' ? replay.queuePlace !== null : !(jumped && status === 'paused')) return;
  const cursor = jumped ? replay.cursor : nextCursor(replay.cursor, speed, incident);
  const due = Math.max(Date.now(), jumped ? 0 : lastDue + STEP_MS);
  const step = { ...momentOf(bot, replay), cursor, told, neutral: isHiddenGame(replay), replay: id, generation, due };
  await bot.run(stepTask, step, threadOf(replay), due);
}

async function postGuessMenus(bot: Bot, replay: Replay, opening: Opening): Promise<void> {
  const { services } = opening;
  const menus = guessMenus(opening);
  if (menus.length === 1) return;
  for (const menu of menus) {
    const [first, last] = [0, -1].map((end) => code(services[Number(menu.options?.at(end)?.value)], 60));
    const blocks = [markdown(`Guess among ${first} to ${last}:`), controls(menu)];
    await bot.outbox.post(threadOf(replay), { text: 'Which service broke?', blocks });
  }
}

export const stepTask: Task<Step, StepOutput> = {
  name: 'step',
  lane: 'replay',
  async done({ bot, input, place, output: { progress, told, beats, opening } }) {
    const replay = await lockReplay(bot.db, input.replay);
    if (replay?.generation !== input.generation) return;
    if (opening) await postGuessMenus(bot, replay, opening);
    for (const beat of beats) await bot.outbox.post(place, beatMessage(bot, beat));
    const status = input.cursor >= replay.incident.end ? 'ended' : replay.status;
    const moved = { ...replay, cursor: input.cursor, status, progress, told, opening: opening ?? replay.opening };
    await publish(bot, moved, status === 'ended' || replay.progress === null);
    await queueStep(bot, moved, input.due);
  },
  async failed({ bot, input, place, reason }) {
    const replay = await lockReplay(bot.db, input.replay);
    if (replay?.generation !== input.generation) return;
    await bot.outbox.post(place, sentence(reason));
    await publish(bot, { ...replay, status: 'failed' }, true);
  },
};

export interface ReplayOrder {
  place: Place;
  host: string;
  entry: Entry;
  mode?: Replay['mode'];
  speed?: number;
}

/** Opens a thread in the channel and starts playing into it. Returns that thread. */
export function startReplay(bot: Bot, { place, host, entry, mode = 'replay', speed }: ReplayOrder): Promise<Place> {
  const { workspace, channel, responseUrl } = place;
  const { name, dir, visibility, manifest } = entry;
  const { title, start, end, alert = null, synthetic = false } = manifest;
  return bot.db.transaction(async () => {
    await lockChannel(bot.db, place);
    await refuseIfInGame(bot, place, dir);
    const [isPlaying, wasSeen] = [await incidentsInUse(bot.db, place, 'playing'), await incidentsSeen(bot.db, place)];
    if (mode === 'game' && (await isPlaying(dir))) {
      throw new InputError(`${name} is being replayed in this channel, which would give the answer away.`);
    }
    const replay = await admitted(bot, {
      id: randomUUID(),
      workspace,
      channel,
      visibility,
      mode,
      host,
      incident: { name, dir, title, start, end, alert, synthetic, seenBefore: await wasSeen(dir) },
      status: 'playing',
      reveal: 'hidden',
      cursor: start,
      generation: 0,
      speed: speed ?? (mode === 'game' ? gameSpeed(manifest) : defaultSpeed(manifest)),
      progress: null,
      told: null,
      opening: null,
      queuePlace: null,
    });
    await saveReplay(bot.db, replay);
    await bot.outbox.post({ workspace, channel, responseUrl }, rootMessage(replay, []), replay.id);
    await queueStep(bot, replay);
    return threadOf(replay);
  });
}
