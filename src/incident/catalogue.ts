import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { distance } from 'fastest-levenshtein';
import { InputError } from '../common/input-error.js';
import { TABLE_NAMES } from '../engine/tables.js';
import { type Manifest, readManifest } from './manifest.js';
import { Origins } from './origins.js';

export const SHIPPED_INCIDENTS = fileURLToPath(new URL('../../incidents', import.meta.url));

export const GONE = 'That incident has been deleted, or can no longer be seen here.';

const LONGEST_NAME = 60;
/** A file's name holds 255 bytes, and the writer's draft adds the host's name to it. */
const MAX_NAME_BYTES = 150;

/** Who is asking. */
export interface Viewer {
  workspace: string;
  channel: string;
}

/** `channel` is for what was imported in a private channel or a direct message. */
export type Visibility = 'workspace' | 'channel';

interface Folder {
  name: string;
  dir: string;
  visibility: Visibility;
  /** Added from Slack, and so removable from Slack. The rest belong to the operator. */
  imported: boolean;
}

export interface Entry extends Folder {
  /** Short and opaque, and of the folder: a later incident of the same name has it too. `find` takes it for the name. */
  id: string;
  /** For a button or a menu, which may be used long after. `find` takes it too, but only ever for this very incident. */
  handle: string;
  manifest: Manifest;
  /** Whether it has an answer. The catalogue never reads it. */
  labelled: boolean;
}

function idOf(dir: string): string {
  return createHash('sha256').update(dir).digest('hex').slice(0, 12);
}

/** A deleted incident's name is free again, so an imported one is also known by when it was written. */
export function handleOf({ dir, imported }: Pick<Folder, 'dir' | 'imported'>): string {
  if (!imported) return idOf(dir);
  return `${idOf(dir)}-${Math.floor(statSync(join(dir, 'incident.json'), { throwIfNoEntry: false })?.mtimeMs ?? 0)}`;
}

/** A folder with tables and no manifest is a broken incident, which deserves a message. Other folders are ignored. */
function looksLikeIncident(dir: string): boolean {
  const files = ['incident.json', ...TABLE_NAMES.map((table) => `${table}.parquet`)];
  return files.some((file) => existsSync(join(dir, file)));
}

async function incidentsIn(root: string): Promise<string[]> {
  if (!existsSync(root)) return [];
  if (looksLikeIncident(root)) return [root];
  const names = (await readdir(root)).filter((name) => !name.startsWith('.')).sort();
  return names.map((name) => join(root, name)).filter(looksLikeIncident);
}

/** Up to three names that `typed` may have meant, likeliest first. */
function nearestNames(typed: string, names: readonly string[]): string[] {
  const wanted = typed.toLowerCase().slice(0, 200);
  return names
    .map((name) => ({ name, edits: name.toLowerCase().includes(wanted) ? 1 : distance(wanted, name.toLowerCase()) }))
    .filter(({ edits }) => edits <= Math.max(2, wanted.length / 4))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** A sentence to follow a refusal, with its leading space, or nothing. */
export function didYouMean(typed: string, names: readonly string[]): string {
  const near = nearestNames(typed, names);
  return near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
}

/**
 * The one way from a name to an incident. An imported incident's place on disk is its visibility:
 * `DATA/incidents/WORKSPACE/everyone/NAME` or `DATA/incidents/WORKSPACE/only-CHANNEL/NAME`. A lookup lists only the
 * viewer's folders and never joins a typed name to a path, so it cannot reach anyone else's. `Origins` can
 * narrow one of everyone's to its channel; moving its folder would lose the rows that name it.
 */
export class Catalogue {
  readonly folders: string[];
  /** Every list would otherwise read every manifest, on the thread that answers Slack. */
  private readonly manifests = new Map<string, { stamp: string; manifest: Manifest }>();

  /** Each of `folders` holds incidents or is one. Everyone can see those. */
  constructor(
    folders: readonly string[],
    private readonly dataDir: string,
  ) {
    this.folders = folders.map((folder) => resolve(folder));
    const missing = this.folders.find((folder) => !existsSync(folder));
    if (missing) throw new InputError(`The incidents folder ${missing} does not exist.`);
  }

  private home({ workspace, channel }: Viewer, visibility: Visibility): string {
    if (!/^\w+$/.test(workspace + channel)) throw new Error(`${workspace} and ${channel} are not Slack's ids`);
    return resolve(this.dataDir, 'incidents', workspace, visibility === 'workspace' ? 'everyone' : `only-${channel}`);
  }

  originsIn(workspace: string): Origins {
    return new Origins(dirname(this.home({ workspace, channel: '' }, 'workspace')));
  }

  /** By folder, the incidents whose channel has turned private, with the channels that may still see them. */
  async restrictedIn(workspace: string): Promise<Map<string, string[]>> {
    const home = this.home({ workspace, channel: '' }, 'workspace');
    const restricted = await this.originsIn(workspace).restricted();
    return new Map([...restricted].map(([name, channels]) => [join(home, name), channels]));
  }

  private async visibleTo(viewer: Viewer): Promise<Folder[]> {
    const roots: [root: string, visibility: Visibility, imported: boolean][] = [
      [this.home(viewer, 'channel'), 'channel', true],
      [this.home(viewer, 'workspace'), 'workspace', true],
    ];
    for (const folder of this.folders) roots.push([folder, 'workspace', false]);
    const byName = new Map<string, Folder>();
    const seen = new Set<string>();
    const restricted = await this.restrictedIn(viewer.workspace);
    for (const [root, visibility, imported] of roots) {
      for (const dir of await incidentsIn(root)) {
        const audience = restricted.get(dir);
        if (seen.has(dir) || audience?.includes(viewer.channel) === false) continue;
        seen.add(dir);
        let name = basename(dir);
        for (let copy = 2; byName.has(name.toLowerCase()); copy++) name = `${basename(dir)}-${copy}`;
        byName.set(name.toLowerCase(), { name, dir, visibility: audience ? 'channel' : visibility, imported });
      }
    }
    return [...byName.values()];
  }

  private async entryOf(folder: Folder): Promise<Entry> {
    const { dir } = folder;
    const file = statSync(join(dir, 'incident.json'), { throwIfNoEntry: false });
    const stamp = `${file?.ctimeMs} ${file?.size}`;
    const known = this.manifests.get(dir);
    const manifest = known?.stamp === stamp ? known.manifest : await readManifest(dir);
    this.manifests.set(dir, { stamp, manifest });
    return {
      ...folder,
      id: idOf(dir),
      handle: handleOf(folder),
      manifest,
      labelled: existsSync(join(dir, 'labels.json')),
    };
  }

  /** Imported incidents first. One that cannot be read is listed apart, with the reason. */
  async list(viewer: Viewer): Promise<{ entries: Entry[]; broken: { name: string; reason: string }[] }> {
    const folders = await this.visibleTo(viewer);
    const results = await Promise.allSettled(folders.map((folder) => this.entryOf(folder)));
    return {
      entries: results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])),
      broken: results.flatMap((result, index) =>
        result.status === 'rejected' ? [{ name: folders[index].name, reason: result.reason.message }] : [],
      ),
    };
  }

  async has(viewer: Viewer, name: string): Promise<boolean> {
    return (await this.visibleTo(viewer)).some((folder) => folder.name.toLowerCase() === name.toLowerCase());
  }

  /** Like `find`, but it also finds an incident that cannot be read. */
  async folderNamed(viewer: Viewer, name: string): Promise<Folder> {
    const folders = await this.visibleTo(viewer);
    const wanted = name.toLowerCase();
    const [isId, id] = /^([\da-f]{12})(?:-\d+)?$/.exec(wanted) ?? [];
    const found =
      folders.find((folder) => folder.name.toLowerCase() === wanted) ??
      folders.find((folder) => isId && idOf(folder.dir) === id && [id, handleOf(folder)].includes(wanted));
    if (found) return found;
    if (isId && id !== wanted) throw new InputError(GONE);
    const names = folders.map((folder) => folder.name);
    const advice = didYouMean(name, names) || ' /faultline list shows them all.';
    throw new InputError(`There is no incident called "${name}" here.${advice}`);
  }

  /** By name, in any letter case, or by id or handle. */
  async find(viewer: Viewer, name: string): Promise<Entry> {
    return this.entryOf(await this.folderNamed(viewer, name));
  }

  /**
   * The way to add an incident: gives a free name like `wanted`, and the folder to write it to. `IncidentWriter` makes
   * that folder appear whole and never overwrites, and from then on the incident is in the catalogue. `reserved` are folders that
   * are still being written, and `channels` those that it is made for.
   */
  async placeFor(
    viewer: Viewer,
    visibility: Visibility,
    wanted: string,
    { reserved = [], channels = [viewer.channel] }: { reserved?: string[]; channels?: string[] } = {},
  ): Promise<{ name: string; dir: string }> {
    const words = wanted.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['incident'];
    const letters = [...words.join('-')].slice(0, LONGEST_NAME);
    while (Buffer.byteLength(letters.join('')) > MAX_NAME_BYTES) letters.pop();
    const stem = letters.join('');
    const origins = visibility === 'workspace' ? this.originsIn(viewer.workspace) : undefined;
    const claimed = await origins?.channels();
    for (let copy = 1; ; copy++) {
      const name = copy === 1 ? stem : `${stem}-${copy}`;
      const dir = join(this.home(viewer, visibility), name);
      const isAnothers = claimed?.get(name)?.some((channel) => !channels.includes(channel));
      if (isAnothers || reserved.includes(dir) || (await this.has(viewer, name))) continue;
      await origins?.add(name, channels);
      return { name, dir };
    }
  }

  /** Removes an imported incident, even a broken one, and returns the folder that it was in. */
  async remove(viewer: Viewer, name: string): Promise<string> {
    const { dir, imported } = await this.folderNamed(viewer, name);
    if (!imported) throw new InputError(`${name} was not added from Slack, so only the operator can remove it.`);
    // Hidden first, so that a crash part-way leaves no half incident in the list.
    const bin = await mkdtemp(join(dirname(dir), '.removed-'));
    await rename(dir, join(bin, 'incident'));
    await rm(bin, { recursive: true });
    if (dirname(dir) === this.home(viewer, 'workspace')) await this.originsIn(viewer.workspace).forget(basename(dir));
    this.manifests.delete(dir);
    return dir;
  }
}
