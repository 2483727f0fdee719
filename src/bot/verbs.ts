/** From what someone typed to the verb that they meant. */
import { InputError } from '../common/input-error.js';
import { didYouMean } from '../incident/catalogue.js';
import type { Feature, Request, Verb } from './feature.js';
import { isPicture } from './import-draft.js';

/** What a newcomer needs comes first. The rest follow in the order of their features' names. */
const FIRST = ['replay', 'game', 'rank', 'list', 'why'];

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

/** Runs the verb that a request's text starts with. No text asks for help. */
export async function runVerb(request: Request, via: 'command' | 'mention'): Promise<void> {
  const { features } = request.bot;
  const mentions = verbsOf(features, 'mentions');
  const verbs = new Map([...verbsOf(features, 'commands'), ...(via === 'mention' ? mentions : [])]);
  const takeFiles = request.files.length > 0 && features.find((feature) => feature.files)?.files;
  const text = request.text.trim() || (takeFiles ? '' : 'help');
  const [one, two] = [/^\S*/, /^\S*\s*\S*/].map((words) => words.exec(text)?.[0] ?? '');
  const nameOf = (words: string): string =>
    words
      .toLowerCase()
      .replace(/\s+/, ' ')
      .replace(/[?!.,:]{1,20}$/, '');
  const words = [two, one].find((each) => verbs.has(nameOf(each))) ?? '';
  const verb = verbs.get(nameOf(words));
  // "logs from last night" above some files is about the files, though it starts with a verb.
  if (takeFiles && verb?.run !== takeFiles && !(verb && request.files.every(isPicture))) {
    if (verb)
      await request.tell(
        `I am importing the files. If you meant ${nameOf(words)} as a command, ask again without them.`,
      );
    return takeFiles({ ...request, text });
  }
  if (verb) return verb.run({ ...request, text: text.slice(words.length).trim() });
  if (mentions.some(([name]) => name === nameOf(one))) {
    throw new InputError(`That one works in a thread, where slash commands do not: type @faultline ${text} there.`);
  }
  const advice = didYouMean(one, [...verbs.keys()]) || ' /faultline help lists what I can do.';
  throw new InputError(`I don't know "${one.slice(0, 80)}".${advice}`);
}

/** A name without the quotes, backticks or bold that it was typed or pasted with. */
export function unquoted(text: string): string {
  return text.replace(/^["'`“‘*](.+)["'`”’*]$/, '$1');
}
