// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colours start with the escape character
const COLOUR = /\u001b\[[\d;]*m/g;

export function withoutColour(text: string): string {
  return text.includes('\u001b') ? text.replace(COLOUR, '') : text;
}
