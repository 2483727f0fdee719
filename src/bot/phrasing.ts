/**
 * People write to a bot as they would to a colleague. This takes off the words that ask nothing, and turns other ways
 * of asking into verbs. It drops no word that could change the meaning: "don't", "maybe" and "I think" all stay, and
 * the request is then not understood, which is better than its being misunderstood.
 */

/** Phrases are short, so each pattern reads only this much from an end of the text. */
const WINDOW = 200;
const MAX_PHRASES = 12;

const anyOf = (...phrases: string[]): string =>
  `(?:${phrases.join('|').replaceAll(' ', '\\s+').replaceAll("'", "['’]")})`;

const COURTESY = anyOf(
  'please',
  'pls',
  'plz',
  'kindly',
  'thanks',
  'thank you',
  'thx',
  'ty',
  'cheers',
  ':[a-z_+\\d-]+:',
);
const OPENING = anyOf(
  COURTESY,
  'hi|hey|hello|ok|okay|so|and|then|just|also|actually|go ahead and|go',
  '(?:can|could|would|will|do) (?:you|u|we|i|someone|somebody)(?: mind)?|hold on|wait(?=,)',
  "i(?:'d| would) like(?: you)?(?: to)?|(?:(?:i|we) )?(?:want|need)(?: you)?(?: to)?|let'?s|time to|help (?:me|us)(?: to)?",
  '(?:show|give|tell|draw|get|send)(?: me| us)?|see|have|run|do|make(?: it)?|start|set|write(?: up)?|draft|create|generate|post',
  "what(?:'s| is| are)|a (?:bit|little)|the|an?|another|any|new|quick|short",
);
/** What points at the thread or its incident, which the bot knows already. */
const POINTER = anyOf(
  '(?:this|that|the|our)(?: whole)? (?:thread|incident|outage|replay|game|round|one)',
  '(?:all )?(?:the )?incidents',
  'this|that|it|here|now|again|for (?:me|us)',
);
const CONNECTIVE = anyOf('to|of|for|in|on|about|with|at|is|was|the');

const starting = (pattern: string): RegExp => new RegExp(`^${pattern}(?:[\\s,!.:?]+|$)`, 'i');
const ending = (pattern: string): RegExp => new RegExp(`(?:^|[\\s,]+)${pattern}$`, 'i');

const OPENS = starting(OPENING);
const STARTS_IDLY = starting(anyOf(COURTESY, POINTER, CONNECTIVE, '=|(?:incident|service)(?= \\S)'));
const ENDS_POLITELY = ending(COURTESY);
const ENDS_IDLY = ending(anyOf(COURTESY, POINTER));
/** The full stop of "3 p.m." is part of its word. */
const CLOSING_MARKS = /(?:[\s,?!…\p{Extended_Pictographic}]|\uFE0F|(?<!\b[ap]\.m)\.)+$/iu;
const KIND_AFTER_NAME = /(?<=^(?:.*\s)?the\s+\S+)\s+(?:incident|outage|service)$/i;

const CULPRIT = '(?:the )?(?:culprit|root cause)';
/** Each is a whole request, and what it means. The first that fits is taken. */
const PARAPHRASES = Object.entries({
  [`(?:what|who|which service)(?:'s| is| was) ${CULPRIT}(.*)`]: 'rank $1',
  '(?:what|who|which service) (?:broke|is broken|went wrong|did it)(.*)|(?:the )?verdict\\b(.*)': 'rank $1$2',
  // A question must not be recorded as the answer.
  [`(?:is|was) (\\S+) ${CULPRIT}\\??|(?:is|was) ${CULPRIT} (\\S+?)\\??`]: 'why $1$2',
  'culprit(?: is| was|:)? (\\S+)\\?|(\\S+) (?:is|was) the culprit\\?': 'why $1$2',
  '(\\S+) (?:is|was) the culprit': 'culprit $1',
  '(?:mark|confirm|record) (\\S+) as the culprit\\??|culprit turned out to be (\\S+)': 'culprit $1$2',
  "why do you (?:think|say) (?:it's|it is|it was) (.+)|explain\\b(.*)": 'why $1$2',
  '(?:this|it)(?: thread)? is about (.+)|(?:attach|connect) (.+)': 'link $1$2',
  'summari[sz]ing\\b(.*)': 'summarize $1',
  '(?:service|dependency|call) (?:map|graph)\\b(.*)': 'map $1',
  'heat map\\b(.*)': 'heatmap $1',
  '(?:what|which) incidents (?:are there|do (?:you|we) have)\\??|incidents\\??': 'list',
  "what(?:'s| is) (?:going on|happening|broken)(?: right)? now\\??": 'now',
  "who(?:'s| is) winning\\??|standings\\??": 'leaderboard',
  '(?:end|cancel) (?:the|this) replay\\??': 'stop',
  '(\\d[\\d.]*[x×])': 'speed $1',
  '(?:sum(?: this| it| things)?|write (?:this|it)) up\\b(.*)|(?:tl;?dr|recap|post-mortem|post mortem)\\b(.*)':
    'summarize $1$2',
  'what can you do\\??|how do (?:i use you|you work)\\??|commands\\??|help (?:me|us)': 'help',
  '(?:play a (?:game|round)|drill)\\b(.*)': 'game $1',
  'stop watching\\??': 'watch off',
  '(?:re)?play (?:it )?again\\??|start (?:over|again)\\??': 'restart',
  '(?:play|continue|unpause|resume playing|carry on|keep going)\\??': 'resume',
  '(?:re)?play (.+) at (\\S+)': 'replay $1 $2',
  'play (.+)': 'replay $1',
  '(?:go|jump|skip|rewind|(?:go )?back) to (.+)': 'seek $1',
  '(?:(?:seek|jump|skip|step) back|back up|rewind)\\b(.*)': 'back $1',
  '(?:(?:seek|jump|skip|step) (?:ahead|forwards?)|(?:fast[ -])?forwards?|skip)\\b(.*)': 'ahead $1',
  'speed (?:it )?up\\??': 'faster',
  'slow (?:it )?down\\??': 'slower',
  "(?:reveal(?: the)? |the |what(?:'s| is| was) the )?answer(?: now)?\\??|reveal the culprit\\??|:mag:|🔍": 'reveal',
}).map(([pattern, meaning]): [RegExp, string] => [new RegExp(`^${anyOf(pattern)}$`, 'iu'), meaning]);

function withoutEnding(text: string, pattern: RegExp): string {
  return text.slice(0, -WINDOW) + text.slice(-WINDOW).replace(pattern, '');
}

/** Each result of taking one more phrase off, starting with the text itself. */
function stages(text: string, shorten: (text: string) => string): string[] {
  const all = [text];
  for (let next = shorten(text); next !== all.at(-1) && all.length <= MAX_PHRASES; next = shorten(next)) all.push(next);
  return all;
}

function lastStage(text: string, shorten: (text: string) => string): string {
  return stages(text, shorten).at(-1) as string;
}

function paraphrased(text: string): string[] {
  if (text.length > WINDOW) return [];
  const bare = lastStage(text, (each) =>
    each.replace(/(?<=.)[\s,.!]+$/, '').replace(/(?<=.)[\s,]+(?:please|pls|thanks)\??$/i, ''),
  );
  const found = PARAPHRASES.find(([pattern]) => pattern.test(bare));
  return found ? [bare.replace(...found).trim()] : [];
}

/** The ways to read a request as starting with a verb, most literal first: "can you summarize" is also "summarize". */
export function readingsOf(text: string): string[] {
  return stages(text, (each) => each.replace(OPENS, '')).flatMap((each) => [...paraphrased(each), each]);
}

/** What follows a verb, without the words around it that name nothing: "this thread to cedar, please" is "cedar". */
export function essenceOf(text: string): string {
  const ended = lastStage(text, (each) => withoutEnding(withoutEnding(each, CLOSING_MARKS), ENDS_IDLY));
  const named = ended.length > WINDOW ? ended : ended.replace(KIND_AFTER_NAME, '');
  return lastStage(named, (each) => each.replace(STARTS_IDLY, ''));
}

/** Whether it is only a greeting or thanks. */
export function asksNothing(text: string): boolean {
  const ended = lastStage(text, (each) => withoutEnding(withoutEnding(each, CLOSING_MARKS), ENDS_POLITELY));
  return /^(?:hi|hey|hello)?$/i.test(ended);
}
