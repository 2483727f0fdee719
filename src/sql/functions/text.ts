/** The functions of text. */
import { InputError } from '../../common/input-error.js';
import { quoted } from '../errors.js';
import { byRow, type Library, type Overload, rememberLast, seeingNulls } from './scalar.js';

const SURROGATE = /[\ud800-\udfff]/;
const LONGEST_MADE_TEXT = 1_000_000;

/** SQL counts characters, where JavaScript counts halves of an emoji. */
function charactersOf(text: string): string | string[] {
  return SURROGATE.test(text) ? [...text] : text;
}

function cut(text: string, from: number, to?: number): string {
  const piece = charactersOf(text).slice(from, to);
  return typeof piece === 'string' ? piece : piece.join('');
}

function substring(text: string, position: number, count = Number.POSITIVE_INFINITY): string {
  const start = position < 0 ? charactersOf(text).length + position : position - 1;
  return cut(text, Math.max(0, Math.min(start, start + count)), Math.max(0, start, start + count));
}

function repeat(text: string, times: number): string {
  if (text.length * times > LONGEST_MADE_TEXT) {
    throw new InputError(`Repeating or padding may make at most ${LONGEST_MADE_TEXT.toLocaleString('en')} characters.`);
  }
  return text.repeat(Math.max(0, times));
}

function padder(join: (text: string, padding: string) => string): Overload[] {
  return [
    byRow('text integer text -> text', (text: string, width: number, filler: string) => {
      const missing = Math.max(0, width - charactersOf(text).length);
      const padding = filler && repeat(filler, Math.ceil(missing / charactersOf(filler).length));
      return join(cut(text, 0, Math.max(0, width)), cut(padding, 0, missing));
    }),
  ];
}

function trimmer(start: boolean, end: boolean): Overload[] {
  return [
    byRow('text text? -> text', (text: string, unwanted = ' ') => {
      const characters = charactersOf(text);
      let [from, to] = [0, characters.length];
      while (start && from < to && unwanted.includes(characters[from])) from++;
      while (end && from < to && unwanted.includes(characters[to - 1])) to--;
      return cut(text, from, to);
    }),
  ];
}

const regexpOf = rememberLast((pattern, options): RegExp => {
  const [, inline = '', source] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) as RegExpExecArray;
  try {
    return new RegExp(source.replaceAll('(?P<', '(?<'), [...new Set((inline + options).match(/[gims]/g))].join(''));
  } catch (error) {
    throw new InputError(
      `${quoted(pattern)} is not a regular expression: ${(error as Error).message.split(': ').at(-1)}.`,
    );
  }
});

export const LOWER = byRow('text -> text', (text: string) => text.toLowerCase());
const length = [byRow('text -> integer', (text: string) => charactersOf(text).length)];
const position = [
  byRow('text text -> integer', (text: string, sought: string) => {
    const at = text.indexOf(sought);
    return at < 0 ? 0 : charactersOf(text.slice(0, at)).length + 1;
  }),
];
const substr = [byRow('text integer integer? -> text', substring)];
const matches = [
  byRow('text text text? -> boolean', (text: string, pattern: string, options?: string) => {
    return text.search(regexpOf(pattern, options)) >= 0;
  }),
];

export const TEXT_FUNCTIONS: Library = {
  '||': [byRow('shown shown -> text', (a: string, b: string) => a + b)],
  concat: [seeingNulls('shown+ -> text', (...texts: (string | null)[]) => texts.join(''))],
  concat_ws: [
    seeingNulls('text shown+ -> text', (separator: string | null, ...texts: (string | null)[]) =>
      separator === null ? null : texts.filter((text) => text !== null).join(separator),
    ),
  ],
  lower: [LOWER],
  upper: [byRow('text -> text', (text: string) => text.toUpperCase())],
  length,
  len: length,
  char_length: length,
  substr,
  substring: substr,
  left: [byRow('text integer -> text', (text: string, count: number) => cut(text, 0, count))],
  right: [byRow('text integer -> text', (text: string, count: number) => (count === 0 ? '' : cut(text, -count)))],
  trim: trimmer(true, true),
  ltrim: trimmer(true, false),
  rtrim: trimmer(false, true),
  lpad: padder((text, padding) => padding + text),
  rpad: padder((text, padding) => text + padding),
  repeat: [byRow('text integer -> text', repeat)],
  reverse: [byRow('text -> text', (text: string) => [...text].reverse().join(''))],
  replace: [
    byRow('text text text -> text', (text: string, old: string, by: string) => (old ? text.split(old).join(by) : text)),
  ],
  split_part: [
    byRow('text text integer -> text', (text: string, separator: string, place: number) =>
      place === 0 ? '' : ((separator ? text.split(separator) : [...text]).at(place > 0 ? place - 1 : place) ?? ''),
    ),
  ],
  position,
  strpos: position,
  instr: position,
  regexp_matches: matches,
  regexp_like: matches,
  regexp_extract: [
    byRow(
      'text text integer? -> text',
      (text: string, pattern: string, group = 0) => regexpOf(pattern).exec(text)?.[group] ?? '',
    ),
  ],
  regexp_replace: [
    byRow('text text text text? -> text', (text: string, pattern: string, by: string, options?: string) =>
      text.replace(regexpOf(pattern, options), (...groups: string[]) =>
        by.replace(/\\([\d\\])/g, (_, mark: string) => (mark === '\\' ? mark : (groups[Number(mark)] ?? ''))),
      ),
    ),
  ],
};
