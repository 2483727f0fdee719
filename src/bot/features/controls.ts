/** Pause, resume, seek, speed and stop, by button and by mention. */

import { clamp } from '../../common/clamp.js';
import { formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import { parseCursor } from '../../incident/cursor.js';
import { isHiddenGame } from '../../replay/game-rules.js';
import { FASTEST, parseSpeed, SLOWEST } from '../../replay/pacing.js';
import type { Replay } from '../../store/replays.js';
import { mention, smallPrint } from '../blocks.js';
import type { Feature, Handler } from '../feature.js';
import { refuseIfInGame } from '../incidents.js';
import { withThreadReplay } from '../replay/in-thread.js';
import { admitted, publish, queueStep, threadOf } from '../replay/player.js';

type Change = Partial<Pick<Replay, 'status' | 'cursor' | 'speed' | 'progress'>>;

/** The share of the incident that one press of Back or Ahead covers. */
const JUMP = 0.2;

function refuseUnfair(replay: Replay, change: Change, user: string): void {
  if (user !== replay.host) throw new InputError('Only the host can pause a game or skip ahead.');
  if (change.status === 'stopped') throw new InputError('To end the game, react with 🔍 on its first message.');
  if (change.speed !== undefined || (change.cursor ?? replay.cursor) < replay.cursor) {
    throw new InputError('A game only goes forwards, at its own pace. You can pause it or skip ahead.');
  }
}

function control(decide: (replay: Replay, text: string) => Change): Handler {
  return (request) =>
    withThreadReplay(request, async (replay) => {
      const { bot, user } = request;
      if (replay.status === 'stopped' || replay.status === 'failed') {
        throw new InputError('This replay is over. Start another with /faultline replay.');
      }
      if (replay.reveal === 'revealing') throw new InputError('The answer is on its way. Try again in a moment.');
      const change = decide(replay, request.text);
      if (isHiddenGame(replay)) refuseUnfair(replay, change, user);
      else await refuseIfInGame(bot, replay, replay.incident.dir);
      if (Object.keys(change).length === 0) return;
      const wanted = { ...replay, ...change, generation: replay.generation + 1 };
      const changed = wanted.status === 'playing' && replay.status !== 'playing' ? await admitted(bot, wanted) : wanted;
      if (changed.cursor < replay.cursor) {
        const text = `⏪ ${mention(user)} went back to ${formatClock(changed.cursor)}. The scores start again from what was known then.`;
        await bot.outbox.post(threadOf(replay), { text, blocks: [smallPrint(text)] });
      }
      await publish(bot, changed, true);
      await queueStep(bot, changed);
    });
}

function seekTo({ incident: { start, end }, cursor: from, status }: Replay, time: number): Change {
  const cursor = Math.round(clamp(time, start, end));
  if (cursor === from) return {};
  return cursor > from ? { cursor } : { cursor, progress: null, status: status === 'ended' ? 'playing' : status };
}

function jump(direction: 1 | -1): Handler {
  return control((replay) =>
    seekTo(replay, replay.cursor + direction * JUMP * (replay.incident.end - replay.incident.start)),
  );
}

/** The thread shows times of day, so `14:03:27` is taken as well as what the command line takes. */
function parseTime(text: string, { incident: { start, end } }: Replay): number {
  if (!text) throw new InputError('Say where to: 90s from the start, or a time of day such as 14:03:27.');
  const clock = /^(\d{1,2}):(\d\d)(?::(\d\d))?(?: UTC)?$/i.exec(text);
  if (!clock) return parseCursor(text, { start, end });
  const time = new Date(start).setUTCHours(Number(clock[1]), Number(clock[2]), Number(clock[3] ?? 0), 0);
  const within = [time, time + DAY_MS].find((each) => each > start - 1000 && each <= end);
  if (within !== undefined) return within;
  throw new InputError(
    `${text} is outside the incident, which runs from ${formatClock(start)} to ${formatClock(end)} UTC.`,
  );
}

const pause = control(({ status }) => (status === 'playing' ? { status: 'paused' } : {}));
const resume = control(({ status }) => (status === 'paused' ? { status: 'playing' } : {}));
const stop = control(() => ({ status: 'stopped' }));

export const feature: Feature = {
  mentions: {
    pause: { help: 'Also `resume` and `stop`', run: pause },
    resume: { run: resume },
    stop: { run: stop },
    seek: {
      usage: 'TIME',
      help: 'Jump to `90s` from the start, or to `14:03:27`',
      run: control((replay, text) => seekTo(replay, parseTime(text, replay))),
    },
    speed: { usage: 'SPEED', help: 'Play at, say, `30x`', run: control((_, text) => ({ speed: parseSpeed(text) })) },
  },
  actions: {
    pause,
    resume,
    stop,
    back: jump(-1),
    ahead: jump(1),
    restart: control((replay) => seekTo(replay, replay.incident.start)),
    slower: control(({ speed }) => ({ speed: Math.max(SLOWEST, speed / 2) })),
    faster: control(({ speed }) => ({ speed: Math.min(FASTEST, speed * 2) })),
  },
};
