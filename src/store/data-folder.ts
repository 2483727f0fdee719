/** The parts of the data folder that can be made again: checkpoints, charts, and files on their way to Slack. */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';
import { namesIn } from '../common/listing.js';
import { syncPath } from '../common/sync-path.js';

const { version } = JSON.parse(await readFile(new URL('../../package.json', import.meta.url), 'utf8'));

/** Holds the incidents that are cut from the recording for one question. */
export const COPIES_FOLDER = 'copies';

export function sha256(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

export function shortHash(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 12);
}

/**
 * A name for what is derived from an incident as its files now stand. Editing one of them, or upgrading faultline,
 * gives a new name, so nothing stale is ever read. Every step asks, and the asynchronous calls cost ten times as much.
 */
export function derivedName(incidentDir: string): string {
  if (!existsSync(incidentDir)) throw new InputError(`The incident folder ${incidentDir} no longer exists.`);
  const files = readdirSync(incidentDir, { recursive: true })
    .filter((file) => file !== 'labels.json')
    .sort();
  const stats = files.map((file) => statSync(join(incidentDir, String(file))));
  const contents = stats.map(({ size, mtimeMs }) => [size, mtimeMs]);
  return `${shortHash(incidentDir)}-${shortHash(version, files, contents)}`;
}

export async function saveAttachment(dataDir: string, content: Uint8Array | string): Promise<string> {
  const path = join(dataDir, 'attachments', randomUUID());
  await mkdir(join(dataDir, 'attachments'), { recursive: true });
  // The outbox row that names it outlives a power cut.
  await writeFile(path, content, { flush: true });
  await syncPath(join(dataDir, 'attachments'));
  return path;
}

export async function removeWhere(
  folder: string,
  unwanted: (name: string, modified: number) => boolean,
): Promise<void> {
  for (const name of await namesIn(folder)) {
    const path = join(folder, name);
    // Another bot may be cleaning up too.
    const found = statSync(path, { throwIfNoEntry: false });
    if (found && unwanted(name, found.mtimeMs)) await rm(path, { recursive: true, force: true });
  }
}

/** Removes an incident's checkpoints and charts. */
export async function removeDerived(dataDir: string, incidentDir: string): Promise<void> {
  for (const kind of ['checkpoints', 'charts']) {
    await removeWhere(join(dataDir, kind), (name) => name.startsWith(shortHash(incidentDir)));
  }
}

export async function removeOlderThan(dataDir: string, time: number, inUse: string[] = []): Promise<void> {
  for (const kind of ['checkpoints', 'charts', 'attachments', COPIES_FOLDER]) {
    const isInUse = (name: string): boolean => inUse.some((path) => path.startsWith(join(dataDir, kind, name)));
    await removeWhere(join(dataDir, kind), (name, modified) => modified < time && !isInUse(name));
  }
}
