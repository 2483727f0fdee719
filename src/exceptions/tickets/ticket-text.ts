/** Tickets in Jira's wiki markup. Whatever came from a log stays inside `{noformat}`, where Jira acts on nothing. */

import { formatMinute } from '../../common/format.js';
import { excerpt } from '../../summary/wording.js';
import type { Group } from '../store/report.js';
import { describeDevices, titleOf } from '../tables.js';
import { whereOf } from './wording.js';

const LONGEST_SUMMARY = 250;
/** Jira takes 32,767 characters. */
const ROOM_FOR_GROUPS = 28_000;
const MAX_GROUPS = 50;

export function labelsOf({ fingerprint, aliases }: Group): string[] {
  return [fingerprint, ...aliases].map((each) => `faultline-${each}`);
}

export function summaryOf(text: string): string {
  return excerpt(text, LONGEST_SUMMARY);
}

export function bodyOf(lead: string, groups: Group[]): string {
  const shown = groups.slice(0, MAX_GROUPS);
  const parts = shown.map((group) => {
    const { fingerprint, count, firstSeen, lastSeen, devices, sample } = group;
    const facts = [titleOf(group), whereOf(group), describeDevices(devices)].filter(Boolean).join('\n');
    const quoted = `${facts}\n\n${sample}`
      .slice(0, ROOM_FOR_GROUPS / shown.length - 150)
      .replace(/\{(?=noformat)/gi, '{ ');
    const when = `${formatMinute(firstSeen)} to ${formatMinute(lastSeen)} UTC`;
    return `*${fingerprint}*: ${count} from ${when}\n{noformat}\n${quoted}\n{noformat}`;
  });
  const rest = groups.length > shown.length ? [`There are ${groups.length - shown.length} more.`] : [];
  return [lead, ...parts, ...rest].join('\n\n');
}
