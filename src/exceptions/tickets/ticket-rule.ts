/** Decides what to tell Jira. It only writes to the store; send-write.ts does the rest. */

import { formatMinute } from '../../common/format.js';
import { DAY_MS } from '../../common/time-units.js';
import type { Database } from '../../store/database.js';
import type { Place } from '../../store/message.js';
import type { Rule } from '../settings.js';
import { exceptionGroups, type Group, type Scope } from '../store/report.js';
import {
  addTicket,
  addWrite,
  assignTicket,
  deciding,
  hasHeldBefore,
  holdForDigest,
  type Reason,
  releaseHeld,
  ticketsSince,
} from '../store/tickets.js';
import { titleOf, UNKNOWN } from '../tables.js';
import { type Jira, MAX_LABELS_PER_SEARCH } from './jira.js';
import { bodyOf, labelsOf, summaryOf } from './ticket-text.js';
import { releaseOf } from './wording.js';

/** The release in which an exception was first seen, if its version is known. */
function deployOf({ places }: Group): string | null {
  const first = places.reduce((a, b) => (b.firstSeen < a.firstSeen ? b : a));
  return first.version === UNKNOWN ? null : releaseOf(first);
}

async function attach(db: Database, ticket: number, lead: string, groups: Group[], place?: Place): Promise<void> {
  await assignTicket(
    db,
    ticket,
    groups.map(({ id }) => id),
  );
  await addWrite(db, ticket, {
    key: groups[0].fingerprint,
    body: bodyOf(lead, groups),
    labels: groups.flatMap(labelsOf),
    place,
  });
}

/** Call it inside `deciding`, with groups that have no ticket. */
export async function openTicket(
  db: Database,
  workspace: string,
  reason: Reason,
  groups: Group[],
  now: number,
  place?: Place,
): Promise<void> {
  const deploy = reason === 'rule' ? deployOf(groups[0]) : null;
  const summary =
    reason === 'digest'
      ? `Exceptions past the daily cap: ${groups.length}`
      : groups.length > 1
        ? `${deploy}: ${groups.length} new exceptions`
        : `${releaseOf(groups[0].places[0])}: ${titleOf(groups[0])}`;
  const ticket = await addTicket(db, workspace, reason, summaryOf(summary), deploy, now);
  await attach(db, ticket, 'Filed by faultline.', groups, place);
}

function wantsTicket({ ticket, standing }: Group): boolean {
  return ticket === null && (standing === 'open' || standing === 'came back');
}

/** Files tickets for exceptions that passed the threshold within a day, and a digest of those that yesterday's cap held. */
export function applyRule(db: Database, scope: Scope, rule: Rule, now: number): Promise<void> {
  return deciding(db, async () => {
    const today = now - (now % DAY_MS);
    const recent = await exceptionGroups(db, { ...scope, since: now - DAY_MS });
    const due = recent.filter(
      (group) =>
        wantsTicket(group) &&
        group.heldAt === null &&
        group.count >= rule.threshold &&
        (rule.errorLines || group.language !== 'log'),
    );
    const tickets = await ticketsSince(db, scope.workspace, now - DAY_MS);
    let room =
      rule.dailyCap - tickets.filter(({ reason, createdAt }) => reason === 'rule' && createdAt >= today).length;
    // Where an exception began can only be told from its whole history.
    const history = due.length > 0 ? await exceptionGroups(db, scope) : [];
    const related = new Map<string | number, Group[]>();
    for (const group of history.filter(({ id }) => due.some((each) => each.id === id))) {
      const key = (group.firstSeen >= now - DAY_MS && deployOf(group)) || group.id;
      related.set(key, [...(related.get(key) ?? []), group]);
    }
    for (const [deploy, groups] of related) {
      const earlier = tickets.find((ticket) => ticket.deploy === deploy);
      if (earlier) await attach(db, earlier.id, 'The same release has more new exceptions.', groups);
      else if (room-- > 0) await openTicket(db, scope.workspace, 'rule', groups, now);
      else
        await holdForDigest(
          db,
          groups.map(({ id }) => id),
          now,
        );
    }
    if (!(await hasHeldBefore(db, scope.workspace, today))) return;
    const held = (await exceptionGroups(db, scope)).filter(
      (group) => wantsTicket(group) && group.heldAt !== null && group.heldAt < today,
    );
    if (held.length > 0) await openTicket(db, scope.workspace, 'digest', held, now);
    await releaseHeld(db, scope.workspace, today);
  });
}

/** Comments, once for each time that it was resolved here or in Jira, on the ticket of an exception that has come back. */
export async function noteRegressions(db: Database, scope: Scope, jira: Jira, now: number): Promise<void> {
  const active = await exceptionGroups(db, { ...scope, since: now - DAY_MS });
  const filed = active.filter(({ issue, standing }) => issue !== null && standing !== 'muted');
  for (let from = 0; from < filed.length; from += MAX_LABELS_PER_SEARCH) {
    const groups = filed.slice(from, from + MAX_LABELS_PER_SEARCH);
    const issues = await jira.withLabels(groups.map((group) => labelsOf(group)[0]));
    for (const group of groups) {
      const resolvedAt = Math.max(
        group.resolvedAt ?? 0,
        issues.find(({ key }) => key === group.issue)?.resolvedAt ?? 0,
      );
      if (group.ticket === null || resolvedAt === 0 || group.lastSeen <= resolvedAt) continue;
      const body = bodyOf(`This was resolved at ${formatMinute(resolvedAt)} UTC and has come back.`, [group]);
      await addWrite(db, group.ticket, { key: `${group.fingerprint}-back-${resolvedAt}`, body, labels: [] });
    }
  }
}
