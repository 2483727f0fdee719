/** What of the recording makes an outage's incident, and which of the episodes in it the verdict is to be on. */
import { formatMinute } from '../common/format.js';
import type { WindowOptions } from '../recorder/capture.js';
import type { RecordedWindow } from '../recorder/recorded-window.js';
import type { Outage } from '../store/outages.js';

export type OutageWindow = RecordedWindow & Pick<WindowOptions, 'alert' | 'baseline' | 'subject'> & { title: string };

export function windowOf(outage: Outage, now: number): OutageWindow {
  const { workspace, from, openedAt, alerts, harmSince, symptom, suspects: services } = outage;
  const subject = harmSince === undefined ? { symptom } : { focus: { at: Math.round(harmSince), services } };
  return {
    workspace,
    from,
    to: now,
    title: `Outage ${formatMinute(openedAt)}`,
    alert: alerts[0],
    baseline: 0,
    subject,
  };
}
