/** What other systems are told of an outage: that it started, whom the engine blames, and that it ended. */
import { randomUUID } from 'node:crypto';
import type { OutageEvent } from '../store/message.js';
import type { Outage } from '../store/outages.js';
import type { Turn } from './outage-course.js';
import { endingOf, titleOf } from './wording.js';

const isoTime = (time: number): string => new Date(time).toISOString();

/** While several are too close to call their order is noise, so only a new name, or a choice among them, is news. */
function isNewDiagnosis({ finding: { contenders }, notifiedCulprits = [] }: Outage): boolean {
  if (contenders.length === 0) return false;
  return !notifiedCulprits.includes(contenders[0]) || (contenders.length === 1 && notifiedCulprits.length > 1);
}

/** The events that this turn calls for, in order. Notes in `outage` whom they name. */
export function eventsOf(outage: Outage, turn: Turn, now: number): OutageEvent[] {
  const { id, openedAt, finding, alerts, ended } = outage;
  const eventOf = (event: OutageEvent['event'], summary: string): OutageEvent => ({
    id: randomUUID(),
    event,
    time: isoTime(now),
    summary,
    outage: {
      id,
      opened: isoTime(openedAt),
      onset: finding.onset === null ? null : isoTime(finding.onset),
      culprits: finding.contenders,
      details: finding.lines,
      alerts,
      outcome: ended?.how === 'unwatched' ? null : (ended?.how ?? null),
    },
  });
  const events: OutageEvent[] = [];
  if (turn === 'opened' || turn === 'relapsed') {
    outage.notifiedCulprits = [];
    events.push(eventOf('started', `${titleOf(outage)}. ${finding.lines[0]}`));
  }
  if (isNewDiagnosis(outage)) {
    outage.notifiedCulprits = finding.contenders;
    events.push(eventOf('diagnosed', finding.lines[0]));
  }
  if (turn === 'ended') events.push(eventOf('ended', `${titleOf(outage)}. ${endingOf(outage)}`));
  return events;
}
