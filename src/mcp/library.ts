/**
 * What an assistant may read: the incidents that the whole workspace can see, and windows of the recording. A window
 * is cut into a temporary incident, so that every tool treats the two alike and follow-up questions see the same data.
 */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { formatList } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { namesIn } from '../common/listing.js';
import { Catalogue, type Entry, SHIPPED_INCIDENTS, type Viewer } from '../incident/catalogue.js';
import { type Manifest, readManifest } from '../incident/manifest.js';
import { parseWindow } from '../ingest/servers/window.js';
import { captureRecording, type WindowOptions } from '../recorder/capture.js';
import { RECORDINGS_FOLDER, recordingDir } from '../recorder/storage/layout.js';
import { forgetPlaybacks } from '../replay/playbacks.js';

export interface LibraryOptions {
  dataDir: string;
  incidents: string[];
  /** Takes windows, checkpoints and charts, so that nothing is written to the data folder. */
  scratch: string;
  workspace?: string;
  /** Its data counts only where no other workspace has any. */
  practiceWorkspace: string;
  /** Another faultline, whose recording is read in place of the data folder's. */
  remote?: { server: string; token?: string };
  windowOptions: WindowOptions;
}

/** How a tool's caller names what to look at. */
export interface Wanted {
  incident?: string;
  from?: string;
  to?: string;
}

export interface Subject {
  name: string;
  dir: string;
  manifest: Manifest;
}

const MAX_WINDOWS = 8;
const WINDOW_PREFIX = 'window:';
/** No channel has this id, so it sees only what the whole workspace can. */
const NO_CHANNEL = 'none';

export class Library {
  private readonly catalogue: Catalogue;
  private readonly windows = new LRUCache<string, Subject>({
    max: MAX_WINDOWS,
    dispose({ dir }) {
      forgetPlaybacks(dir);
      rmSync(dir, { recursive: true, force: true });
    },
  });
  private windowsCut = 0;

  constructor(readonly options: LibraryOptions) {
    this.catalogue = new Catalogue([...options.incidents, SHIPPED_INCIDENTS], options.dataDir);
  }

  async list(): Promise<Entry[]> {
    return (await this.catalogue.list(await this.viewer())).entries;
  }

  async find({ incident, from, to }: Wanted): Promise<Subject> {
    if (from !== undefined && incident === undefined) return this.cutWindow(from, to);
    if (incident === undefined || from !== undefined || to !== undefined)
      throw new InputError('Give either `incident`, from list_incidents, or `from`, such as 30m, for the recording.');
    if (incident.startsWith(WINDOW_PREFIX)) {
      const window = this.windows.get(incident);
      if (window) return window;
      throw new InputError(`${incident} is no longer kept. Ask again with \`from\` and \`to\`.`);
    }
    return this.catalogue.find(await this.viewer(), incident).catch((error) => {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(error.message.replace('/faultline list', 'list_incidents'));
    });
  }

  /** Looked up each time, since the bot may first start after this does. */
  private async viewer(): Promise<Viewer> {
    const { dataDir, workspace, practiceWorkspace } = this.options;
    const folders = await Promise.all(['incidents', RECORDINGS_FOLDER].map((name) => namesIn(join(dataDir, name))));
    const real = [...new Set(folders.flat())].filter((name) => /^\w+$/.test(name) && name !== practiceWorkspace);
    if (!workspace && real.length > 1)
      throw new InputError(
        `The data folder has the workspaces ${formatList(real)}. Start faultline mcp with --workspace.`,
      );
    return { workspace: workspace ?? real[0] ?? practiceWorkspace, channel: NO_CHANNEL };
  }

  private async cutWindow(from: string, to: string | undefined): Promise<Subject> {
    const { remote, dataDir, scratch, windowOptions } = this.options;
    const number = ++this.windowsCut;
    const dir = join(scratch, `window-${number}`);
    const place = remote ?? { dir: recordingDir(dataDir, (await this.viewer()).workspace) };
    await captureRecording(place, parseWindow(from, to, undefined), dir, windowOptions);
    const window = { name: WINDOW_PREFIX + number, dir, manifest: await readManifest(dir) };
    this.windows.set(window.name, window);
    return window;
  }
}
