/** The watch's back-test, on a window of the recording. */

import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import type { Attachment } from '../../store/message.js';
import { type BackTest, type BackTestOptions, backTest } from '../../watch/back-test.js';
import { backTestLines } from '../../watch/wording.js';
import { withScratchIncident } from '../scratch-incident.js';
import type { TaskContext } from '../task.js';

export type BackTestInput = RecordedWindow & BackTestOptions;
export type BackTestOutput = BackTest & { file: Attachment };

export async function run(
  { workspace, from, to, ...options }: BackTestInput,
  { dataDir, attach }: TaskContext,
): Promise<BackTestOutput> {
  const result = await withScratchIncident(recordingDir(dataDir, workspace), [from, to], false, (incident) =>
    backTest(incident, options),
  );
  return { ...result, file: await attach('back-test.txt', backTestLines(result).join('\n'), 'Back-test of the watch') };
}
