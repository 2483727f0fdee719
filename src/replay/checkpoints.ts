import { randomUUID } from 'node:crypto';
import { mkdir, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn } from '../common/listing.js';
import { sha256 } from '../store/data-folder.js';

const FORMAT = 1;
const STATE = 'state.bin';
const MANIFEST = 'manifest.json';

interface CheckpointManifest {
  format: number;
  cursor: number;
  sha256: Record<string, string>;
}

/** Hashes while the disk is busy. */
async function writeAndHash(path: string, content: Uint8Array): Promise<string> {
  const file = await open(path, 'w');
  try {
    await file.writeFile(content);
    const [, digest] = await Promise.all([file.sync(), sha256(content)]);
    return digest;
  } finally {
    await file.close();
  }
}

/**
 * One incident's saved engine states. The engine is deterministic, so every replay of the incident shares them.
 *
 * A checkpoint is a folder named after its cursor. It is written under another name, the state first and the manifest
 * with the state's SHA-256 last, and then renamed, so a reader sees all of it or none.
 */
export class Checkpoints {
  constructor(private readonly folder: string) {}

  /** Newest first. */
  async cursors(): Promise<number[]> {
    return (await namesIn(this.folder))
      .map(Number)
      .filter(Number.isFinite)
      .sort((a, b) => b - a);
  }

  /** Those at or before `upTo`, oldest first. */
  async sizes(upTo: number): Promise<{ cursor: number; bytes: number }[]> {
    const cursors = (await this.cursors()).filter((cursor) => cursor <= upTo).reverse();
    const files = await Promise.allSettled(cursors.map((cursor) => stat(join(this.folder, String(cursor), STATE))));
    return files.flatMap((file, index) =>
      file.status === 'fulfilled' ? [{ cursor: cursors[index], bytes: file.value.size }] : [],
    );
  }

  async write(cursor: number, state: Uint8Array): Promise<void> {
    const unfinished = join(this.folder, `unfinished-${randomUUID()}`);
    try {
      await mkdir(unfinished, { recursive: true });
      const digest = await writeAndHash(join(unfinished, STATE), state);
      const manifest: CheckpointManifest = { format: FORMAT, cursor, sha256: { [STATE]: digest } };
      await writeFile(join(unfinished, MANIFEST), JSON.stringify(manifest), { flush: true });
      await rename(unfinished, join(this.folder, String(cursor)));
    } catch (error) {
      await rm(unfinished, { recursive: true, force: true });
      // Another worker has written the same one.
      if ((error as NodeJS.ErrnoException).code !== 'ENOTEMPTY') throw error;
    }
  }

  /**
   * Restores the newest sound checkpoint whose cursor is after `after` and at most `upTo`, or gives null.
   * Those that fail their checksum, or that `restore` refuses, are removed so that they get written again.
   */
  async recover<Restored>(
    { after = Number.NEGATIVE_INFINITY, upTo }: { after?: number; upTo: number },
    restore: (state: Uint8Array) => Promise<Restored>,
  ): Promise<{ restored: Restored | null; corrupt: number }> {
    let corrupt = 0;
    for (const cursor of await this.cursors()) {
      if (cursor > upTo || cursor <= after) continue;
      try {
        return { restored: await restore(await this.read(cursor)), corrupt };
      } catch {
        corrupt++;
        await rm(join(this.folder, String(cursor)), { recursive: true, force: true });
      }
    }
    return { restored: null, corrupt };
  }

  private async read(cursor: number): Promise<Uint8Array> {
    const folder = join(this.folder, String(cursor));
    const manifest: CheckpointManifest = JSON.parse(await readFile(join(folder, MANIFEST), 'utf8'));
    const state = await readFile(join(folder, STATE));
    if (manifest.format !== FORMAT || manifest.cursor !== cursor || manifest.sha256[STATE] !== sha256(state)) {
      throw new Error(`The checkpoint in ${folder} does not match its manifest`);
    }
    return state;
  }
}
