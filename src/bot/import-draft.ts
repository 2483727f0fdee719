/** A thread builds up one import: each message adds files or flags to what the earlier ones gave. */
import { formatList } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { didYouMean } from '../incident/catalogue.js';
import { flagsTypedIn, parseFlags, withLaterFlags, wordsOf } from '../ingest/typed-flags.js';
import type { ImportDraft, SharedFile } from '../store/thread-imports.js';

const MENDED = /[ _.-]+(?:fixed|mended|corrected|repaired)(?=\.|$)/i;

export function isPicture({ name }: SharedFile): boolean {
  return /\.(?:png|jpe?g|gif|webp|heic|mov|mp4)$/i.test(name);
}

export function namesOf(files: SharedFile[]): string {
  return formatList(
    files.map(({ name }) => name),
    10,
  );
}

function isSameFile(one: SharedFile, other: SharedFile): boolean {
  return one.name.replace(MENDED, '') === other.name.replace(MENDED, '');
}

/** A file takes the place of an earlier one of its name. Under any name, it also takes that of those that were damaged. */
export function withFiles(draft: ImportDraft, offered: SharedFile[]): ImportDraft {
  const fresh = offered.filter(({ id }) => !draft.seen.includes(id));
  const isMending = fresh.some((file) => !isPicture(file) && !draft.files.some((earlier) => isSameFile(earlier, file)));
  const kept = draft.files.flatMap((earlier) => {
    const copies = fresh.filter((file) => isSameFile(earlier, file));
    return copies.length > 0 || (isMending && draft.damaged.includes(earlier.id)) ? copies : [earlier];
  });
  return { ...draft, files: [...new Set([...kept, ...fresh])], seen: [...draft.seen, ...fresh.map(({ id }) => id)] };
}

/** Throws for flags that cannot be followed, so that a slip is never remembered. */
export function withFlags(draft: ImportDraft, text: string): ImportDraft {
  const typed = flagsTypedIn(text);
  const unwanted = typed.flatMap(([flag, name = '']) => (flag === '--without' ? [name] : []));
  const names = draft.files.map(({ name }) => name);
  const unknown = unwanted.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new InputError(`This thread has no file called "${unknown}".${didYouMean(unknown, names)}`);
  const flags = typed.filter(([flag]) => flag !== '--without');
  parseFlags(wordsOf(flags));
  return {
    ...draft,
    files: draft.files.filter(({ name }) => !unwanted.includes(name)),
    flags: withLaterFlags(draft.flags, flags),
  };
}

/** What the receipt says of an import that rests on earlier messages. */
export function describeDraft(before: ImportDraft, { files, flags }: ImportDraft): string[] {
  if (before.seen.length === 0) return [];
  const gone = before.files.filter((earlier) => !files.some(({ id }) => id === earlier.id));
  return [
    `Made from ${namesOf(files)}${flags.length > 0 ? `, with ${wordsOf(flags).join(' ')}` : ''}.`,
    ...(gone.length > 0 ? [`Replaced or left out: the earlier ${namesOf(gone)}.`] : []),
  ];
}
