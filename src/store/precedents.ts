/** What is kept of an incident whose culprit a thread has confirmed, to be recalled when the like happens again. */
import type { Database } from './database.js';
import type { Place } from './message.js';

/** What the telemetry shows of the confirmed culprit. */
export interface Findings {
  /** Its diagnosis, unless the engine named another. */
  what: string | null;
  /** The deploy or setting after which it recovered. */
  remedy: string | null;
}

export interface Precedent {
  incidentDir: string;
  channel: string;
  culprit: string;
  findings: Findings | null;
  /** The mitigation that the thread's summary quotes. */
  fix: string | null;
}

const MAX_PRECEDENTS = 1000;

/** Does nothing in a thread with no incident linked. */
export async function notePrecedent<Part extends 'findings' | 'fix'>(
  db: Database,
  { workspace, channel, threadTs }: Place,
  part: Part,
  value: Precedent[Part],
): Promise<void> {
  await db.query(
    `update thread_links set ${part} = $4::text::json where workspace = $1 and channel = $2 and thread_ts = $3`,
    [workspace, channel, threadTs, JSON.stringify(value)],
  );
}

/** The latest first, from every channel: the caller must check what its own may see. */
export function precedentsIn(db: Database, workspace: string): Promise<Precedent[]> {
  return db.query(
    `select incident_dir as "incidentDir", channel, culprit, findings, fix from thread_links
     where workspace = $1 and culprit is not null order by thread_ts desc limit $2`,
    [workspace, MAX_PRECEDENTS],
  );
}
