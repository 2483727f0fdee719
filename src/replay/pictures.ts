/** Charts, kept on disk by what they show, since drawing one costs more than a step. */
import { existsSync } from 'node:fs';
import { mkdir, readFile, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { captionOf } from '../incident/incident.js';
import { readTracePair } from '../incident/traces.js';
import type { ViewName } from '../render/view-names.js';
import type { ViewExtras } from '../render/views.js';
import { shortHash } from '../store/data-folder.js';
import type { Picture } from '../store/message.js';
import type { Frame } from './playbacks.js';

/** Draws a view, or finds that some replay of the same incident already has. `neutral` is for a game. */
export async function draw(
  dataDir: string,
  frame: Frame,
  view: ViewName,
  { neutral = false, service }: Pick<ViewExtras, 'neutral' | 'service'> = {},
): Promise<Picture> {
  const { name, snapshot, incident } = frame;
  const checkpoints = view === 'runtime' ? await frame.checkpoints.sizes(snapshot.cursor) : undefined;
  const caption = captionOf(incident);
  const folder = join(dataDir, 'charts', name);
  const stem = join(folder, shortHash(view, caption, neutral, service, checkpoints, snapshot));
  const file = { path: `${stem}.png`, name: `${view}.png` };
  await mkdir(folder, { recursive: true });
  // Clean-up goes by the folder's age, and this chart may be waiting in the outbox.
  await utimes(folder, new Date(), new Date());
  if (existsSync(`${stem}.json`)) return { ...file, ...JSON.parse(await readFile(`${stem}.json`, 'utf8')) };
  const { renderView } = await import('../render/views.js');
  const traces = view === 'waterfall' ? await readTracePair(incident, snapshot, service) : undefined;
  const { png, title, altText } = await renderView(view, snapshot, {
    incident: caption,
    neutral,
    service,
    traces,
    checkpoints,
  });
  await writeFileAtomic(file.path, Buffer.from(png));
  await writeFileAtomic(`${stem}.json`, JSON.stringify({ title, altText }));
  return { ...file, title, altText };
}
