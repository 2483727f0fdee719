/**
 * The one copy of a text that all property names of that spelling share. A Map tells two such apart by address, where it
 * would compare other texts letter by letter. Like `ownCopy`, it keeps no longer text alive.
 */
export function interned(text: string): string {
  const holder: Record<string, true> = Object.create(null);
  holder[text] = true;
  return Object.keys(holder)[0];
}
