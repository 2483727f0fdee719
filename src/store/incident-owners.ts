/** Who added each incident from Slack, and so may delete it. */
import type { Database } from './database.js';

/** A folder's name is free again once its incident is deleted, so the newest owner wins. */
export async function saveIncidentOwner(db: Database, incidentDir: string, user: string): Promise<void> {
  await db.query('insert into incident_adders values ($1, $2) on conflict (incident_dir) do update set adder = $2', [
    incidentDir,
    user,
  ]);
}

export async function incidentOwnerOf(db: Database, incidentDir: string): Promise<string | undefined> {
  return (await db.first<{ adder: string }>('select adder from incident_adders where incident_dir = $1', [incidentDir]))
    ?.adder;
}
