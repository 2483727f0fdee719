/** The same text in memory of its own. V8's slices keep their whole source alive, which may be megabytes. */
export function ownCopy(text: string): string {
  return ` ${text}`.slice(1);
}
