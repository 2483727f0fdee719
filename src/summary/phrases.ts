/**
 * What a sentence in an incident thread is doing, judged by its English wording. The rules prefer to miss a sentence
 * than to misread one, since "should we roll back?" recorded as a rollback would be an invented fact.
 */

export type Act =
  | 'noticed'
  | 'investigating'
  | 'impact'
  | 'suspected'
  | 'cause'
  | 'decided'
  | 'rolling-back'
  | 'rolled-back'
  | 'mitigation'
  | 'recovering'
  | 'resolved'
  | 'ongoing';

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`\\b(?:${patterns.join('|')})(?![\\w-])`, 'i');
}

const UNDO = '(?:roll(?:ing)?[ -]?back|roll(?:ing)? \\S+ back|revert(?:ing)?)';
const REMEDY = `(?:${UNDO}|restart|reboot|bounce|scale|fail ?over|disable|turn off|drain|flush|hotfix|redeploy|block|purge)`;
const SYMPTOM =
  '(?:errors?|[45]\\d\\ds|[45]xx|50[0-4]|time-?outs?|timing out|latency|slow(?:ness)?|fail(?:s|ing|ures?)|down|broken|' +
  'crash\\w*|oom\\w*|degraded|unavailable|unreachable|outage|spik\\w+)';
const SETTLED = '(?:resolved|fixed|recovered|over|stable|healthy|normal)';

const RULES: [Act, RegExp][] = [
  [
    'ongoing',
    anyOf(
      `still (?:\\S+ ){0,3}(?:${SYMPTOM}|high|elevated|happening|ongoing)`,
      `(?:not|\\w+n't) (?:yet |fully |actually |been )?(?:${SETTLED}|back to normal)`,
      `(?:did not|didn't|hasn't|has not) (?:help|fix|work|resolve)\\w*`,
      `${SYMPTOM} (?:\\S+ ){0,2}again`,
      `(?:it's|it is|${SYMPTOM} (?:is|are)|they're) back(?! (?:to|up|down|online|at|under|below|within))`,
      'spoke too soon|re-?open(?:ed|ing)',
    ),
  ],
  [
    'resolved',
    anyOf(
      '(?<!(?:dns|name|host|conflicts?) (?:is |was |are )?)resolved(?! (?:to|the (?:merge )?conflicts?))',
      'all[ -]clear|recovered|back (?:down )?(?:to (?:normal|baseline|usual)|up(?! to)|online)',
      '(?:incident|outage) is (?:over|closed)|closing (?:the|this) incident|standing down',
      `(?:it's|is|are|that|looks?) (?:now )?fixed|^fixed(?=\\W*$| now)`,
      '(?:healthy|stable|green|normal|working) again|errors (?:have )?(?:stopped|are gone|cleared)',
    ),
  ],
  [
    'rolled-back',
    anyOf(
      'rolled[ -]?back|rolled \\S+(?: \\S+)? back|reverted',
      '(?:roll[ -]?back|revert) (?:(?:of|to) \\S+ )*(?:is |has )?(?:now )?(?:done|completed?|finished|out|live|deployed)',
    ),
  ],
  [
    'decided',
    anyOf(
      `decision(?=:| is)|decided|agreed to|go ahead (?:and|with)|declar(?:ed|ing) (?:an? |this )?(?:incident|sev ?-?\\d|p\\d)`,
      `(?:let's|lets|let us|we'll|i'll|we will|i will|going to|gonna|please|ok(?:ay)?,?|yes,?) (?:just )?(?!rolling|reverting)${REMEDY}`,
    ),
  ],
  ['rolling-back', anyOf('rolling (?:\\S+ ){0,2}back|reverting|(?:start|kick)(?:ed|ing) (?:off )?(?:the |a )?roll[ -]?back')],
  [
    'cause',
    anyOf('root[ -]cause(?=:| is| was)|caused by|(?:cause|culprit|problem) (?:is|was)|found (?:it|the (?:cause|bug))(?=\\W|$)'),
  ],
  [
    'mitigation',
    anyOf(
      "(?:^|(?:i|we|i've|we've|i'm|we're|just|have|am) )(?:restart|reboot|bounc|disabl|drain|flush|purg|redeploy|block)(?:ed|ing)",
      'scal(?:ed|ing) (?:\\S+ )?(?:up|out|to)|fail(?:ed|ing) over|turn(?:ed|ing) off|mitigated',
      '(?:deployed|shipped|pushed) (?:a |the )?(?:hot)?fix|(?:hot)?fix is (?:out|live|deployed)',
    ),
  ],
  ['recovering', anyOf('recovering|(?:coming|going|trending) (?:back )?down|errors? (?:rate )?(?:is |are )?(?:dropping|falling)')],
  [
    'impact',
    anyOf(
      'impact(?=:)',
      `(?:customers?|users?|orders?|payments?) (?:\\S+ ){0,3}(?:affected|impacted|can't|cannot|unable|complain\\w+|report\\w*|fail(?:ed|ing))`,
      '(?:affect|impact)(?:s|ed|ing) (?:\\S+ ){0,4}(?:customers?|users?|requests|traffic)',
    ),
  ],
  ['investigating', anyOf("investigating|looking (?:into|now)|taking a look|(?:^|i'm )on it|^ack(?:ed|nowledged)?")],
  ['noticed', anyOf(SYMPTOM.replace('|down|', '|(?:is|are|went|looks|seems|s) down|'), 'alerts?|alarm|firing|paged|triggered')],
];

/** A question that is really a report, as in "anyone else seeing 500s?". */
const REPORT_AS_QUESTION = anyOf(`(?:any|some)(?:one|body) (?:else )?(?:seeing|getting|noticing) (?:\\S+ ){0,4}${SYMPTOM}`);
const QUESTION = /\?\W*$|^(?:should|shall|can|could|did|do|does|has|have|is|are|was|were|will|would) (?:we|i|you|it|this|that|any\w+|the)\b/i;
const NEGATION = anyOf("not|no|never|nobody|nothing|none|without|zero|\\w+n't|cannot");
const NOT_YET = anyOf("if|once|when|until|unless|before|after|whether|should|would|will|\\w+'ll|hope\\w*|needs?|wait\\w*|to be|about to|almost|nearly|partially|partly|mostly");
const HEDGE = anyOf('maybe|perhaps|might|may|could|possibly|probably|likely|i think|i guess');
const SUSPICION = anyOf(
  "suspect\\w*|my (?:guess|bet|theory)|(?:could|might|may) be|(?:probably|likely|think it's|looks like it's) (?:the|a|an)",
  '(?:lines? up|correlates?|coincides?) with',
);
const OTHER_TIME = anyOf('last (?:time|week|month|year)|(?:days|weeks|months) ago|next time|usually|normally');
const BLAME = anyOf(
  "(?:your|his|her|their|my|whose|\\S+'s) (?:fault|mistake)|blam(?:e|ing)|(?:screwed|messed|fucked) (?:it |this )?up",
  '(?:who|you|he|she|@\\S+(?: \\S+)?) (?:broke|forgot)|stupid|idiot\\w*|careless\\w*|incompeten\\w+|sloppy',
);
const ACTION_HEADING = /^\W*(?:action(?: items?)?|ais?|to[ -]?dos?|follow[ -]?ups?|next steps)\s*(?:#?\d+\s*)?[*_]*(?::|\s[-–—]\s|$)[\s*_]*/i;
const ACTION_SENTENCE = anyOf(
  "^todo|(?:we|someone) (?:really |also )?(?:should|need to|needs to|must|ought to) (?:also |really )?(?:add|write|document|automate|alert|improve|create|set up|test|review|audit|update|monitor)",
  "(?:i'll|i will|we'll|we will) (?:file|open|create|write(?: up)?|add) (?:an? |the )?(?:\\S+ )?(?:ticket|issue|bug|post-?mortem|runbook|alert|test)",
);
const LIST_ITEM = /^\s*(?:[-•*◦]|\d+[.)]|\[ ?\])\s+/;

/** A sentence that points at a person is never quoted. */
export function isBlame(sentence: string): boolean {
  return BLAME.test(sentence);
}

/** Everything that a sentence does, most telling first: "rolled back, all clear" does two things. */
export function actsOf(sentence: string): Act[] {
  const plain = sentence.replaceAll('’', "'").replace(/[*`]|^\W+/g, '');
  if (OTHER_TIME.test(plain) && !/\d/.test(plain)) return [];
  if (QUESTION.test(plain)) return REPORT_AS_QUESTION.test(plain) ? ['noticed'] : [];
  const acts = RULES.filter(([act, rule]) => isAsserted(plain, act, rule)).map(([act]) => act);
  if (acts.includes('ongoing')) return acts.filter((act) => act !== 'resolved' && act !== 'noticed');
  return acts.length === 0 || acts[0] === 'noticed' ? [...(SUSPICION.test(plain) ? ['suspected' as const] : []), ...acts] : acts;
}

/** Whether the rule matches, with nothing earlier in its clause that denies, postpones or doubts it. */
function isAsserted(sentence: string, act: Act, rule: RegExp): boolean {
  const match = rule.exec(sentence);
  if (!match) return false;
  const before = sentence.slice(0, match.index);
  const clause = before.split(/[,;:—–]| - | but | so /).at(-1) as string;
  if (NEGATION.test(clause) || /^(?:if|once|when|unless)\b/i.test(before)) return false;
  if (act === 'noticed' || act === 'impact') return true;
  const after = sentence.slice(match.index + match[0].length);
  if (act === 'decided' && /^ (?:not|against)\b/i.test(after)) return true;
  return !NOT_YET.test(clause) && !HEDGE.test(clause) && !(act === 'decided' && /\b(?:if|unless)\b/i.test(after));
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
      (ACTION_SENTENCE.test(sentence.replaceAll('’', "'")) ? actionItems : sentences).push(sentence.trim());
    }
  }
  return { actionItems: actionItems.filter((item) => item.trim() !== ''), sentences };
}
