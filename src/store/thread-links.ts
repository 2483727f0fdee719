/** Which incident each thread is about, so that a command there need not name it. */
import type { Database } from './database.js';
import type { Place } from './message.js';

/** The incident that a thread is about, and the answer if someone there has confirmed one. */
export interface ThreadLink {
  /** The catalogue's id. Look it up there, which checks that this channel may still see it. */
  incidentId: string;
  incidentDir: string;
  culprit: string | null;
  confirmedBy: string | null;
}

export function threadLink(db: Database, { workspace, channel, threadTs }: Place): Promise<ThreadLink | undefined> {
  return db.first(
    `select incident_id as "incidentId", incident_dir as "incidentDir", culprit, confirmed_by as "confirmedBy"
     from thread_links where workspace = $1 and channel = $2 and thread_ts = $3`,
    [workspace, channel, threadTs],
  );
}

/** An answer stays with its incident: linking another one drops it, and linking the same one again does not. */
export async function linkThread(
  db: Database,
  { workspace, channel, threadTs }: Place,
  incident: { id: string; dir: string },
  answer?: { culprit: string; confirmedBy: string },
): Promise<void> {
  await db.query(
    `insert into thread_links values ($1, $2, $3, $4, $5, $6, $7)
     on conflict (workspace, channel, thread_ts) do update
     set incident_id = $4, incident_dir = $5, culprit = $6, confirmed_by = $7, findings = null,
       fix = case when thread_links.incident_id = $4 then thread_links.fix end
     where thread_links.incident_id <> $4 or $6 is not null`,
    [workspace, channel, threadTs, incident.id, incident.dir, answer?.culprit ?? null, answer?.confirmedBy ?? null],
  );
}

/** Once an incident's answer has changed, what other threads confirmed about it no longer stands. */
export async function dropAnswersOtherThan(db: Database, incidentDir: string, culprit: string): Promise<void> {
  await db.query(
    'update thread_links set culprit = null, confirmed_by = null where incident_dir = $1 and culprit <> $2',
    [incidentDir, culprit],
  );
}

/** Apart from imports that have no answer yet: an import links its own thread, which tells the channel nothing. */
export async function dirsLinkedIn(db: Database, { workspace, channel }: Place): Promise<string[]> {
  const statement = `select distinct incident_dir as dir from thread_links l where workspace = $1 and channel = $2
    and (culprit is not null or not exists (select from incident_adders o where o.incident_dir = l.incident_dir))`;
  return (await db.query<{ dir: string }>(statement, [workspace, channel])).map(({ dir }) => dir);
}

export async function deleteLinksTo(db: Database, incidentDir: string): Promise<void> {
  await db.query('delete from thread_links where incident_dir = $1', [incidentDir]);
}
