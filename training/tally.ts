/** Counts how much of what mattered in a thread was shown, and how much of what was shown was right. */
import { ROLES, type Role } from '../src/summary/model.js';

export interface Outcome<Id> {
  shown: Record<Role, Id[]>;
  accepted: Record<Role, Id[]>;
}

export interface Tally {
  found: number;
  toFind: number;
  right: number;
  shown: number;
}

/** Each mitigation and action item is a thing to find. Each other role is one thing, found by any of its messages. */
export function tally<Id>(outcomes: Outcome<Id>[], roles: readonly Role[] = ROLES): Tally {
  const total = { found: 0, toFind: 0, right: 0, shown: 0 };
  for (const { shown, accepted } of outcomes) {
    for (const role of roles) {
      const right = shown[role].filter((id) => accepted[role].includes(id)).length;
      const most = role === 'mitigation' || role === 'action_items' ? Number.POSITIVE_INFINITY : 1;
      total.found += Math.min(right, most);
      total.toFind += Math.min(accepted[role].length, most);
      total.right += right;
      total.shown += shown[role].length;
    }
  }
  return total;
}

function describeTally({ found, toFind, right, shown }: Tally): string {
  const share = (part: number, whole: number): string => `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
  return `found ${share(found, toFind)}, right ${share(right, shown)}`;
}

export function printTallies<Id>(outcomes: Outcome<Id>[]): void {
  for (const role of ROLES) console.log(`${role.padEnd(13)} ${describeTally(tally(outcomes, [role]))}`);
  console.log(`${'all'.padEnd(13)} ${describeTally(tally(outcomes))}`);
}
