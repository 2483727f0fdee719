/** Lines over time with a value axis in people's units: the plot of the series chart and of the timeline. */
import { scale } from 'vega';
import { formatValue } from '../common/format.js';
import { positionIn, timeAxis } from './chart.js';
import type { Layer, Shapes } from './shapes.js';
import { clip, textWidth } from './text.js';
import { MUTED, SMALL, WIDTH } from './theme.js';

export interface Sample {
  time: number;
  /** Null is a gap. */
  value: number | null;
}

export interface LinePlot {
  /** Samples are in time order, and their values finite. A line is wider for each that is drawn exactly over it. */
  lines: { color: string; points: readonly Sample[]; linesOver?: number }[];
  domain: [number, number];
  measure: string;
  unit: string;
  /** Drawn as a dashed line. */
  usual?: number | null;
  /** Room to leave between the measure's name and the plot. */
  headroom?: number;
  bottom: number;
}

const BUCKETS = 250;
const WIDEST_TICK = 110;

/** Keeps the lowest and highest sample of each two pixels, so a spike survives however long the series is. */
function thin(points: readonly Sample[], domain: [number, number]): Sample[] {
  if (points.length <= 2 * BUCKETS) return [...points];
  const bucketOf = positionIn(domain, [0, BUCKETS]);
  const buckets = new Map<number, { low: Sample; high: Sample }>();
  for (const point of points) {
    const index = Math.floor(bucketOf(point.time));
    const bucket = buckets.get(index) ?? { low: point, high: point };
    if ((point.value ?? Infinity) < (bucket.low.value ?? Infinity)) bucket.low = point;
    if ((point.value ?? -Infinity) > (bucket.high.value ?? -Infinity)) bucket.high = point;
    buckets.set(index, bucket);
  }
  return [...buckets.values()].flatMap(({ low, high }) => [...new Set([low, high])].sort((a, b) => a.time - b.time));
}

/** Round values that take in zero and the data. Bytes are round in KiB, MiB and so on, and counts are whole. */
function ticksFor(values: readonly number[], unit: string): number[] {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const size = high - low || 1;
  const step = /^by(tes)?$/i.test(unit) ? 1024 ** Math.max(0, Math.floor(Math.log2(size) / 10)) : 1;
  const count = values.every(Number.isInteger) ? Math.min(4, size) : 4;
  const ticks: number[] = scale('linear')()
    .domain([low / step, (low + size) / step])
    .nice(count)
    .ticks(count);
  return ticks.map((tick) => tick * step);
}

/** Adds the labels to `shapes`. Returns the layers, and the x of a time. */
export function drawLinePlot(
  shapes: Shapes,
  { lines, domain, measure, unit, usual = null, headroom = 0, bottom }: LinePlot,
): { plot: Layer[]; xOf: (time: number) => number } {
  const samples = lines.flatMap(({ color, points, linesOver = 0 }, line) =>
    thin(points, domain).map((point, index, all) => {
      const alone = (all[index - 1]?.value ?? null) === null && (all[index + 1]?.value ?? null) === null;
      return { ...point, line, color, width: 2 + 5 * linesOver, alone };
    }),
  );
  const ticks = ticksFor([...samples.flatMap(({ value }) => value ?? []), usual ?? 0], unit);
  const valueDomain: [number, number] = [ticks[0], ticks[ticks.length - 1]];
  const labels = ticks.map((tick) => clip(tick === 0 ? '0' : formatValue(tick, unit), WIDEST_TICK, SMALL));
  const range: [number, number] = [Math.max(...labels.map((label) => textWidth(label, SMALL))) + 8, WIDTH - 10];
  const heights: [number, number] = [bottom, headroom + 30];
  const yOf = positionIn(valueDomain, heights);

  shapes.text(0, 8, clip(measure, WIDTH, SMALL), SMALL, { color: MUTED });
  for (const [index, tick] of ticks.entries()) {
    shapes.text(range[0] - 8, yOf(tick), labels[index], SMALL, { color: MUTED, align: 'right' });
    shapes.rule({ x: range[0], y: yOf(tick) }, { x: range[1], y: yOf(tick) }, { width: 0.4 });
  }
  if (usual !== null)
    shapes.rule({ x: range[0], y: yOf(usual) }, { x: range[1], y: yOf(usual) }, { color: MUTED, dashed: true });

  const x = timeAxis('time', domain, range);
  const y = {
    field: 'value',
    type: 'quantitative',
    scale: { domain: valueDomain, range: heights },
    axis: null,
  } as const;
  const color = { expr: 'datum.color' };
  const plot: Layer[] = [
    {
      data: { values: samples },
      mark: {
        type: 'line',
        stroke: color,
        strokeWidth: { expr: 'datum.width' },
        strokeJoin: 'round',
        invalid: 'break-paths-show-domains',
      },
      encoding: { x, y, detail: { field: 'line' } },
    },
    // A sample with a gap on both sides is part of no line.
    {
      data: { values: samples.filter(({ alone }) => alone) },
      mark: { type: 'circle', fill: color, size: 30, opacity: 1 },
      encoding: { x, y },
    },
  ];
  return { plot, xOf: positionIn(domain, range) };
}
