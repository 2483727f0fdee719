/** The time to detect and to recover. Each rests on telemetry or a marked message, or says that it is unconfirmed. */
import { formatDuration } from '../common/format.js';
import { impactOutlasts } from './classifier/telemetry-context.js';
import type { Conversation } from './conversation.js';
import type { Duration, Entry, Measured } from './model.js';
import type { Observed } from './observed.js';
import { formatMoment } from './wording.js';

export function unknown(why: string, ...restsOn: Entry[]): Duration {
  return { value: null, confirmed: false, text: `Unknown: ${why}`, sources: restsOn.flatMap(({ sources }) => sources) };
}

function measured(value: number, span: string, ...restsOn: Entry[]): Duration {
  const confirmed = restsOn.every(({ markedBy }) => markedBy !== undefined);
  const text = `${formatDuration(value)}${confirmed ? '' : ' (unconfirmed)'}, ${span}`;
  return { value, confirmed, text, sources: restsOn.flatMap(({ sources }) => sources) };
}

/** `otherwise` says why there is no first report. */
export function timeToDetect(onset: Measured, noticed: Entry | null | undefined, otherwise: string): Duration {
  if (!noticed) return unknown(otherwise);
  const report = `the first report, by ${noticed.who} at ${formatMoment(noticed.time)}`;
  if (onset.value === null) return unknown(`there is no onset to set against ${report}`, noticed);
  const value = noticed.time - onset.value;
  if (value < 0) return unknown(`${report}, is ${formatDuration(-value)} before the measured onset`, noticed);
  return measured(value, `from the onset to ${report}`, noticed);
}

export function timeToRecover(onset: Measured, observed: Observed | null, response: Conversation | null): Duration {
  const { impact } = observed?.snapshot ?? {};
  const { noticed, resolved } = response ?? {};
  if (observed && onset.value !== null && impact?.recoveredAt && impact.recoveredAt >= onset.value) {
    const duration = measured(impact.recoveredAt - onset.value, 'from the onset until the telemetry was back to usual');
    return { ...duration, sources: observed.impact()?.sources ?? [] };
  }
  if (!resolved) {
    const reasons = [
      observed && (impact ? 'the telemetry ends before any recovery' : 'no impact was measured'),
      response && 'I did not find a lasting all-clear in the thread',
    ];
    return unknown(reasons.filter(Boolean).join(', and '));
  }
  const allClear = `the all-clear from ${resolved.who} at ${formatMoment(resolved.time)}`;
  if (observed && impactOutlasts(observed.snapshot, resolved.time)) {
    return unknown(`the telemetry still shows the impact after ${allClear}`, resolved);
  }
  if (onset.value !== null && resolved.time >= onset.value) {
    return measured(resolved.time - onset.value, `from the onset to ${allClear}`, resolved);
  }
  if (!noticed || noticed.time > resolved.time)
    return unknown(`there is no onset to set against ${allClear}`, resolved);
  const bound = measured(resolved.time - noticed.time, `from the first report to ${allClear}`, noticed, resolved);
  const remedy = resolved.markedBy && !noticed.markedBy ? '. Mark the first report too, to confirm it' : '';
  return { ...bound, value: null, text: `At least ${bound.text}${remedy}` };
}
