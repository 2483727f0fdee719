/** Kafka messages that cannot be read have no sender to tell, so they are kept for a person to look at. */
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { counted } from '../../common/format.js';
import { namesIn, unlessGone } from '../../common/listing.js';
import { SteadyClock } from '../../common/steady-clock.js';
import { syncPath } from '../../common/sync-path.js';
import { DAY_MS } from '../../common/time-units.js';
import type { Recorder } from '../recorder.js';
import { Refusal } from '../refusal.js';
import { maskMessage } from './mask-message.js';

const FOLDER = 'unreadable';
const TROUBLE = 'Unreadable messages';
const MAX_BYTES = 2 ** 30;
/** What even a small file takes of a disk. */
const BLOCK_BYTES = 4096;

export class SetAside {
  private readonly folder: string;
  private readonly clock = new SteadyClock(DAY_MS);
  private held = { count: 0, bytes: 0 };

  constructor(private readonly recorder: Recorder) {
    this.folder = join(recorder.options.dir, FOLDER);
  }

  /** Resolves once it is synced. */
  async keep(name: string, message: Buffer): Promise<void> {
    if (this.held.bytes >= MAX_BYTES)
      throw new Refusal('disk', `The recording's folder "${FOLDER}" is full, so reading has paused. Empty it.`);
    const kept = this.recorder.options.importing.redact === false ? message : maskMessage(message);
    this.add(Buffer.byteLength(kept));
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(this.folder, name), kept, { mode: 0o600 });
    await syncPath(this.folder);
    this.report();
  }

  /** Removes those that are older than the recording may be, and notices those that a person has removed. */
  async tidy(): Promise<void> {
    const oldest = this.clock.now() - this.recorder.options.settings.keep;
    const sizes: number[] = [];
    for (const name of await namesIn(this.folder)) {
      const file = await stat(join(this.folder, name)).catch(unlessGone);
      if (file && file.mtimeMs < oldest) await rm(join(this.folder, name), { force: true });
      else if (file) sizes.push(file.size);
    }
    this.held = { count: 0, bytes: 0 };
    for (const size of sizes) this.add(size);
    this.report();
  }

  private add(bytes: number): void {
    this.held.count++;
    this.held.bytes += Math.max(bytes, BLOCK_BYTES);
  }

  private report(): void {
    const { count } = this.held;
    if (count === 0) this.recorder.troubles.delete(TROUBLE);
    else
      this.recorder.noteTrouble(
        TROUBLE,
        `${counted(count, 'message')} from Kafka, in the recording's folder "${FOLDER}".`,
      );
  }
}
