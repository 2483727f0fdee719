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

/** Any of these patterns, as whole words in any letter case. */
export function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`\\b(?:${patterns.join('|')})(?![\\w-])`, 'i');
}

const UNDO = '(?:roll[ -]?back|roll \\S+ back|revert)';
const REMEDY = `(?:${UNDO}|restart|reboot|bounce|scale|fail ?over|disable|turn off|drain|flush|hotfix|redeploy|block|purge)`;
const SYMPTOM =
  '(?:errors?|[45]\\d\\ds|[45]xx|50[0-4]|time-?outs?|timing out|latency|slow(?:ness)?|fail(?:s|ing|ures?)|broken|' +
  "(?:is|are|it's|went|looks|seems) down(?! to)|" +
  'crash\\w*|oom\\w*|degraded|unavailable|unreachable|outage|spik\\w+|exceptions?|not (?:working|loading|responding))';
const SETTLED = '(?:resolved|fixed|recovered|over|stable|healthy|normal)';

const RULES: [Act, RegExp][] = [
  [
    'ongoing',
    anyOf(
      `still (?!look|check|investigat|read|watch|monitor)(?:\\S+ ){0,3}(?:${SYMPTOM}|down(?! to)|high|elevated|happening|ongoing)`,
      `(?:not|\\w+n't) (?:yet |fully |actually |been )?(?:${SETTLED}|back to normal)`,
      `(?:did not|didn't|hasn't|has not) (?:help|fix|work|resolve)\\w*`,
      `${SYMPTOM} (?:(?:is|are|up) )*again`,
      `(?:it's|it is|${SYMPTOM} (?:is|are)|they're) back(?! (?:to|up|down|online|at|under|below|within))`,
      '(?:errors|latency|error rate) (?:is|are) (?:back up|(?:climbing|rising) again)',
      `${SYMPTOM} (?:continues?|persists?)`,
      'spoke too soon|re-?open(?:ed|ing)',
    ),
  ],
  [
    'resolved',
    anyOf(
      '(?<!(?:dns|name|host|conflicts?) (?:is |was |are )?)resolved(?! (?:to|my|an?|the (?!incident|outage|issue|alert)\\w+))',
      'all[ -]clear|recovered|(?:back|returned) (?:down )?(?:to|at) (?:normal|baseline|usual)|(?:errors?|rate) (?:is |are )?back to (?:zero|0%?)|back online',
      "(?:is|are|it's|we're) back up(?! to)",
      '(?:incident|outage) (?:is )?(?:over|closed)|closing (?:the|this) incident|standing down',
      `(?:it's|is|are|that|looks?) (?:now )?fixed(?! in)|^fixed(?=\\W*$| now)`,
      '(?:healthy|stable|green|normal|working) again|errors (?:have )?(?:stopped|are gone|cleared)',
      "we're (?:all )?good now|no longer (?:affected|impacted)",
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
      `(?:let's|lets|let us|we'll|i'll|we will|i will|going to|gonna|please|ok(?:ay)?,?|yes,?) (?:just )?${REMEDY}`,
    ),
  ],
  [
    'rolling-back',
    anyOf(
      'rolling (?:\\S+ ){0,2}back|reverting|(?:start|kick)(?:ed|ing) (?:off )?(?:the |a )?roll[ -]?back',
      'roll[ -]?back (?:is |has )?(?:started|in progress|under ?way|running)',
    ),
  ],
  [
    'cause',
    anyOf(
      'root[ -]cause(?=:| is| was)|caused by|(?:cause|culprit) (?:is|was)|problem was|found (?:it|the (?:cause|bug))(?=\\W|$)',
    ),
  ],
  [
    'mitigation',
    anyOf(
      "(?:^|(?:i|we|i've|we've|i'm|we're|just|have|am) )(?:restart|reboot|bounc|disabl|drain|flush|purg|redeploy|block|kill|bump|increas|rais)(?:ed|ing)(?! (?:an?|this|it) )",
      'scal(?:ed|ing) (?:\\S+ )?(?:up|out|to)|fail(?:ed|ing) over|turn(?:ed|ing) off|mitigated',
      '(?:deployed|shipped|pushed) (?:a |the )?(?:hot)?fix|(?:hot)?fix is (?:out|live|deployed)',
    ),
  ],
  [
    'recovering',
    anyOf('recovering|(?:coming|going|trending) (?:back )?down|errors? (?:rate )?(?:is |are )?(?:dropping|falling)'),
  ],
  [
    'impact',
    anyOf(
      'impact(?=:)',
      `(?:customers?|users?|orders?|payments?) (?:(?!not? )\\S+ ){0,3}(?:affected|impacted|can't|cannot|unable|complain\\w+|report\\w*|fail(?:ed|ing))`,
      '(?:affect|impact)(?:s|ed|ing) (?:\\S+ ){0,4}(?:customers?|users?|requests|traffic)',
    ),
  ],
  ['investigating', anyOf("investigating|looking (?:into|now)|taking a look|(?:^|i'm )on it|^ack(?:ed|nowledged)?")],
  [
    'noticed',
    anyOf(
      SYMPTOM,
      'alerts?|alarm|firing|paged|triggered|sev ?-?\\d',
      "jumped|pegged|maxed out|through the roof|something(?:'s| is) (?:wrong|off)|looks? (?:off|wrong|bad)",
    ),
  ],
];

/** A question that is really a report, as in "anyone else seeing 500s?". */
const REPORT_AS_QUESTION = anyOf(
  `(?:any|some)(?:one|body) (?:else )?(?:seeing|getting|noticing) (?:\\S+ ){0,4}${SYMPTOM}`,
  '(?:down|slow|broken|failing) for (?:any|some)(?:one|body)',
);
const QUESTION =
  /\?\W*$|^(?:should|shall|can|could|did|do|does|has|have|is|are|was|were|will|would) (?:we|i|you|it|this|that|any\w+|the)\b/i;
const NEGATION = anyOf("not|no|never|nobody|nothing|none|without|zero|\\w+n't|cannot");
const NOT_YET = anyOf(
  "if|once|when|until|unless|before|whether|should|would|will|\\w+'ll|hope\\w*|needs?|wait\\w*|to be|about to|almost|nearly|partially|partly|mostly|after (?:it|this|that) is",
);
const HEDGE = anyOf(
  'maybe|perhaps|might|may|could|possibly|probably|likely|i think|i guess',
  '(?:think\\w*|how|what|talk\\w*) about|consider\\w*|suggest\\w*|propos\\w+|recommend\\w*|instead of|against|worth|options?',
);
/** What follows a phrase and takes it back: "rolling back would lose data", "the cause is unknown". */
const TAKEN_BACK: Partial<Record<Act, RegExp>> = {
  'rolling-back': /^ (?:\S+ )?(?:would|will|won't|could|might|may|is|isn't|seems|takes|means)\b/i,
  decided: /\b(?:if|unless)\b/i,
  cause: /^(?::| is| was)? (?:still )?(?:unknown|unclear|not|tbd)\b/i,
};
const SUSPICION = anyOf(
  "suspect\\w*|my (?:guess|bet|theory)|(?:could|might|may) be|(?:probably|likely|think it's|looks like it's) (?:the|a|an)",
  '(?:lines? up|correlates?|coincides?) with',
);
const OTHER_TIME = anyOf('last (?:time|week|month|year)|(?:days|weeks|months) ago|next time|usually|normally');

/** Everything that a sentence does, most telling first: "rolled back, all clear" does two things. */
export function actsOf(sentence: string): Act[] {
  const plain = sentence.replaceAll('’', "'").replace(/[*`]|^\W+/g, '');
  if (QUESTION.test(plain)) return REPORT_AS_QUESTION.test(plain) ? ['noticed'] : [];
  const acts = RULES.filter(([act, rule]) => isAsserted(plain, act, rule)).map(([act]) => act);
  if (acts.includes('ongoing')) return acts.filter((act) => act !== 'resolved');
  const isGuess = acts.every((act) => act === 'noticed') && SUSPICION.test(plain);
  return isGuess ? ['suspected', ...acts] : acts;
}

/** Whether the rule matches, with nothing earlier in its clause that denies, postpones or doubts it. */
function isAsserted(sentence: string, act: Act, rule: RegExp): boolean {
  const match = rule.exec(sentence);
  if (!match) return false;
  const before = sentence.slice(0, match.index);
  const clause = before.split(/[,;:—–]| - | but | so /).at(-1) as string;
  if (NEGATION.test(clause) || OTHER_TIME.test(before) || /^(?:if|once|when|unless)\b/i.test(before)) return false;
  if (act === 'noticed' || act === 'impact') return true;
  const after = sentence.slice(match.index + match[0].length);
  const isOtherTime = OTHER_TIME.test(after.split(/[,;]/)[0]);
  return !NOT_YET.test(clause) && !HEDGE.test(clause) && !isOtherTime && !TAKEN_BACK[act]?.test(after);
}
