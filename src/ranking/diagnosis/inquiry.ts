/** The third question: what is it? An inquiry is all that is known of one culprit during one episode. */

import { formatValue } from '../../common/format.js';
import type { Service } from '../../engine/state.js';
import type { TableName } from '../../engine/tables.js';
import type { Blame } from '../accounting/account.js';
import type { Period } from '../accounting/period.js';
import type { Finding } from '../finding.js';
import type { Harm } from '../harm/harm.js';
import type { Fact, FaultKind } from '../result.js';
import type { Survey } from '../survey.js';
import { possessive, usualShare } from '../wording.js';

export interface Inquiry {
  survey: Survey;
  period: Period;
  service: Service;
  /** Its shares of the harm, and what is odd about it at that time. Largest first. */
  blames: Blame[];
  findings: Finding[];
  harms: Harm[];
}

export interface Mechanism {
  fault: FaultKind;
  /** What follows the culprit's name, such as `throws TypeError`. */
  does: string;
  /** What to do, unless there is a change to undo. */
  next: string;
  /** What it rests on. */
  facts: Omit<Fact, 'part'>[];
}

/** One way in which things break. It gives null unless the evidence shows that way. */
export type Explainer = (inquiry: Inquiry) => Mechanism | null;

/** A fact that a sentence of the diagnosis rests on. */
export function supporting(
  { period }: Inquiry,
  signal: TableName,
  measure: string,
  value: number,
  text: string,
): Omit<Fact, 'part'> {
  return { signal, measure, time: period.since, until: period.until, value, usual: null, unit: '', text, related: [] };
}

export function valueAndUsual({ value, usual, unit }: Pick<Fact, 'value' | 'usual' | 'unit'>): string {
  return `${formatValue(value, unit)}, usually ${unit === 'share' ? usualShare(usual ?? 0) : formatValue(usual ?? 0, unit)}`;
}

/** A fact's sentence, to follow one that has just named the culprit. */
export function aboutIt({ service: { name } }: Inquiry, { text }: Pick<Fact, 'text'>): string {
  const pronouns = [
    [` ${possessive(name)} `, ' its '],
    [` the new ${name} instance`, ' its new instance'],
    [`\` at ${name} `, '` '],
    [` to ${name} `, ' to it '],
  ];
  const told = pronouns.reduce((sentence, [long, short]) => sentence.replace(long, short), ` ${text}`).slice(1);
  return told.startsWith(`${name} `) ? `it${told.slice(name.length)}` : told;
}

export function lengthOfPeriod({ period, survey }: Inquiry): number {
  return (period.until ?? survey.now) - period.since;
}
