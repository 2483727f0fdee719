/** What one message says, as named features: its words, their groups, and its shape. */
import { stemmer } from 'stemmer';
import { WORD_GROUPS } from './vocabulary.js';

/** Past this a message is pasted output, and only its start is judged. */
const MAX_CHARACTERS = 800;
const TYPICAL_WORDS = 14;
const LONGEST_PHRASE = 4;
const NEGATION_REACH = 3;
const UNMARKED_QUESTION =
  /^(?:so |ok |and )?(?:(?:can|could|should|shall|did|do|does|is|are|has|have|will|would) (?:we|i|you|they|it|this|that|any\w+|some\w+)|what|whats|why|how|who|any\w*)\b/;
const LEAD_INS = new Set(
  'i im ive we weve were am are have just now ok okay yes yeah so and also then already'.split(' '),
);
const IRREGULAR_PAST = new Set(
  'put set cut reset took grew hid froze frozen reran resent rebuilt built spun gave threw made sent shut did'.split(
    ' ',
  ),
);

export interface Wording {
  features: Map<string, number>;
  /** Word groups and shapes, which is all that a neighbouring message sees of this one. */
  traits: Set<string>;
  /** Stems that say what the message is about. */
  topics: Set<string>;
}

const PLACEHOLDERS: [RegExp, string][] = [
  [/```[\s\S]*?(?:```|$)/g, ' _code '],
  [/^>.*$/gm, ' _quote '],
  [/https?:\/\/\S+/g, ' _link '],
  [/@[\w.-]+/g, ' _mention '],
  [/^\s*(?:[-•*◦]|\d[.)])\s/gm, ' _bullet '],
  [/\b\d{1,2}:\d\d\b|\b\d{1,2} ?[ap]m\b/g, ' _clock '],
  [/\bv\d[\w.]*|\b\d+\.\d+\.\d+\b/g, ' _version '],
  [/\b0(?:\.\d+)? ?%/g, ' 0 '],
  [/\b\d[\d.,]* ?%/g, ' _percent '],
  [/[$€£]\d[\d.,]*[km]?/g, ' _money '],
  [/\b(?:50[0-4]|40[1349]|429)s?\b/g, ' 5xx '],
  [/\b[a-z]{2,8}-\d{2,6}\b/g, ' _ticket '],
  [/\b\d[\d.,]{0,12} ?(?:ms|s|secs?|[kmgt]b|g|x)\b/g, ' _measure '],
  [/\b\d[\d.,]{0,12} ?(?:m|mins?|minutes|h|hrs?|hours?)\b/g, ' # min '],
  [/\b\d[\d.,]{0,12}k\b|\b\d[\d,]{2,12}\b/g, ' _many '],
  [/\b(?!0\b(?!\.))\d+(?:\.\d+)?\b/g, ' # '],
  [/->|→/g, ' to '],
  // "Rolling it back" and "rolling the api back" are both "rolling back".
  [
    /\b((?:roll|turn|switch|flip|back|fail|shut|scal|put|tak|took)\w*) (?:[\w-]+ ){1,3}?(back|off|on|out|over|up)\b/g,
    '$1 $2',
  ],
];

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+|[#?+!]|[.,;:](?=\s|$)|\n/gu)?.map((word) => (word === '\n' ? '.' : word)) ?? [];
}

const GROUPS_OF_PHRASE = new Map<string, Set<string>>();
for (const [group, phrases] of Object.entries(WORD_GROUPS)) {
  for (const phrase of phrases.split(',')) {
    const key = wordsOf(phrase.trim()).map(stemmer).join(' ');
    GROUPS_OF_PHRASE.set(key, (GROUPS_OF_PHRASE.get(key) ?? new Set()).add(group));
  }
}

function groupsAt(stems: string[], at: number): string[] {
  const groups = new Set<string>(stems[at].startsWith('_') || stems[at] === '#' ? [stems[at]] : []);
  for (let length = 1; length <= LONGEST_PHRASE && at + length <= stems.length; length++) {
    for (const group of GROUPS_OF_PHRASE.get(stems.slice(at, at + length).join(' ')) ?? []) groups.add(group);
  }
  return [...groups];
}

/** "Restart?" is an idea, "restarting" is under way and "restarted" is done, so the ending is kept beside the stem. */
function endingOf(word: string): string {
  return IRREGULAR_PAST.has(word) ? 'ed' : (/...(ing|ed)$/.exec(word)?.[1] ?? '');
}

function shapeOf(text: string, words: string[]): string[] {
  const sentences = words.filter((word) => word === '.').length;
  return [
    `length ${Math.min(7, Math.round(Math.log2(words.length + 1) * 1.5) - 1)}`,
    ...(UNMARKED_QUESTION.test(text) ? ['opens asking'] : []),
    ...(sentences > 0 ? [`stops ${Math.min(sentences, 2)}`] : []),
    ...(words.includes('?') ? [/\?\W*$/.test(text) ? 'ends asking' : 'asks'] : []),
  ];
}

export function wordingOf({ text, isApp }: { text: string; isApp: boolean }): Wording {
  const lower = text.slice(0, MAX_CHARACTERS).toLowerCase().replace(/['’]/g, '');
  const words = wordsOf(PLACEHOLDERS.reduce((text, [pattern, name]) => text.replace(pattern, name), lower));
  const stems = words.map(stemmer);
  const groups = stems.map((_, at) => groupsAt(stems, at));
  const [lexical, sequence, traits] = [new Set<string>(), new Set<string>(), new Set(shapeOf(lower, words))];
  const counts = new Map<string, number>();
  let negated = 0;
  let clauseStart = 0;
  for (const [at, stem] of stems.entries()) {
    const ending = endingOf(words[at]);
    lexical.add(`word ${stem}`).add(`words ${stems[at - 1] ?? '^'} ${stem}`);
    if (ending) lexical.add(`word ${words[at]}`);
    // People drop the subject of what they did themselves, or make it "I" or "we".
    const isOwnDeed =
      ending !== '' &&
      words
        .slice(clauseStart, at)
        .slice(0, 5)
        .every((word) => LEAD_INS.has(word));
    if (isOwnDeed) traits.add(`deed-${ending}`);
    for (const group of groups[at]) {
      const isVerb = group === 'remedy' || group === 'over' || group === 'change';
      const form = `${negated > 0 ? 'not ' : ''}${group}${isVerb && ending ? `-${ending}` : ''}`;
      traits.add(form);
      counts.set(group, (counts.get(group) ?? 0) + 1);
      if (isOwnDeed) traits.add(`deed ${group}`);
      if (at === 0) sequence.add(`starts ${form}`);
      if (at - clauseStart <= 1) sequence.add(`opens ${form}`);
      for (const before of [...(groups[at - 1] ?? []), ...(groups[at - 2] ?? [])])
        sequence.add(`${before} then ${form}`);
    }
    const endsClause = /^[.,;:?!]$/.test(stem);
    if (endsClause) clauseStart = at + 1;
    negated = endsClause ? 0 : groups[at].includes('negation') ? NEGATION_REACH : negated - 1;
  }

  const sorted = [...traits].sort();
  const pairs = sorted.flatMap((first, at) => sorted.slice(at + 1).map((second) => `${first} with ${second}`));
  const features = new Map<string, number>();
  // The values set how readily training leans on each kind: a message has so many pairs that each must count for little.
  for (const name of lexical) features.set(name, 1);
  for (const name of sequence) features.set(name, 0.7);
  for (const name of pairs) features.set(name, 0.12);
  for (const name of traits) features.set(name, 0.8);
  if (isApp) for (const name of ['post', ...traits]) features.set(`app ${name}`, 1);
  for (const [group, count] of counts) if (count > 1) features.set(`much ${group}`, Math.log2(count) * 0.6);
  // Three words such as "spoke too soon" must be able to say as much as thirty.
  const scale = Math.sqrt(TYPICAL_WORDS / (words.length + 1));
  for (const [name, value] of features) features.set(name, value * scale);
  return { features, traits, topics: new Set(stems.filter((stem) => /^\p{L}{4}/u.test(stem))) };
}
