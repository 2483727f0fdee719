/** The work of `faultline report`, apart from its options so that `--help` need not load it. */
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { loadConfig } from '../common/config.js';
import { parseCursor } from '../incident/cursor.js';
import { captionOf, openIncident } from '../incident/incident.js';
import { Playback } from '../incident/playback.js';
import { serviceNamed } from '../incident/service-name.js';
import { linkSettings } from '../snapshot/links.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { summaryMarkdown } from '../summary/markdown.js';
import type { Summary, SummaryInput } from '../summary/model.js';
import { summarize } from '../summary/summarize.js';
import { readThreadFile } from './thread-file.js';

export interface ReportOptions {
  out: string;
  thread?: string;
  at?: string;
  culprit?: string;
}

/** Over all of the slider's stops but the last. Each takes a ranking, so a large fleet gets fewer. */
const MAX_INSTANCES_RANKED = 6000;
/** A lone earlier stop would fall in the second half, and show little that the last does not. */
const LEAST_EARLIER_STOPS = 2;

/** The incident at the cursor, and at as many of the earlier times that `stops` picks as its size allows. */
async function play(
  dir: string,
  { at, culprit }: ReportOptions,
  stops: (start: number, cursor: number) => number[],
): Promise<SummaryInput & { snapshots: Snapshot[]; asked: number; caption: string }> {
  const links = loadConfig().section('links', linkSettings);
  const incident = await openIncident(dir);
  const { manifest } = incident;
  const asked = parseCursor(at, manifest);
  // Nothing is known of the time after the recording, so no harm may be said to last into it.
  const cursor = Math.min(asked, manifest.end);
  const playback = await Playback.open(incident);
  const snapshots: Snapshot[] = [];
  const times = stops(manifest.start, cursor);
  let allowance = 0;
  for (const stop of times) {
    await playback.advanceTo(stop);
    allowance += MAX_INSTANCES_RANKED / times.length;
    const isAffordable = playback.instances <= Math.min(allowance, MAX_INSTANCES_RANKED / LEAST_EARLIER_STOPS);
    if (stop !== cursor && !isAffordable) continue;
    allowance -= playback.instances;
    snapshots.push(playback.snapshot());
  }
  const snapshot = snapshots.at(-1) as Snapshot;
  return {
    snapshots,
    asked,
    caption: captionOf(incident),
    telemetry: { ...manifest, snapshot, links },
    confirmation: culprit ? { service: serviceNamed(culprit, snapshot), by: null, url: null } : undefined,
  };
}

export async function writeReport(dir: string | undefined, options: ReportOptions): Promise<Summary> {
  const { out, at } = options;
  const thread = options.thread === undefined ? undefined : await readThreadFile(options.thread);
  // Markdown has no charts, so it does not wait for their libraries to load.
  const page = /\.html?$/i.test(out) ? await import('../render/report/page.js') : null;
  const played = dir ? await play(dir, options, page?.sliderStops ?? ((_, cursor) => [cursor])) : undefined;
  const knownBy = (at && played?.asked) || Number.POSITIVE_INFINITY;
  const summary = summarize({
    ...played,
    thread: thread && { ...thread, messages: thread.messages.filter(({ time }) => time <= knownBy) },
  });
  await mkdir(dirname(out), { recursive: true });
  await writeFileAtomic(
    out,
    page ? await page.reportHtml(summary, played?.snapshots ?? [], played?.caption) : summaryMarkdown(summary),
  );
  return summary;
}
