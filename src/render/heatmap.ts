/** Service by time, coloured by distance from usual. */
import { clamp } from '../common/clamp.js';
import { counted, formatClock, formatDuration, formatValue } from '../common/format.js';
import { verdictTitle } from '../snapshot/sentences.js';
import type { Heatmap, HeatmapRow, Snapshot } from '../snapshot/snapshot.js';
import { AXIS_HEIGHT, type Bar, barLayer, type Chart, chartOf, notice, positionIn, timeAxis } from './chart.js';
import { furthestRows, LASTING, lastingSeverity, type Observations, peakOf } from './observations.js';
import { type KeyEntry, Shapes } from './shapes.js';
import { clip, type Font, textWidth } from './text.js';
import { BLUE, BODY, INK, LINE, MUTED, PAPER, SEVERITIES, SMALL, STRONG, severityOf, WIDTH } from './theme.js';

const MAX_RANKED_ROWS = 12;
/** A game shows as many services as it can, because leaving one out is a hint. */
const MAX_NEUTRAL_ROWS = 50;
/** A row that names its measure has its words above it, and any other has its name beside it. */
const [WORDED_PITCH, WORDS_HEIGHT] = [42, 21];
const PLAIN_PITCH = 20;
const TOP = 20;
const VALUE_COLUMN = 88;
const WIDEST_LABEL = 200;

interface Choice {
  title: string;
  rows: HeatmapRow[];
  order: string;
  onset: number | null;
  emphasised: readonly string[];
  /** The engine chose each row's measure for its findings, so in a game the measures would point at its suspects. */
  namesMeasures: boolean;
}

type Stretch = Omit<Bar, 'top' | 'bottom'>;

/** Neighbouring windows of one colour become one rectangle, which keeps drawing time low for long incidents. */
function stretchesOf(row: HeatmapRow, { start, windowMs }: Heatmap, [first, last]: [number, number]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const [column, value] of row.values.entries()) {
    const from = Math.max(first, start + column * windowMs);
    const to = Math.min(last, start + (column + 1) * windowMs);
    const deviation = row.deviations[column];
    if ((value === null && deviation === null) || to <= from) continue;
    const { color } = severityOf(deviation ?? 0);
    const previous = stretches.at(-1);
    if (previous?.color === color && previous.to === from) previous.to = to;
    else stretches.push({ from, to, color });
  }
  return stretches;
}

function readingOf(row: HeatmapRow): { peak: string; usual: string } {
  const { value } = peakOf(row);
  return {
    peak: value === null ? 'no data' : formatValue(value, row.unit),
    usual: row.usual === null ? '' : formatValue(row.usual, row.unit),
  };
}

function describe(row: HeatmapRow): string {
  const { peak, usual } = readingOf(row);
  return `${row.service}: ${row.measure} ${peak}${usual && `, usually ${usual}`}`;
}

function leftOutNote(all: readonly HeatmapRow[], shown: readonly HeatmapRow[]): string {
  const rest = all.filter((row) => !shown.includes(row));
  if (rest.length === 0) return '';
  const severe = rest.filter((row) => peakOf(row, LASTING).deviation >= 10).length;
  return `Not shown: ${counted(rest.length, 'more service')}, of which ${severe || 'none'} stayed over 10 spreads.`;
}

function drawWords(shapes: Shapes, row: HeatmapRow, font: Font, y: number, right: number): void {
  const { peak, usual } = readingOf(row);
  const name = clip(row.service, WIDEST_LABEL + 30, font);
  const x = textWidth(name, font) + 8;
  shapes.text(0, y, name, font);
  shapes.text(x, y, clip(row.measure.replaceAll('`', ''), right - x - 4, SMALL), SMALL, { color: MUTED });
  shapes.name(WIDTH, y + 3, peak, VALUE_COLUMN - 6, font, { align: 'right' });
  shapes.name(WIDTH, y + 20, usual, VALUE_COLUMN - 6, SMALL, { color: MUTED, align: 'right' });
}

function draw(
  { heatmap, cursor, deployments }: Observations,
  { title, rows, order, onset, emphasised, namesMeasures }: Choice,
): Chart {
  if (rows.every(({ values }) => values.every((value) => value === null))) {
    return notice(title, `Heatmap at ${formatClock(cursor)} UTC`, 'No metrics or spans have arrived by this time.');
  }
  const [pitch, words] = namesMeasures ? [WORDED_PITCH, WORDS_HEIGHT] : [PLAIN_PITCH, 1];
  const height = TOP + rows.length * pitch;
  const stripOf = (index: number): Pick<Bar, 'top' | 'bottom'> => ({
    top: TOP + index * pitch + words,
    bottom: TOP + (index + 1) * pitch - 1,
  });
  const labelWidth = Math.min(WIDEST_LABEL, Math.max(...rows.map(({ service }) => textWidth(service, SMALL))));
  const [left, right] = namesMeasures ? [0, WIDTH - VALUE_COLUMN] : [labelWidth + 10, WIDTH - 2];
  // At the very start the cursor is on the first window's edge, and the axis still needs a length.
  const domain: [number, number] = [heatmap.start, cursor > heatmap.start ? cursor : heatmap.start + heatmap.windowMs];
  const xOf = positionIn(domain, [left, right]);
  const shapes = new Shapes();
  const marks: KeyEntry[] = [{ label: 'no data', color: PAPER, outline: LINE }];

  for (const [index, row] of rows.entries()) {
    const y = TOP + index * pitch + 11;
    if (namesMeasures) drawWords(shapes, row, emphasised.includes(row.service) ? STRONG : BODY, y, right);
    else shapes.name(0, y, row.service, labelWidth, SMALL);
  }
  if (namesMeasures) shapes.text(WIDTH, 8, 'worst / usual', SMALL, { color: MUTED, align: 'right' });

  const shownDeploys = deployments.filter(
    ({ service, time }) => time >= domain[0] && rows.some((row) => row.service === service),
  );
  for (const { service, time } of shownDeploys) {
    const { top, bottom } = stripOf(rows.findIndex((row) => row.service === service));
    shapes.glyph({ x: xOf(time), y: (top + bottom) / 2 }, 'diamond', BLUE, { size: 220, stroke: PAPER });
  }
  if (shownDeploys.length > 0) marks.push({ label: 'deploy', color: BLUE, glyph: 'diamond' });

  shapes.rule({ x: right, y: TOP - 4 }, { x: right, y: height }, { color: INK, width: 2 });
  marks.push({ label: `cursor ${formatClock(cursor)}`, color: INK, glyph: 'stroke' });
  if (onset !== null) {
    const x = Math.max(left, xOf(onset));
    for (const { top, bottom } of rows.map((_, index) => stripOf(index)))
      shapes.rule({ x, y: top }, { x, y: bottom }, { color: INK, width: 1.5, dashed: true });
    shapes.text(clamp(x, 52, right - 54), 8, `onset ${formatClock(onset)}`, SMALL, { align: 'center' });
  }

  const leftOut = leftOutNote(heatmap.rows, rows);
  const belowScale = shapes.key(height + AXIS_HEIGHT, SEVERITIES, 'Spreads from usual');
  shapes.note(shapes.key(belowScale, marks) + 4, leftOut);

  const cells = rows.flatMap((row, index) =>
    stretchesOf(row, heatmap, domain).map((stretch) => ({ ...stretch, ...stripOf(index) })),
  );
  return chartOf({
    title,
    subtitle: `Heatmap: how far each service is from usual, per ${formatDuration(heatmap.windowMs)}, ${order}`,
    description: [
      `Heatmap of ${counted(rows.length, 'service')} from ${formatClock(heatmap.start)} to ${formatClock(cursor)} UTC, ${order}`,
      onset === null ? '' : `Trouble began at ${formatClock(onset)}`,
      leftOut,
      ...rows.map(namesMeasures ? describe : (row) => `${row.service}: ${lastingSeverity(row)}`),
    ],
    height,
    plot: [barLayer(cells, timeAxis('from', domain, [left, right]))],
    shapes,
  });
}

export function heatmapChart(snapshot: Snapshot): Chart {
  const { ranking, heatmap, verdict, onset } = snapshot;
  const rowOf = new Map(heatmap.rows.map((row) => [row.service, row]));
  const rows = ranking.flatMap(({ service }) => rowOf.get(service) ?? []).slice(0, MAX_RANKED_ROWS);

  return draw(snapshot, {
    title: verdictTitle(snapshot),
    rows,
    order: 'best suspect first',
    onset,
    emphasised: verdict.contenders,
    namesMeasures: true,
  });
}

export function neutralHeatmapChart(observations: Observations): Chart {
  return draw(observations, {
    title: `Services up to ${formatClock(observations.cursor)} UTC`,
    rows: furthestRows(observations.heatmap.rows, MAX_NEUTRAL_ROWS),
    order: 'in alphabetical order',
    onset: null,
    emphasised: [],
    namesMeasures: false,
  });
}
