/** `2026-03-02 10:00:05 UTC`. */
export function formatMoment(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** One line of at most `most` UTF-16 units, with nothing that could hide or reorder the words around it. */
export function excerpt(text: string, most = 300): string {
  const line = text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/\p{Bidi_Control}/gu, '')
    .trim();
  return line.length <= most ? line : `${line.slice(0, most - 1).replace(/\p{Cs}$/u, '')}…`;
}

/** Text and code by turns, starting with text. Code is what stands in backticks, and could not be taken for markup. */
export function splitCode(text: string): string[] {
  return text.split(/(?<=^| )`([^`<>&|\\[\]]+)`(?=$|[ .,:;)])/);
}

export function quoted(text: string, most?: number): string {
  return `“${excerpt(text, most)}”`;
}
