/** Text as a picture needs it: printable, measured, and cut or wrapped to a width in pixels. */
import { withoutSlackTokens } from '../common/redact.js';

export interface Font {
  size: number;
  bold?: boolean;
}

// Advance widths of DejaVu Sans from the space to the tilde, in hundredths of the font size.
const REGULAR_WIDTHS = [
  32, 40, 46, 84, 64, 95, 78, 27, 39, 39, 50, 84, 32, 36, 32, 34, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 34, 34, 84,
  84, 84, 53, 100, 68, 69, 70, 77, 63, 58, 77, 75, 29, 29, 66, 56, 86, 75, 79, 60, 79, 69, 63, 61, 73, 68, 99, 69, 61,
  69, 39, 34, 39, 84, 50, 50, 61, 63, 55, 63, 62, 35, 63, 63, 28, 28, 58, 28, 97, 63, 61, 63, 63, 41, 52, 39, 63, 59,
  82, 59, 59, 52, 64, 34, 64, 84,
];
const BOLD_WIDTHS = [
  35, 46, 52, 84, 70, 100, 87, 31, 46, 46, 52, 84, 38, 42, 38, 37, 70, 70, 70, 70, 70, 70, 70, 70, 70, 70, 40, 40, 84,
  84, 84, 58, 100, 77, 76, 73, 83, 68, 68, 82, 84, 37, 37, 77, 64, 100, 84, 85, 73, 85, 77, 72, 68, 81, 77, 110, 77, 72,
  73, 46, 37, 46, 84, 50, 50, 67, 72, 59, 72, 68, 44, 72, 71, 34, 34, 67, 34, 104, 71, 69, 72, 72, 49, 60, 48, 71, 65,
  92, 65, 65, 58, 71, 37, 71, 84,
];
const ALPHABET_WIDTH = 75;
const SYMBOL_WIDTH = 110;
const FIRST_SYMBOL = 0x2000;
const LONGEST_TEXT = 2000;
const SPACE_BUT_NOT_BEFORE_UNIT = / (?!(?<=\d )(?:ms|s|min|h|[KMGT]iB|B)\b)/;

/** One line with no Slack token, nothing that XML forbids, and no direction override that could reorder the words around it. */
export function printable(text: string): string {
  return withoutSlackTokens(text.slice(0, LONGEST_TEXT))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\p{Cs}\p{Noncharacter_Code_Point}\p{Bidi_Control}]/gu, '')
    .trim();
}

export function textWidth(text: string, { size, bold }: Font): number {
  const widths = bold ? BOLD_WIDTHS : REGULAR_WIDTHS;
  let total = 0;
  for (const character of text) {
    const code = character.charCodeAt(0);
    total += widths[code - 32] ?? (code < FIRST_SYMBOL ? ALPHABET_WIDTH : SYMBOL_WIDTH);
  }
  return (total * size) / 100;
}

/** The leading characters that fit in the width. */
function fitting(characters: string[], width: number, font: Font): string[] {
  let used = 0;
  const end = characters.findIndex((character) => {
    used += textWidth(character, font);
    return used > width;
  });
  return end < 0 ? characters : characters.slice(0, end);
}

/** Cuts the middle out of a name that is too wide, since long names often differ only at one end. */
export function clip(text: string, width: number, font: Font): string {
  const clean = printable(text);
  if (textWidth(clean, font) <= width) return clean;
  const room = width - textWidth('…', font);
  const head = fitting([...clean], room * 0.6, font).join('');
  const tail = fitting([...clean].reverse(), room - textWidth(head, font), font);
  return `${head}…${tail.reverse().join('')}`;
}

/** Breaks a sentence at spaces. A word wider than a line is clipped, and so is a sentence with too many lines. */
export function wrap(text: string, width: number, font: Font, mostLines: number): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(SPACE_BUT_NOT_BEFORE_UNIT)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && textWidth(longer, font) <= width) lines[lines.length - 1] = longer;
    else lines.push(clip(word, width, font));
  }
  if (lines.length <= mostLines) return lines;
  const last = fitting([...lines.slice(mostLines - 1).join(' ')], width - textWidth('…', font), font);
  return [...lines.slice(0, mostLines - 1), `${last.join('').trimEnd()}…`];
}

/** Wraps into lines of about equal length, so that a title does not end in one stray word. */
export function wrapEvenly(text: string, width: number, font: Font, mostLines: number): string[] {
  let lines = wrap(text, width, font, mostLines);
  for (let narrower = width - 20; lines.length > 1; narrower -= 20) {
    const tighter = wrap(text, narrower, font, lines.length);
    if (tighter.join(' ') !== printable(text)) break;
    lines = tighter;
  }
  return lines;
}

/** Cuts the middle out of a text of more than `most` UTF-16 units, which is how Slack counts. */
export function shorten(text: string, most: number): string {
  const clean = printable(text);
  if (clean.length <= most) return clean;
  const head = Math.ceil(most * 0.6);
  return printable(`${clean.slice(0, head)}…${clean.slice(head + 1 - most)}`);
}

/** A sentence with no word so long that it would crowd out the others. */
export function shortenWords(sentence: string): string {
  return printable(sentence).replace(/\S{49,}/g, (word) => shorten(word, 40));
}
