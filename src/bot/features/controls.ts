/** Pause, resume, seek, speed and stop, by button and by mention. */

import { formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { type Change, jump, parseTime, refuseUnfair, seekTo } from '../../replay/controls.js';
import { isHiddenGame } from '../../replay/game-rules.js';
import { FASTEST, parseSpeed, SLOWEST } from '../../replay/pacing.js';
import type { Replay } from '../../store/replays.js';
import { mention, smallPrint } from '../blocks.js';
import type { Feature, Handler } from '../feature.js';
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
  repeatable: ['back', 'ahead', 'slower', 'faster'],
  actions: {
    pause,
    resume,
    stop,
    back: control((replay) => jump(replay, -1)),
    ahead: control((replay) => jump(replay, 1)),
    restart: control((replay) => seekTo(replay, replay.incident.start)),
    slower: control(({ speed }) => ({ speed: Math.max(SLOWEST, speed / 2) })),
    faster: control(({ speed }) => ({ speed: Math.min(FASTEST, speed * 2) })),
  },
};
