import { loadConfig } from '../../common/config.js';
import { type Destination, receiptLines } from '../../ingest/receipt-lines.js';
import { captureSettings } from '../../ingest/servers/settings.js';
import { importSettings } from '../../ingest/settings.js';
import { captureRecording, type WindowOptions } from '../../recorder/capture.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import type { TaskContext } from '../task.js';

export type RecordingInput = RecordedWindow &
  Destination &
  Pick<WindowOptions, 'title' | 'alert' | 'self' | 'baseline' | 'subject'> & { withServers?: boolean };

/** Makes an incident of a window of the recording, and gives its receipt. */
export function run(
  { workspace, from, to, dir, withServers, ...options }: RecordingInput,
  { id, dataDir }: TaskContext,
): Promise<string[]> {
  const config = loadConfig();
  const { rename, merge } = config.section('import', importSettings);
  const sources = withServers ? config.section('capture', captureSettings).sources : [];
  return receiptLines(dir, id, (beforeCommit) =>
    captureRecording({ dir: recordingDir(dataDir, workspace) }, [from, to], dir, {
      ...options,
      sources,
      rename,
      merge,
      beforeCommit,
    }),
  );
}
