/** `capture`: an incident from the team's monitoring servers. */
import { formatMinute } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { CaptureInput } from '../../jobs/tasks/capture.js';
import type { Feature, Request, Task } from '../feature.js';
import { destinationFor, type NewIncident, postReceipt, zoneOf } from '../new-incident.js';
import { isAllowed, requirePermission } from '../permissions.js';
import { hasServersFor } from '../recording/access.js';

const captureTask: Task<CaptureInput & NewIncident, string[]> = { name: 'capture', done: postReceipt };

async function capture(request: Request): Promise<void> {
  await requirePermission(request, 'capture');
  const text = request.text.trim().replace(/\s+/g, ' ') || 'last 30m';
  const [, from, to] =
    /^(?:last |from )?(\d[\w :+./-]{0,40}?)(?: ago)?(?: (?:to|for) ([\w :+./-]{1,40}))?$/i.exec(text) ?? [];
  if (!from) throw new InputError('Give a window, such as "last 30m" or "2026-03-02 10:00 to 2026-03-02 10:30".');
  const now = Date.now();
  const destination = await destinationFor(request, `capture ${formatMinute(now).replace(':', '')}`);
  const joins = request.bot.recorderStatus && (await hasServersFor(request)) && (await isAllowed(request, 'recorder'));
  const recordingOf = joins ? request.place.workspace : undefined;
  await request.tell('Asking the servers. The receipt will follow here.');
  await request.run(captureTask, { ...destination, from, to, now, recordingOf, zone: await zoneOf(request) });
}

export const feature: Feature = {
  commands: {
    capture: {
      usage: '[last 30m | FROM to TO]',
      help: "Make an incident from the team's monitoring servers",
      run: capture,
    },
  },
  tasks: [captureTask],
};
