/** `crash test`: shows that a replay comes back from its checkpoints with nothing lost or doubled. */
import { formatClock, formatDuration } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { CrashInput, CrashOutput } from '../../jobs/tasks/crash.js';
import { notice, paragraph } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { momentOf, refuseIfInGame } from '../incidents.js';
import { dateline } from '../replay/beat-message.js';
import { withThreadReplay } from '../replay/in-thread.js';

const crashTask: Task<CrashInput, CrashOutput> = {
  name: 'crash',
  // The lane whose processes hold the replay's memory.
  lane: 'replay',
  done({ bot, input, place, output: { tookMs, restoredFrom, corruptCheckpoints, events, duplicates, identical } }) {
    const source =
      restoredFrom === null ? 'the start of the incident' : `the checkpoint at ${formatClock(restoredFrom)}`;
    const lines = [
      `Threw away the replay's memory and recovered it from ${source} in ${formatDuration(tookMs)}.`,
      ...(corruptCheckpoints > 0 ? [`Corrupt checkpoints skipped: ${corruptCheckpoints}.`] : []),
      `${events.toLocaleString('en-US')} events: ${Math.max(0, duplicates)} duplicates counted, ${Math.max(0, -duplicates)} lost.`,
      identical ? 'Every score is as it was before.' : 'The state differs from what it was before.',
    ];
    const blocks = [dateline('💥', 'Crash test', input.cursor), paragraph(...lines)];
    return bot.outbox.post(place, { text: notice(`Crash test: ${lines[0]}`), blocks });
  },
};

function crash(request: Request): Promise<void> {
  const { bot, place } = request;
  return withThreadReplay(request, async (replay) => {
    await refuseIfInGame(bot, place, replay.incident.dir);
    if (!replay.progress) throw new InputError('The replay has nothing to lose yet. Try again in a moment.');
    const { cursor, events, digest } = replay.progress;
    await bot.run(crashTask, { ...momentOf(bot, replay), cursor, events, digest }, place);
  });
}

export const feature: Feature = {
  mentions: {
    'crash test': { help: "Throw away the replay's memory, and recover it from disk", run: crash },
    crash: { usage: '', run: crash },
  },
  actions: { crash },
  tasks: [crashTask],
};
