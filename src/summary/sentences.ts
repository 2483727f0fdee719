/** The parts of a message that wording alone settles: what blames a person, and what its author gave a heading. */
import type { Role } from './model.js';

const PERSON = '(?:you|he|she|him|her|@[^\\s@]{1,80})';
const BLAME = new RegExp(
  [
    "\\b(?:your|his|her|their|my|whose|\\S{1,40}['’]s) (?:fault|mistake)\\b",
    `(?<!(?:not|n['’]t|git) )\\bblam(?:e|ing) ${PERSON}(?!\\w)`,
    `(?<!\\w)(?:who|${PERSON})(?: \\S{1,40})? (?:broke|forgot|(?:screwed|messed|fucked) (?:it |this )?up|(?:is|are) to blame)\\b`,
    `(?<!\\w)${PERSON}(?:\\S{0,3} \\S{1,20}){0,2}? (?:stupid|careless|sloppy)\\b`,
    '\\b(?:(?:stupid|careless|sloppy) of|idiots?|morons?|incompeten\\w+)\\b',
  ].join('|'),
  'i',
);
const CLAUSE_END = /([,;.!?]\s+|\n| but | [-–—] )/;
const OMISSION = '[…]';

const HEADING = '(?:action(?: items?)?|ais?|to[ -]?dos?|follow[ -]?ups?|next steps)';
/** At the start of a line or a sentence: a heading and its colon, or a bare "TODO". */
const ACTION_HEADING = new RegExp(
  `(?<=^|[.!?] )[^\\w\\n]{0,6}(?:${HEADING}(?: ?#?\\d+)?[*_]{0,2} ?(?::|[-–—] |$)|todo )[\\s*_]*`,
  'i',
);
const LIST_ITEM = /^\s{0,20}(?:[-•*◦]|\d+[.)]|\[ ?\])\s+/;
const NOTHING = /^(?:none|nothing|n\/a|tbd)?\W*$/i;

const ROLE_HEADINGS: [Role, RegExp][] = [
  ['cause', /^[^\w>]{0,3}(?:root[ -]cause|cause|rca)[*_]{0,2}:(.*)/im],
  ['impact', /^[^\w>]{0,3}(?:(?:customer|user) )?impact[*_]{0,2}:(.*)/im],
  ['mitigation', /^[^\w>]{0,3}(?:mitigation|workaround)[*_]{0,2}:(.*)/im],
];
const OPEN_QUESTION = /\b(?:unknown|unclear|tbd|tbc|yet|investigating|none|maybe|possibly|suspect\w*)\b|\?|^\W*$/i;

/** The roles that a message claims outright, as "Root cause: DNS" does and "Root cause: unknown" does not. */
export function headedRoles(text: string): Role[] {
  return ROLE_HEADINGS.filter(([, heading]) => !OPEN_QUESTION.test(heading.exec(text)?.[1] ?? '')).map(
    ([role]) => role,
  );
}

/** Leaves out each clause that points at a person. The rest stays, since it often holds the cause. */
export function withoutBlame(text: string): string {
  return text
    .split(CLAUSE_END)
    .map((clause) => (BLAME.test(clause) ? OMISSION : clause))
    .join('');
}

/** What a message heads as action items, and its other words. Pasted code and quotations head nothing. */
export function splitActionItems(text: string): { actionItems: string[]; rest: string } {
  const actionItems: string[] = [];
  const rest: string[] = [];
  let inList = false;
  let inCode = false;
  for (const line of text.split('\n')) {
    const isPasted = inCode || line.startsWith('>') || line.startsWith('```');
    if (line.split('```').length % 2 === 0) inCode = !inCode;
    const heading = isPasted ? null : ACTION_HEADING.exec(line);
    inList = heading !== null || (inList && (LIST_ITEM.test(line) || line.trim() === ''));
    if (heading) {
      rest.push(line.slice(0, heading.index));
      actionItems.push(line.slice(heading.index + heading[0].length));
    } else if (inList) actionItems.push(line.replace(LIST_ITEM, ''));
    else rest.push(line);
  }
  return { actionItems: actionItems.filter((item) => !NOTHING.test(item)), rest: rest.join('\n').trim() };
}
