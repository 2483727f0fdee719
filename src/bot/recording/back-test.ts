/** `watch back-test`: the threads that a watch would have opened over the recording. It opens none, and pages nobody. */
import { formatList } from '../../common/format.js';
import { DAY_MS } from '../../common/time-units.js';
import { takeWindow } from '../../incident/typed-window.js';
import type { BackTestInput, BackTestOutput } from '../../jobs/tasks/back-test.js';
import { recorderSettings } from '../../recorder/settings.js';
import { parseScope } from '../../watch/scope.js';
import { backTestLines, threadLines } from '../../watch/wording.js';
import { notice, paragraph, prose, smallPrint } from '../blocks.js';
import type { Request, Task } from '../feature.js';
import { recordingFor } from './access.js';

/** The latest are shown, and a file lists them all. */
const MAX_SHOWN = 10;

export const backTestTask: Task<BackTestInput, BackTestOutput> = {
  name: 'back-test',
  async done({ bot, place, output }) {
    const { threads, unknown, file } = output;
    const [summary] = backTestLines(output);
    const blocks = [
      smallPrint(
        '*Back-test* of the watch, without alerts',
        threads.length > MAX_SHOWN && `the last ${MAX_SHOWN}; the file has them all`,
      ),
      paragraph(summary, ...(unknown.length > 0 ? [`No telemetry came from ${formatList(unknown)}.`] : [])),
      ...threads.slice(-MAX_SHOWN).map((thread) => prose(threadLines(thread))),
    ];
    await bot.outbox.post(place, {
      text: notice(summary),
      blocks,
      files: threads.length > MAX_SHOWN ? [file] : undefined,
    });
  },
};

export async function askForBackTest(request: Request): Promise<void> {
  const { bot } = request;
  const [names, ms] = takeWindow(request.text, DAY_MS);
  const { calm: calmMs } = bot.config.section('recorder', recorderSettings);
  const window = (await recordingFor(request)).last(ms);
  await request.run(backTestTask, { ...window, scope: parseScope(names), scorer: bot.scorer, calmMs });
}
