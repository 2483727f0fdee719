/** Which parts of a message a summary may quote, and which are action items. */
import { anyOf } from './phrases.js';

const BLAME = anyOf(
  "(?:your|his|her|their|my|whose|\\S{1,40}'s) (?:fault|mistake)|blam(?:e|ing)|(?:screwed|messed|fucked) (?:it |this )?up",
  '(?:who|you|he|she|@\\S+(?: \\S+)?) (?:broke|forgot)|stupid|idiot\\w*|careless\\w*|incompeten\\w+|sloppy',
);
const ACTION_HEADING =
  /^\W*(?:action(?: items?)?|ais?|to[ -]?dos?|follow[ -]?ups?|next steps)\s*(?:#?\d+\s*)?[*_]*(?::|\s[-–—]\s|$)[\s*_]*/i;
const ACTION_SENTENCE = anyOf(
  '^todo|(?:we|someone) (?:really |also )?(?:should|need to|needs to|must|ought to) (?:also |really )?(?:add|write|document|automate|alert|improve|create|set up|test|review|audit|update|monitor)',
  "(?:i'll|i will|we'll|we will) (?:file|open|create|write(?: up)?|add) (?:an? |the )?(?:\\S+ )?(?:ticket|issue|bug|post-?mortem|runbook|alert|test)",
);
const LIST_ITEM = /^\s*(?:[-•*◦]|\d+[.)]|\[ ?\])\s+/;

/** A sentence that points at a person is never quoted. */
export function isBlame(sentence: string): boolean {
  return BLAME.test(sentence);
}

/** A message's action items, and its other sentences. Pasted code and quotations are not the author's own words. */
export function splitMessage(text: string): { actionItems: string[]; sentences: string[] } {
  const actionItems: string[] = [];
  const sentences: string[] = [];
  let inList = false;
  for (const line of text.replace(/```.*?```/gs, '\n').split('\n')) {
    if (line.trim() === '' || line.startsWith('>')) continue;
    const heading = ACTION_HEADING.exec(line);
    inList = heading !== null || (inList && LIST_ITEM.test(line));
    if (inList) {
      actionItems.push(line.replace(heading ? ACTION_HEADING : LIST_ITEM, ''));
      continue;
    }
    for (const sentence of line.split(/(?<=[.!?])\s+/)) {
      const item = sentence.replace(ACTION_HEADING, '');
      if (item !== sentence || ACTION_SENTENCE.test(sentence.replaceAll('’', "'"))) actionItems.push(item.trim());
      else sentences.push(sentence.trim());
    }
  }
  return { actionItems: actionItems.filter((item) => item.trim() !== ''), sentences };
}
