/** Named lines over time, for query results, metrics and exception counts. */
import { isDeepStrictEqual } from 'node:util';
import { counted, formatClock, formatMinute, formatValue } from '../common/format.js';
import { DAY_MS } from '../common/time-units.js';
import { AXIS_HEIGHT, type Chart, chartOf, notice, ofIncident } from './chart.js';
import { drawLinePlot, type Sample } from './line-plot.js';
import { Shapes } from './shapes.js';
import { shorten } from './text.js';
import { CATEGORIES } from './theme.js';

export interface Series {
  /** What the values are, such as `p99 latency`. It labels the value axis. */
  measure: string;
  /** See `formatValue`. */
  unit?: string;
  /** By default, which line peaked and when. */
  title?: string;
  subtitle?: string;
  /** Points may come in any order. */
  lines: readonly { name: string; points: readonly Sample[] }[];
}

const HEIGHT = 260;
const LONE_SAMPLE_MARGIN_MS = 30_000;

function draw({ measure, unit = '', title, subtitle, lines }: Series): Chart {
  const drawable = lines
    .flatMap(({ name, points: given }) => {
      const points = given
        .filter(({ time }) => !Number.isNaN(new Date(time).getTime()))
        .map(({ time, value }) => ({ time, value: Number.isFinite(value) ? value : null }))
        .sort((a, b) => a.time - b.time);
      let peak: { time: number; value: number } | undefined;
      for (const { time, value } of points) {
        if (value !== null && (!peak || Math.abs(value) > Math.abs(peak.value))) peak = { time, value };
      }
      return peak ? [{ name: name || measure, points, peak }] : [];
    })
    .sort((a, b) => Math.abs(b.peak.value) - Math.abs(a.peak.value));
  if (drawable.length === 0) return notice(title ?? measure, subtitle ?? '', 'There are no values to draw.');

  const shown = drawable.slice(0, CATEGORIES.length).map((line, index) => ({
    ...line,
    color: CATEGORIES[index],
    // Errors that cause each other have the same counts, and the line on top would hide the rest.
    linesOver: drawable.slice(0, index).filter(({ points }) => isDeepStrictEqual(points, line.points)).length,
  }));
  const from = Math.min(...shown.map(({ points }) => points[0].time));
  const to = Math.max(...shown.map(({ points }) => points[points.length - 1].time));
  const margin = to - from < 1 ? LONE_SAMPLE_MARGIN_MS : 0;
  const when = to - from >= DAY_MS ? formatMinute : formatClock;
  const shapes = new Shapes();
  const { plot } = drawLinePlot(shapes, {
    lines: shown.toReversed(),
    domain: [from - margin, to + margin],
    measure,
    unit,
    bottom: HEIGHT,
  });

  const rest = drawable.slice(shown.length);
  const leftOut =
    rest.length > 0
      ? `Not shown: ${counted(rest.length, 'more line')}, reaching ${formatValue(rest[0].peak.value, unit)} at most.`
      : '';
  const key = shown.map(({ name, color }) => ({ label: shorten(name, 70), color, glyph: 'stroke' as const }));
  shapes.note(shapes.key(HEIGHT + AXIS_HEIGHT, key) + 4, leftOut);
  const peaks = shown.map(
    ({ name, peak }) => `${shorten(name, 70)} reached ${formatValue(peak.value, unit)} at ${when(peak.time)}`,
  );
  return chartOf({
    title: title ?? peaks[0],
    subtitle: subtitle ?? `From ${when(from)} to ${when(to)} UTC`,
    description: [`Line chart of ${measure}`, ...peaks.slice(title === undefined ? 1 : 0), leftOut],
    height: HEIGHT,
    plot,
    shapes,
  });
}

/** `source` names the incident, or the part of the recording, that the lines are from. */
export function seriesChart(series: Series, source: string): Chart {
  return ofIncident(draw(series), source);
}
