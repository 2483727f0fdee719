/** From what someone typed to the verb that they meant. */
import { InputError } from '../common/input-error.js';
import { suggest } from '../sql/errors.js';
import type { Feature, Request, Verb } from './feature.js';
import { isPicture } from './import-draft.js';
import { asksNothing, essenceOf, readingsOf } from './phrasing.js';

/** What a newcomer needs comes first. The rest follow in the order of their features' names. */
const FIRST = ['replay', 'game', 'rank', 'list', 'why'];
/** A verb with one of these in its usage gets what was typed, untouched. */
const VERBATIM = /\b(?:TEXT|QUERY|WORDS)\b|--/;
const LONGEST_QUOTE = 80;
const MAX_WORDS_SEARCHED = 20;
/** Short words and the first words of sentences resemble verbs by chance. */
const SHORTEST_TYPO = 4;
const MAX_WORDS_WITH_TYPO = 3;

interface Match {
  name: string;
  verb: Verb;
  rest: string;
}

function verbsOf(features: Feature[], kind: 'commands' | 'mentions'): [string, Verb][] {
  return features.flatMap((feature) => Object.entries(feature[kind] ?? {}));
}

/** The verbs that have a line of help, each as it is typed. */
export function describeVerbs(
  features: Feature[],
  kind: 'commands' | 'mentions',
): { typed: string; usage?: string; help: string }[] {
  const place = (name: string): number => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return verbsOf(features, kind)
    .sort(([a], [b]) => place(a) - place(b))
    .flatMap(([name, { usage, help }]) =>
      help ? [{ typed: `${kind === 'commands' ? '/' : '@'}faultline ${name}`, usage, help }] : [],
    );
}

/** The verb of one or two words that `text` starts with. */
function verbAtStart(verbs: Map<string, Verb>, text: string): Match | undefined {
  for (const pattern of [/^\S*\s*\S*/, /^\S*/]) {
    const [words] = pattern.exec(text) as RegExpExecArray;
    const name = words
      .toLowerCase()
      .replace(/\s+/, ' ')
      .replace(/^[`*_"“]|[`*_"”]?[?!.,:]{0,20}$/g, '');
    const verb = verbs.get(name);
    if (verb) return { name, verb, rest: text.slice(words.length).trim() };
  }
  return undefined;
}

function verbMeant(verbs: Map<string, Verb>, text: string): Match | undefined {
  const match = readingsOf(text)
    .map((reading) => verbAtStart(verbs, reading))
    .find(Boolean);
  if (!match || VERBATIM.test(match.verb.usage ?? '')) return match;
  // "replay the last 20m" has a verb of two words, with another between them.
  const longer = verbAtStart(verbs, `${match.name} ${essenceOf(match.rest)}`);
  return longer && longer.name !== match.name ? longer : match;
}

async function runMatch(request: Request, { name, verb, rest }: Match): Promise<void> {
  const usage = verb.usage ?? (verb.help ? '' : undefined);
  const essence = essenceOf(rest);
  const isLiteral =
    VERBATIM.test(usage ?? '') || (essence !== rest && (await request.bot.catalogue.has(request.place, rest)));
  const text = isLiteral ? rest : essence;
  if (usage === '' && text) {
    throw new InputError(
      `I did nothing, because I don't know what "${text.slice(0, LONGEST_QUOTE)}" means after ${name}. Ask again without it.`,
    );
  }
  return verb.run({ ...request, text });
}

/** Says how to ask, if the request has a verb further in or starts with a misspelt one. */
function notUnderstood(verbs: Map<string, Verb>, text: string): InputError {
  const words = (readingsOf(text).findLast(Boolean) as string).split(/\s+/, MAX_WORDS_SEARCHED);
  const named = words.map((word) => verbAtStart(verbs, word)).find((match) => match?.verb.help);
  const typo =
    words[0].length >= SHORTEST_TYPO && words.length <= MAX_WORDS_WITH_TYPO ? suggest(words[0], verbs.keys()) : '';
  if (typo) return new InputError(`I don't know "${words[0].slice(0, LONGEST_QUOTE)}".${typo}`);
  const advice = named
    ? `To use ${named.name}, start with it: ${[named.name, named.verb.usage].filter(Boolean).join(' ')}`
    : '/faultline help lists what I can do.';
  return new InputError(`I don't know "${text.slice(0, LONGEST_QUOTE)}", so I did nothing. ${advice}`);
}

/** Runs the verb that a request asks for. No word of it is dropped unless it is one of those that ask nothing. */
export async function runVerb(request: Request, via: 'command' | 'mention'): Promise<void> {
  const { features } = request.bot;
  const commands = new Map(verbsOf(features, 'commands'));
  const everyVerb = new Map([...commands, ...verbsOf(features, 'mentions')]);
  const verbs = via === 'mention' ? everyVerb : commands;
  const takeFiles = request.files.length > 0 && features.find((feature) => feature.files)?.files;
  const text = request.text.trim();
  const match = verbMeant(verbs, text);
  // "logs from last night" above some files is about the files, though it starts with a verb.
  if (takeFiles && match?.verb.run !== takeFiles && !(match && request.files.every(isPicture))) {
    if (match)
      await request.tell(`I am importing the files. If you meant ${match.name} as a command, ask again without them.`);
    return takeFiles({ ...request, text });
  }
  if (match) return runMatch(request, match);
  if (verbMeant(everyVerb, text)) {
    throw new InputError(`That one works in a thread, where slash commands do not: type @faultline ${text} there.`);
  }
  if (asksNothing(text)) return runVerb({ ...request, text: 'help' }, via);
  throw notUnderstood(verbs, text);
}

/** A name without the quotes, backticks or bold that it was typed or pasted with. */
export function unquoted(text: string): string {
  return text.replace(/^["'`“‘*](.+)["'`”’*]$/, '$1');
}
