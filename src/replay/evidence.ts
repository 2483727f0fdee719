/** What a game may say. It takes only observations, so neither the answer nor the ranking can leak through it. */
import { formatClock, formatList, formatValue } from '../common/format.js';
import type { Manifest } from '../incident/manifest.js';
import { byService, type Observations, peakOf } from '../render/observations.js';
import type { HeatmapRow, Snapshot } from '../snapshot/snapshot.js';
import { shortHash } from '../store/data-folder.js';
import type { Announced } from '../store/replays.js';
import { type Beat, deployBeats, isNews, logBeats } from './narration.js';

/** Evidence comes in this many batches, with a heatmap in every fourth. */
const BATCHES = 16;
const MAX_READINGS = 5;
const SEVERE = 10;
const NOTABLE = 3;
const LASTING_WINDOWS = 5;

interface Stray {
  service: string;
  since: number;
  deviation: number;
  sentence: string;
}

/** One wild window is usually noise, so a service strays at a severe one that the next bears out, or at a lasting rise. */
function firstStrayColumn({ deviations }: HeatmapRow): number {
  const known = [...deviations.keys()].filter((column) => deviations[column] !== null);
  const sizes = known.map((column) => Math.abs(deviations[column] as number));
  const lasts = (from: number, windows: number): boolean =>
    from + windows <= sizes.length && sizes.slice(from, from + windows).every((size) => size >= NOTABLE);
  return known[sizes.findIndex((size, at) => size >= NOTABLE && lasts(at, size >= SEVERE ? 2 : LASTING_WINDOWS))] ?? -1;
}

/** Furthest first. */
function straysIn({ heatmap }: Observations): Stray[] {
  return heatmap.rows
    .flatMap((row) => {
      const column = firstStrayColumn(row);
      const { deviation, value } = peakOf(row);
      if (column < 0 || value === null || row.usual === null) return [];
      const reading = `${formatValue(value, row.unit)}, usually ${formatValue(row.usual, row.unit)}`;
      const since = heatmap.start + column * heatmap.windowMs;
      return [{ service: row.service, since, deviation, sentence: `${row.service} ${row.measure} ${reading}` }];
    })
    .sort((a, b) => b.deviation - a.deviation);
}

/** The replies for a step of a game, in order. Updates `announced`. */
export function presentEvidence(
  announced: Announced,
  observations: Observations & Pick<Snapshot, 'newLogs'>,
  { start, end }: Manifest,
): Beat[] {
  const { cursor } = observations;
  const batchAt = (time: number): number => Math.floor((BATCHES * Math.max(0, time - start)) / (end - start));
  const [before, now] = [batchAt(announced.through), batchAt(cursor)];
  announced.through = cursor;
  if (now === before) return [];
  const strays = straysIn(observations);
  announced.anomaly ||= strays.length > 0;
  const beats = [...deployBeats(announced, observations.deployments), ...logBeats(announced, observations.newLogs)];
  beats.sort((a, b) => a.at - b.at);
  const lines = strays
    .filter(({ service }) => !announced.seen.includes(shortHash('stray', service)))
    .slice(0, MAX_READINGS)
    .filter(({ service }) => isNews(announced, 'stray', service))
    .sort(byService)
    .map(({ sentence }) => `• ${sentence}`);
  const view = now >> 2 > before >> 2 ? 'heatmap' : undefined;
  if (lines.length > 0 || view) {
    beats.push({
      kind: 'evidence',
      at: cursor,
      lines:
        lines.length > 0
          ? lines
          : [announced.anomaly ? 'No other service has strayed.' : 'Nothing has strayed far yet.'],
      view,
    });
  }
  if (cursor >= end)
    beats.push({ kind: 'end', at: cursor, lines: ['That is all of the evidence. Last guesses, please.'] });
  return beats;
}

/** Readings that a good investigator would take next. None is certain to point at the culprit. */
export function hintsFrom(observations: Observations): string[] {
  const strays = straysIn(observations);
  if (strays.length === 0) return [];
  const names = (some: Stray[]): string => formatList(some.toSorted(byService).map(({ service }) => service));
  const straying = new Set(strays.map(({ service }) => service));
  const earliest = Math.min(...strays.map(({ since }) => since));
  const deepest = strays.filter(({ service }) =>
    observations.calls.every(({ caller, callee }) => caller !== service || callee === service || !straying.has(callee)),
  );
  return [
    `First to stray, at ${formatClock(earliest)}: ${names(strays.filter(({ since }) => since === earliest))}.`,
    ...(observations.calls.length > 0 && deepest.length > 0
      ? [`Straying although nothing that it calls is: ${names(deepest)}.`]
      : []),
    `Furthest from its usual range: ${strays[0].sentence}.`,
  ];
}
