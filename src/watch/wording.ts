/** What the watch says of an outage and of missing telemetry, as plain text. */
import { formatClock, formatDuration, formatList } from '../common/format.js';
import type { RecorderStatus } from '../recorder/recorder.js';
import { type Beat, deployBeats, followLead, logBeats } from '../replay/narration.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Outage, OutageThread } from '../store/outages.js';

const MAX_LEADERS = 4;

export function titleOf({ finding: { contenders }, alerts, ended }: Outage): string {
  if (contenders.length === 0) return `Alert: ${alerts[0] ?? 'something was abnormal'}`;
  return `${ended?.how === 'recovered' ? 'Recovered' : 'Outage'}: ${formatList(contenders, 3).replace(' and ', ' or ')}`;
}

export function endingOf({ ended, calmSince, finding, openedAt }: Outage): string {
  if (ended?.how === 'unexplained') return 'The engine blamed no service, and has stopped following this alert.';
  if (calmSince === null) return 'It has lasted two hours, so the watch now takes it as normal. It has not recovered.';
  const lasted = formatDuration(calmSince - (finding.onset ?? openedAt));
  return `Back to normal since ${formatClock(calmSince)} UTC, after ${lasted}.`;
}

export function missingData(quiet: RecorderStatus['quiet']): string[] {
  const each = quiet.map(({ service, since }) => `${service} since ${formatClock(since)}`);
  return each.length > 0 ? [`Missing data: nothing from ${formatList(each, 6)}. That may be only the telemetry.`] : [];
}

/** The replies that a thread has yet to hear. Updates what it has heard. */
export function beatsOf({ told: announced }: OutageThread, snapshot: Snapshot): Beat[] {
  const beats = [...deployBeats(announced, snapshot.deployments), ...logBeats(announced, snapshot.newLogs)];
  if (followLead(announced, snapshot) && announced.leads.length <= MAX_LEADERS)
    beats.push({ kind: 'leader', at: snapshot.cursor, lines: [snapshot.verdict.summary] });
  return beats.sort((a, b) => a.at - b.at);
}
