import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { closeSync, fsync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { syncPath } from '../common/sync-path.js';
import { shortHash } from '../store/data-folder.js';

const FORMAT = 1;
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const NAME = /^(\d{16})-(\w+)-(\w+)-(\d+)$/;

/** What a file's name says. Names sort in the order of arrival. */
export interface Slot {
  name: string;
  /** Those with the same line are handled one after another. */
  line: string;
  /** How many times a bot has taken it over from another. */
  takeovers: number;
  /** Whom to tell if it cannot be read. */
  from?: { channel: string; user: string };
}

function slotOf(name: string): Slot {
  const [, , line, unique = '', takeovers] = NAME.exec(name) ?? [];
  const [, channel, user] = unique.split('_');
  return { name, line, takeovers: Number(takeovers), from: user ? { channel, user } : undefined };
}

/**
 * Requests that have yet to take effect, a synced file for each, where every bot can reach them. They are files and not
 * rows so that an acknowledgement never waits for the store.
 *
 * A request holds whatever someone typed, and masking that would change its meaning. So it is encrypted, under a key
 * made from `secret`, which is not in the data folder.
 */
export class InboxFolder<Content> {
  private readonly key: Buffer;
  private lastArrival = 0;

  constructor(
    private readonly folder: string,
    secret: string,
  ) {
    this.key = createHmac('sha256', secret).update(`faultline inbox ${FORMAT}`).digest();
  }

  private pathOf({ name }: Slot): string {
    return join(this.folder, name);
  }

  /** `thread` is a root message's `ts` or, for what is not in a thread, the person who did it. */
  newSlot(channel: string, thread: string, user = ''): Slot {
    this.lastArrival = Math.max(Date.now() * 1000, this.lastArrival + 1);
    const unique = [randomBytes(6).toString('hex'), channel, user].join('_').replace(/\W/g, '');
    return slotOf(`${this.lastArrival}-${shortHash(channel, thread)}-${unique}-0`);
  }

  async slots(): Promise<Slot[]> {
    // A folder that cannot be used is reported as each request arrives, and must not stop those held in memory.
    const names = await readdir(this.folder).catch(() => []);
    return names.filter((name) => NAME.test(name)).map(slotOf);
  }

  async hasAnyFrom(channel: string, thread: string): Promise<boolean> {
    return (await this.slots()).some(({ line }) => line === shortHash(channel, thread));
  }

  /** The file is there by the time that this returns, and on the disk when it resolves. */
  async write(slot: Slot, content: Content): Promise<void> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    const sealed = [cipher.update(JSON.stringify(content)), cipher.final()];
    const bytes = Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), ...sealed]);
    // Only the syncs are asynchronous: on a busy bot each such call waits its turn, and the acknowledgement with it.
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const file = openSync(this.pathOf(slot), 'wx');
    try {
      writeFileSync(file, bytes);
      await Promise.all([promisify(fsync)(file), syncPath(this.folder)]);
    } finally {
      closeSync(file);
    }
  }

  /** Undefined for one that was cut short, and so never acknowledged, or that was written under another secret. */
  async read(slot: Slot): Promise<Content | undefined> {
    const bytes = await readFile(this.pathOf(slot));
    const [tagAt, sealedAt] = [1 + NONCE_BYTES, 1 + NONCE_BYTES + TAG_BYTES];
    try {
      const cipher = createDecipheriv(CIPHER, this.key, bytes.subarray(1, tagAt), { authTagLength: TAG_BYTES });
      cipher.setAuthTag(bytes.subarray(tagAt, sealedAt));
      return JSON.parse(Buffer.concat([cipher.update(bytes.subarray(sealedAt)), cipher.final()]).toString());
    } catch {
      return undefined;
    }
  }

  /** Shows the other bots that this one is still at it. */
  touch(slot: Slot): Promise<void> {
    return utimes(this.pathOf(slot), new Date(), new Date());
  }

  /** Renames one that nobody has touched for `idleMs`, which only one of several bots can do. */
  async takeOver(slot: Slot, idleMs: number): Promise<Slot | undefined> {
    if (Date.now() - (await stat(this.pathOf(slot))).mtimeMs < idleMs) return undefined;
    const taken = slotOf(slot.name.replace(/\d+$/, String(slot.takeovers + 1)));
    await this.touch(slot);
    await rename(this.pathOf(slot), this.pathOf(taken));
    return taken;
  }

  remove(slot: Slot): Promise<void> {
    return rm(this.pathOf(slot), { force: true });
  }
}
