/** The replies in an outage's thread. Each thing is told once, and however many have been, the next is told too. */
import { type Beat, deployBeats, isNews, logBeats, nothingAnnounced } from '../replay/narration.js';
import type { Outage } from '../store/outages.js';
import type { Announced } from '../store/replays.js';
import type { Account } from './account.js';

/** Who is hurt, the cause, and what to do. */
const DIAGNOSIS_LINES = 3;

/** A suspect that takes the lead, another culprit beside it, or a fault of another kind. */
function verdictBeats(told: Announced, { finding, causes }: Outage, now: number): Beat[] {
  const { contenders, isShared, lines } = finding;
  if (contenders.length === 0) return [];
  // While two are too close to call, their order is noise.
  const isNewLeader = !contenders.includes(told.leads.at(-1)?.service ?? '');
  if (isNewLeader) told.leads.push({ service: contenders[0], at: now });
  const isNewVerdict = isNews(
    told,
    'verdict',
    isShared || contenders.length === 1 ? contenders.toSorted() : 'undecided',
    causes?.at(-1)?.fault,
  );
  if (!isNewLeader && !isNewVerdict) return [];
  return [{ kind: isNewLeader ? 'leader' : 'verdict', at: now, lines: lines.slice(0, DIAGNOSIS_LINES) }];
}

/** What a new thread has heard from its first message. */
export function firstTold(outage: Outage, now: number): Announced {
  const told = { ...nothingAnnounced(), anomaly: true };
  verdictBeats(told, outage, now);
  return told;
}

/** The replies that a thread has yet to hear. Updates what it has heard. */
export function newsOf(told: Announced, outage: Outage, account: Account | undefined, now: number): Beat[] {
  return [
    ...deployBeats(told, account?.deployments ?? []),
    // A replay limits its replies about logs by counting them.
    ...logBeats({ ...told, logs: 0 }, account?.newLogs ?? []),
    ...verdictBeats(told, outage, now),
  ].sort((a, b) => a.at - b.at);
}
