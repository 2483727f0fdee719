/**
 * The course of an outage.
 *
 *     none → open     on trouble that is confirmed, or a new alert
 *     open → ended    after a calm, or when it has lasted so long that it is the new normal
 *     ended → open    when the same service is in trouble again soon, so that a flapping one has one thread
 */
import { randomUUID } from 'node:crypto';
import { HOUR_MS } from '../common/time-units.js';
import { leaderOf, verdictLines } from '../replay/narration.js';
import { progressOf } from '../replay/progress.js';
import type { Outage, StoredAlert } from '../store/outages.js';
import type { HistoryBounds, LiveVerdict } from './live-engine.js';
import { shedLines } from './series-budget.js';

export type Turn = 'opened' | 'relapsed' | 'continued' | 'ended';

export interface Circumstances {
  workspace: string;
  now: number;
  /** Null while nothing is being recorded. */
  live: LiveVerdict | null;
  /** The engine has seen trouble for some looks in a row. */
  confirmed: boolean;
  alerts: StoredAlert[];
  calmMs: number;
}

const RELAPSE_MS = 15 * 60_000;
/** Not every Alertmanager says when an alert is resolved. */
const ALERT_HOLDS_MS = 15 * 60_000;
const LONGEST_MS = 2 * HOUR_MS;
const MAX_ALERTS = 20;

export function historyBoundsAfter(latest: Outage | undefined): HistoryBounds {
  if (!latest?.ended) return { hold: latest?.hold };
  const { ended, calmSince } = latest;
  return ended.how === 'unexplained' ? {} : { floor: calmSince ?? ended.at };
}

function findingOf(live: LiveVerdict | null): Outage['finding'] {
  if (!live)
    return {
      lines: ['No telemetry is being recorded, so there is no ranking.'],
      contenders: [],
      onset: null,
      leaders: [],
    };
  const { snapshot } = live;
  const { contenders } = snapshot.verdict;
  const onset = contenders.length > 0 ? snapshot.onset : null;
  return {
    lines: [...verdictLines(snapshot), ...shedLines(live.shed)],
    contenders,
    onset,
    leaders: progressOf(snapshot).leaders,
    leader: leaderOf(snapshot),
  };
}

function begin(
  latest: Outage | undefined,
  { workspace, now, live, confirmed, alerts }: Circumstances,
): [Outage, Turn] | null {
  if (!confirmed && !alerts.some(({ isNew }) => isNew)) return null;
  const finding = findingOf(live);
  const hold = live?.snapshot.start ?? now;
  const fresh = { finding, hold, calmSince: null, ended: null };
  const isSoon = latest?.ended && now - latest.ended.at < RELAPSE_MS;
  if (isSoon && confirmed && latest.finding.contenders.includes(finding.contenders[0]))
    return [{ ...latest, ...fresh }, 'relapsed'];
  return [{ ...fresh, id: randomUUID(), workspace, openedAt: now, from: hold, alerts: [], threads: [] }, 'opened'];
}

function carryOn(outage: Outage, { now, live, alerts, calmMs }: Circumstances): [Outage, Turn] {
  const wasNamed = outage.finding.contenders.length > 0;
  const finding = live?.ongoing || !wasNamed ? findingOf(live) : outage.finding;
  const calmSince = live?.ongoing ? null : (outage.calmSince ?? now);
  const isHeld = alerts.some(({ firing, isNew }) => isNew || (firing && now - outage.openedAt < ALERT_HOLDS_MS));
  const isCalm = calmSince !== null && now - calmSince >= calmMs && !isHeld;
  if (!isCalm && now - outage.hold < LONGEST_MS) return [{ ...outage, finding, calmSince }, 'continued'];
  const how = calmSince === null ? 'lasting' : wasNamed ? 'recovered' : 'unexplained';
  return [{ ...outage, finding, calmSince, ended: { at: now, how } }, 'ended'];
}

/** Null while there is no outage. */
export function nextTurn(latest: Outage | undefined, circumstances: Circumstances): [Outage, Turn] | null {
  const next = latest && !latest.ended ? carryOn(latest, circumstances) : begin(latest, circumstances);
  if (!next) return null;
  const added = circumstances.alerts.filter(({ isNew }) => isNew).map(({ text }) => text);
  return [{ ...next[0], alerts: [...new Set([...next[0].alerts, ...added])].slice(0, MAX_ALERTS) }, next[1]];
}
