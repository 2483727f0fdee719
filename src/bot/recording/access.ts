/** The one way from Slack to what has been recorded. */
import { InputError } from '../../common/input-error.js';
import { captureSettings } from '../../ingest/servers/settings.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import type { Request } from '../feature.js';
import { isAllowed, requirePermission } from '../permissions.js';

export interface Recording {
  /** What a task needs to read that window. */
  window(from: number, to: number): RecordedWindow;
  last(ms: number): RecordedWindow;
  /** Null where another process is the one that records. */
  status(): Promise<RecorderStatus | null>;
}

/** Whether there are servers to join with the recording, which this person may read. */
export async function hasServersFor(request: Request): Promise<boolean> {
  return request.bot.config.section('capture', captureSettings).sources.length > 0 && isAllowed(request, 'capture');
}

/** The recording, if the operator lets this person see it. A watch is asked for once, by whoever starts it. */
export async function recordingFor(request: Request): Promise<Recording> {
  await requirePermission(request, 'recorder');
  const { bot, place } = request;
  const status = bot.recorderStatus;
  if (!status) throw new InputError('The recorder is not running. docs/recording.md says how to turn it on.');
  const { workspace } = place;
  return {
    window: (from, to) => ({ workspace, from, to }),
    last: (ms) => {
      const to = Date.now();
      return { workspace, from: to - ms, to };
    },
    status,
  };
}
