/** The work of `faultline report`, apart from its options so that `--help` need not load it. */
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { loadConfig } from '../common/config.js';
import { parseCursor } from '../incident/cursor.js';
import { openIncident } from '../incident/incident.js';
import { Playback } from '../incident/playback.js';
import { serviceNamed } from '../incident/service-name.js';
import { linkSettings } from '../snapshot/links.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { summaryMarkdown } from '../summary/markdown.js';
import type { Summary } from '../summary/model.js';
import { summarize } from '../summary/summarize.js';

export interface ReportOptions {
  out: string;
  at?: string;
  culprit?: string;
}

export async function writeReport(dir: string, { out, at, culprit }: ReportOptions): Promise<Summary> {
  const links = loadConfig().section('links', linkSettings);
  const incident = await openIncident(dir);
  const { manifest } = incident;
  const cursor = parseCursor(at, manifest);
  // Markdown has no charts, so it does not wait for their libraries to load.
  const page = /\.html?$/i.test(out) ? await import('../render/report/page.js') : null;

  const playback = await Playback.open(incident);
  const snapshots: Snapshot[] = [];
  for (const stop of page?.sliderStops(manifest.start, cursor) ?? [cursor]) {
    await playback.advanceTo(stop);
    snapshots.push(playback.snapshot());
  }
  const snapshot = snapshots.at(-1) as Snapshot;
  const summary = summarize({
    telemetry: { ...manifest, snapshot, links },
    confirmation: culprit ? { service: serviceNamed(culprit, snapshot), by: null, url: null } : undefined,
  });
  await mkdir(dirname(out), { recursive: true });
  await writeFileAtomic(out, page ? await page.reportHtml(summary, snapshots) : summaryMarkdown(summary));
  return summary;
}
