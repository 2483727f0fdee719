/** The data for a report's chart. */
import { formatPeriod } from '../../common/format.js';
import { MINUTE_MS } from '../../common/time-units.js';
import { describeLength } from '../../incident/typed-window.js';
import type { Database } from '../../store/database.js';
import { titleOf } from '../tables.js';
import { shortFingerprint } from '../tickets/wording.js';
import { countsOverTime, type Group, type Scope } from './report.js';

export interface Series {
  measure: string;
  title: string;
  subtitle: string;
  lines: { name: string; points: { time: number; value: number }[] }[];
}

const MAX_STEPS = 120;
const DAY_MINUTES = 1440;
const STEP_MINUTES = [1, 5, 15, 60, 360];

/** The groups' counts over time, in steps that suit how long they have been occurring. */
export async function seriesOf(db: Database, scope: Scope, groups: Group[]): Promise<Series> {
  const first = Math.min(...groups.map(({ firstSeen }) => firstSeen));
  const last = Math.max(...groups.map(({ lastSeen }) => lastSeen));
  const needed = (last - first) / MINUTE_MS / MAX_STEPS;
  const minutes = STEP_MINUTES.find((step) => step >= needed) ?? Math.ceil(needed / DAY_MINUTES) * DAY_MINUTES;
  const stepMs = minutes * MINUTE_MS;
  const cells = await countsOverTime(
    db,
    scope,
    groups.map(({ id }) => id),
    minutes,
  );
  const counts = new Map(cells.map(({ id, time, count }) => [`${id} ${time}`, count]));
  // One step before the first shows the rise from nothing.
  const start = (Math.floor(first / stepMs) - 1) * stepMs;
  const times = Array.from({ length: Math.floor((last - start) / stepMs) + 1 }, (_, index) => start + index * stepMs);
  const top = cells.reduce((a, b) => (b.count > a.count ? b : a));
  const per = minutes === 1 ? 'minute' : describeLength(stepMs);
  const leader = groups.find(({ id }) => id === top.id) ?? groups[0];
  const name =
    leader.language === 'log'
      ? `Error line ${shortFingerprint(leader.fingerprint)}`
      : titleOf({ ...leader, message: '', frame: '' });
  return {
    measure: `occurrences per ${per}`,
    title: `${name} peaked at ${top.count} per ${per}`,
    subtitle: `Seen ${formatPeriod(first, last)}`,
    lines: groups.map((group) => ({
      name: `${shortFingerprint(group.fingerprint)} ${titleOf(group)}`,
      // A count is level across its step. A slope up to it would show exceptions before there were any.
      points: times.flatMap((time) => {
        const value = counts.get(`${group.id} ${time}`) ?? 0;
        return [time, time + stepMs - 1].map((edge) => ({ time: edge, value }));
      }),
    })),
  };
}
