import { loadConfig } from '../../common/config.js';
import { type Destination, receiptLines } from '../../ingest/receipt-lines.js';
import { importSettings } from '../../ingest/settings.js';
import { captureRecording, type WindowOptions } from '../../recorder/capture.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import type { TaskContext } from '../task.js';

export type RecordingInput = RecordedWindow &
  Destination &
  Pick<WindowOptions, 'title' | 'alert' | 'self' | 'baseline'>;

/** Makes an incident of a window of the recording, and gives its receipt. */
export function run(
  { workspace, from, to, dir, ...options }: RecordingInput,
  { id, dataDir }: TaskContext,
): Promise<string[]> {
  const { rename, merge } = loadConfig().section('import', importSettings);
  return receiptLines(dir, id, (beforeCommit) =>
    captureRecording({ dir: recordingDir(dataDir, workspace) }, [from, to], dir, {
      ...options,
      rename,
      merge,
      beforeCommit,
    }),
  );
}
