/** An import's flags as people type them in a message: after some words of their own, and with no shell to quote for. */
import { Command, CommanderError } from 'commander';
import { InputError } from '../common/input-error.js';
import { addImportFlags, type ImportFlags } from './flags.js';

/** A flag, and its value if it has one. */
export type TypedFlag = [name: string, value?: string];

/** A value of these runs to the next flag, unless it is quoted. */
const TAKES_SPACES = ['--time', '--title', '--without'];
const COURTESY = /(?:[\s,]+(?:please|pls|thanks|thank you|thx)[.!]*)+$/i;
const WORD = /(?:["“][^"“”]*["”]|`[^`]*`|['‘][^'‘’]*['’](?!\S)|[^\s"“`])+/g;
const QUOTED = /^["“`'‘](.*)["”`'’]$/s;

function flagOf(name: string, words: string[]): TypedFlag {
  if (words.length === 0) return [name];
  const quoted = QUOTED.exec(words[0]);
  if (quoted && (words.length === 1 || name !== '--time')) return [name, quoted[1]];
  const value = words.map((word) => word.replace(QUOTED, '$1').replace(/["“”`]/g, '')).join(' ');
  if (words.length === 1 || TAKES_SPACES.includes(name)) return [name, value];
  throw new InputError(
    `I cannot tell whether "${words[1]}" is part of ${name}. Put its value in quotes, or your own words before the flags.`,
  );
}

export function flagsTypedIn(text: string): TypedFlag[] {
  // Keyboards turn two hyphens into a dash, and people copy a whole flag with its backticks.
  const plain = text
    .replace(/`((?:--|[—–])[a-z][^`]*)`/g, '$1')
    .replace(/(?<=^|\s)[—–](?=[a-z])/g, '--')
    .replace(/(?<=(?:^|\s)--[a-z-]{1,30})=/g, ' ');
  const groups: string[][] = [];
  for (const word of plain.slice(0, 4000).replace(COURTESY, '').match(WORD) ?? []) {
    if (/^--[a-z]/i.test(word)) groups.push([word]);
    else groups.at(-1)?.push(word);
  }
  return groups.map(([name, ...words]) => flagOf(name, words));
}

/** A flag that is given again replaces its earlier values. Each `--rename` is about one name, so those add up. */
export function withLaterFlags(earlier: TypedFlag[], later: TypedFlag[]): TypedFlag[] {
  return [...earlier.filter(([name]) => name === '--rename' || !later.some(([other]) => other === name)), ...later];
}

export function wordsOf(flags: TypedFlag[]): string[] {
  return flags.flatMap(([name, value]) => (value === undefined ? [name] : [name, value]));
}

export function parseFlags(words: string[]): ImportFlags {
  const command = addImportFlags(new Command()).helpOption(false).allowExcessArguments().exitOverride();
  try {
    return command
      .configureOutput({ writeErr() {} })
      .parse(words, { from: 'user' })
      .opts();
  } catch (error) {
    throw error instanceof CommanderError
      ? new InputError(error.message.replace(/^error: /, 'I cannot follow that: '))
      : error;
  }
}
