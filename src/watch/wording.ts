/** What the watch says of an outage, of missing telemetry and of a back-test, as plain text. */
import { counted, formatClock, formatDuration, formatList, formatMinute } from '../common/format.js';
import type { RecorderStatus } from '../recorder/recorder.js';
import type { Outage } from '../store/outages.js';
import type { BackTest, WouldBeThread } from './back-test.js';

export function isOnlyAnAlert({ finding, harmSince }: Outage): boolean {
  return finding.contenders.length === 0 && harmSince === undefined;
}

export function titleOf(outage: Outage): string {
  const { finding, alerts, ended, hurt = [] } = outage;
  if (isOnlyAnAlert(outage)) return `Alert: ${alerts[0] ?? 'something was abnormal'}`;
  const names = formatList(finding.contenders, 3);
  const blamed = finding.isShared ? names : names.replace(' and ', ' or ');
  return `${ended?.how === 'recovered' ? 'Recovered' : 'Outage'}: ${blamed || `harm at ${formatList(hurt, 2)}`}`;
}

export function endingOf({ ended, calmSince, finding, openedAt }: Outage): string {
  if (ended?.how === 'unexplained')
    return 'No harm shows in the telemetry, so the watch has stopped following this alert.';
  if (calmSince === null) {
    const lasted = formatDuration(Number(ended?.at) - openedAt);
    return `It has lasted ${lasted}, so the watch now takes it as normal. It has not recovered.`;
  }
  const lasted = formatDuration(calmSince - (finding.onset ?? openedAt));
  return `Back to normal since ${formatClock(calmSince)} UTC, after ${lasted}.`;
}

export function missingData(quiet: RecorderStatus['quiet']): string[] {
  const each = quiet.map(({ service, since }) => `${service} since ${formatClock(since)}`);
  return each.length > 0 ? [`Missing data: nothing from ${formatList(each, 6)}. That may be only the telemetry.`] : [];
}

export function threadLines({ opened, closed, culprits, lines }: WouldBeThread): string[] {
  const until = closed === null ? 'still open at the end' : `closed after ${formatDuration(closed - opened)}`;
  const when = `${formatMinute(opened).slice(0, -5)}${formatClock(opened)}`;
  return [`${when}  ${culprits.join(', then ') || 'Cause not clear'} (${until})`, ...lines.slice(0, 2)];
}

/** A back-test's result, for a person. */
export function backTestLines({ start, end, threads }: BackTest): string[] {
  const count = threads.length > 0 ? counted(threads.length, 'thread') : 'no thread';
  const period = `In the ${formatDuration(end - start)} from ${formatMinute(start)} UTC`;
  return [
    `${period}, the watch would have opened ${count}.`,
    ...threads.flatMap((thread) => ['', ...threadLines(thread)]),
  ];
}
