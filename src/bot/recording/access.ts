/** The one way from Slack to what has been recorded. */
import { InputError } from '../../common/input-error.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import type { Request } from '../feature.js';
import { requirePermission } from '../permissions.js';

export interface Recording {
  /** What a task needs to read that window. */
  window(from: number, to: number): RecordedWindow;
  last(ms: number): RecordedWindow;
  /** Null where another process is the one that records. */
  status(): Promise<RecorderStatus | null>;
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
