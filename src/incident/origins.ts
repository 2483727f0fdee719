/**
 * Which public channel each of a workspace's shared incidents was added in, so that it turns private when that does.
 * The facts are empty files beside the incidents, since whatever reads the catalogue must see them without the store:
 *
 *     added-in/NAME.CHANNEL     one for each channel; an outage's copy has several
 *     turned-private/CHANNEL
 */
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn } from '../common/listing.js';

export class Origins {
  constructor(private readonly workspaceDir: string) {}

  private async mark(kind: string, name: string, isSet: boolean): Promise<void> {
    const folder = join(this.workspaceDir, kind);
    if (!isSet) return rm(join(folder, name), { force: true });
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, name), '', { flush: true });
  }

  /** By the name of each incident's folder. */
  async channels(): Promise<Map<string, string[]>> {
    const channels = new Map<string, string[]>();
    for (const file of await namesIn(join(this.workspaceDir, 'added-in'))) {
      const [name, channel] = file.split('.');
      channels.set(name, [...(channels.get(name) ?? []), channel]);
    }
    return channels;
  }

  async add(name: string, channels: string[]): Promise<void> {
    for (const channel of channels) await this.mark('added-in', `${name}.${channel}`, true);
  }

  async forget(name: string): Promise<void> {
    for (const channel of (await this.channels()).get(name) ?? [])
      await this.mark('added-in', `${name}.${channel}`, false);
  }

  privateChannels(): Promise<string[]> {
    return namesIn(join(this.workspaceDir, 'turned-private'));
  }

  setPrivate(channel: string, isPrivate: boolean): Promise<void> {
    return this.mark('turned-private', channel, isPrivate);
  }

  /** The incidents that no public channel has a share in any more, with the channels that may still see them. */
  async restricted(): Promise<Map<string, string[]>> {
    const closed = await this.privateChannels();
    const all = closed.length > 0 ? [...(await this.channels())] : [];
    return new Map(all.filter(([, channels]) => channels.every((channel) => closed.includes(channel))));
  }
}
