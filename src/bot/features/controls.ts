/** Pause, resume, seek, speed and stop, by button and by mention. */

import { formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import {
  type Change,
  changeSpeed,
  jump,
  parseTime,
  pause,
  refuseUnfair,
  resume,
  seekTo,
} from '../../replay/controls.js';
import { isHiddenGame } from '../../replay/game-rules.js';
import { parseSpeed } from '../../replay/pacing.js';
import type { Replay } from '../../store/replays.js';
import { mention, smallPrint } from '../blocks.js';
import type { Feature, Handler, Verb } from '../feature.js';
import { refuseIfInGame } from '../incidents.js';
import { withThreadReplay } from '../replay/in-thread.js';
import { admitted, publish, queueStep, threadOf } from '../replay/player.js';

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
      // The step that is on its way stands. Starting it again at each press would stall the replay.
      if (change.speed !== undefined) return publish(bot, { ...replay, ...change }, true);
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

/** Each is a button, and a word to type. */
const MOVES = {
  pause: { help: 'Also `resume`, `stop` and `restart`', run: control(pause) },
  resume: { usage: '', run: control(resume) },
  stop: { usage: '', run: control(() => ({ status: 'stopped' })) },
  restart: { usage: '', run: control((replay) => seekTo(replay, replay.incident.start)) },
  back: {
    usage: '[30s]',
    help: 'Go back, by default a fifth of the incident. Also `ahead`',
    run: control((replay, text) => jump(replay, -1, text)),
  },
  ahead: { run: control((replay, text) => jump(replay, 1, text)) },
  slower: { usage: '', run: control((replay) => changeSpeed(replay, replay.speed / 2)) },
  faster: { usage: '', run: control((replay) => changeSpeed(replay, replay.speed * 2)) },
} satisfies Record<string, Verb>;

export const feature: Feature = {
  mentions: {
    ...MOVES,
    seek: {
      usage: 'TIME',
      help: 'Jump to `90s` from the start, or to `14:03:27`',
      run: control((replay, text) => seekTo(replay, parseTime(text, replay))),
    },
    speed: {
      usage: 'SPEED',
      help: 'Play at, say, `30x`. Also `faster` and `slower`',
      run: control((replay, text) => changeSpeed(replay, parseSpeed(text))),
    },
  },
  repeatable: ['back', 'ahead', 'slower', 'faster'],
  actions: Object.fromEntries(Object.entries(MOVES).map(([name, { run }]) => [name, run])),
};
