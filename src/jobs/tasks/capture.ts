/** Makes an incident from the team's monitoring servers. */
import { loadConfig } from '../../common/config.js';
import { type Destination, receiptLines } from '../../ingest/receipt-lines.js';
import { capture } from '../../ingest/servers/capture.js';
import { captureSettings } from '../../ingest/servers/settings.js';
import { parseWindow } from '../../ingest/servers/window.js';
import { importSettings } from '../../ingest/settings.js';
import { captureRecording } from '../../recorder/capture.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import type { TaskContext } from '../task.js';

/** Only times come from Slack. The servers are those in this worker's settings file. */
export interface CaptureInput extends Destination {
  from: string;
  to?: string;
  /** When it was asked for, and in which zone. */
  now: number;
  zone?: string;
  /** The workspace whose recording joins the servers, if the person may see it. */
  recordingOf?: string;
}

export function run(
  { dir, from, to, now, zone, recordingOf }: CaptureInput,
  { id, dataDir }: TaskContext,
): Promise<string[]> {
  const config = loadConfig();
  const { tz, rename, merge, redact } = config.section('import', importSettings);
  const window = parseWindow(from, to, zone ?? tz, now);
  const servers = config.section('capture', captureSettings);
  return receiptLines(dir, id, (beforeCommit) => {
    const options = { rename, merge, redact, beforeCommit };
    return recordingOf === undefined
      ? capture(window, dir, servers, options)
      : captureRecording({ dir: recordingDir(dataDir, recordingOf) }, window, dir, { ...options, ...servers });
  });
}
