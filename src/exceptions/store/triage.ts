/** What people decide about groups. A merged group points at the one that it is part of, which never points further. */
import type { Database } from '../../store/database.js';

/** Makes `id` and whatever is merged with it part of the group of `into`. Its ticket comes along if that has none. */
export async function mergeExceptions(db: Database, id: number, into: number): Promise<void> {
  await db.query(
    `with roots as (
       select (select coalesce(merged_into, id) from exceptions where id = $1) as merged,
              (select coalesce(merged_into, id) from exceptions where id = $2) as kept
     )
     update exceptions set merged_into = nullif(kept, id), ticket = coalesce(
       ticket, (select ticket from exceptions where id = kept), (select ticket from exceptions where id = merged))
     from roots where coalesce(merged_into, id) in (merged, kept)`,
    [id, into],
  );
}

/** Undoes merges: a member leaves its group, and the group's head lets all its members go. Gives how many left. */
export async function splitException(db: Database, id: number): Promise<number> {
  const freed = await db.query(
    'update exceptions set merged_into = null where merged_into = $1 or (id = $1 and merged_into is not null) returning id',
    [id],
  );
  return freed.length;
}

export async function setStanding(db: Database, id: number, muted: boolean, resolvedAt: number | null): Promise<void> {
  await db.query(
    `update exceptions set muted = $2, resolved_at = $3
     where id = (select coalesce(merged_into, id) from exceptions where id = $1)`,
    [id, muted, resolvedAt],
  );
}
