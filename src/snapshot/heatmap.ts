/** Chooses and fills each service's row of the heatmap. */
import { clamp } from '../common/clamp.js';
import { compareText } from '../common/compare-text.js';
import { metricsOf } from '../engine/fleet.js';
import { cellsAt, columnWidthAt, p99Of } from '../engine/series/latency-grid.js';
import { type Nature, unitInName } from '../engine/series/metric-nature.js';
import { readingsOf } from '../engine/series/metrics.js';
import { medianAndMad } from '../engine/series/robust-statistics.js';
import { meansOf, rewindow, STRIDE } from '../engine/series/series.js';
import type { Service } from '../engine/state.js';
import { tumble } from '../engine/time/windows.js';
import { firstOfTheStrong, TROUBLE } from '../ranking/finding.js';
import type { Survey } from '../ranking/survey.js';
import type { Heatmap, HeatmapRow } from './snapshot.js';

type Cells = (number | null)[];

interface Grid {
  start: number;
  windowMs: number;
  columns: number;
}

/** A p99 of a few spans is noisy, so it must stray further than a metric before it shows. */
const P99_FLOOR = 0.5;
const METRIC_FLOOR = 0.15;
/** To tell what is usual. */
const ENOUGH_COLUMNS = 5;
/** For a healthy service with no spans, most telling first. */
const SHOWN_FIRST: Nature[] = ['latency', 'cpu', 'errors', 'success', 'memory', 'traffic'];

function rowOf(
  service: Service,
  measure: string,
  unit: string,
  values: Cells,
  usual: number,
  spread: number,
  direction = 1,
): HeatmapRow {
  const known = Number.isFinite(usual);
  const deviationOf = (value: number | null): number | null => {
    if (value === null || !known) return null;
    const distance = Math.max(0, direction * (value - usual));
    return spread > 0 ? Math.round((100 * distance) / spread) / 100 : 0;
  };
  return {
    service: service.name,
    measure,
    unit,
    usual: known ? usual : null,
    values,
    deviations: values.map(deviationOf),
  };
}

/** The values before the service went wrong. One that only suffered a little has no onset of its own, so it takes the fleet's. */
function calmValues({ findings, findingsOf, troubled }: Survey, service: Service, grid: Grid, values: Cells): number[] {
  const before = (time: number): number[] =>
    values.slice(0, Math.max(0, Math.floor((time - grid.start) / grid.windowMs))).filter((value) => value !== null);
  const [own] = findingsOf[service.id];
  if (own?.strength >= TROUBLE) return before(own.since);
  const calm = before(troubled.get(findings[0]?.service)?.since ?? grid.start);
  return calm.length >= ENOUGH_COLUMNS ? calm : before(Number.POSITIVE_INFINITY);
}

/** What is normal where no finding says. The baseline counts only if there are few calm values. */
function normalOf(baseline: Iterable<number>, calm: number[], floor: number): [usual: number, spread: number] {
  const { median, mad } = medianAndMad(new Float64Array(calm.length >= ENOUGH_COLUMNS ? calm : [...baseline, ...calm]));
  return [median, Math.max(mad, floor * Math.abs(median))];
}

/** A sample that `holds` stands until the next is due, so minutely metrics fill their columns, while a real gap stays empty. */
function seriesCells(
  windows: readonly number[],
  { start, windowMs, columns }: Grid,
  holds: boolean,
  logarithmic = false,
): Cells {
  const cells: Cells = new Array(columns).fill(null);
  const merged = rewindow(windows, windowMs);
  const times = merged.filter((_, at) => at % STRIDE === 0);
  const shortest = Math.min(...times.slice(1).map((time, i) => time - times[i]));
  const held = holds && times.length > 1 ? Math.max(1, Math.ceil(shortest / windowMs - 0.1)) : 1;
  for (const [i, mean] of meansOf(merged, logarithmic).entries()) {
    const column = Math.floor((times[i] - start) / windowMs);
    if (column >= 0) cells.fill(mean, column, column + held);
  }
  return cells;
}

function latencyCells({ state }: Survey, service: Service, { windowMs, columns }: Grid): Cells {
  const cells: Cells = new Array(columns).fill(null);
  for (const [column, cell] of cellsAt(state, service, windowMs)) {
    if (column < columns && cell.sketch.count > 0) cells[column] = p99Of(cell);
  }
  return cells;
}

function serviceRow(survey: Survey, service: Service, grid: Grid): HeatmapRow | null {
  const findings = survey.findingsOf[service.id];

  const found = firstOfTheStrong(findings.filter(({ plot, strength }) => plot && strength >= TROUBLE));
  if (found?.plot) {
    const { measure, unit, value, usual, signal, related } = found.fact;
    const { windows, logarithmic, spread } = found.plot();
    const values = seriesCells(windows, grid, signal === 'metrics', logarithmic);
    // A call's measure is worded from the caller's side.
    const label = related.length > 0 && measure.endsWith(` ${service.name}`) ? `calls from ${related[0]}` : measure;
    return rowOf(service, label, unit, values, usual ?? Number.NaN, spread, value < (usual ?? 0) ? -1 : 1);
  }
  if (service.latency.size > 0) {
    const values = latencyCells(survey, service, grid);
    return rowOf(
      service,
      'p99 latency',
      'ms',
      values,
      ...normalOf(service.baselineP99s, calmValues(survey, service, grid, values), P99_FLOOR),
    );
  }
  const place = (nature: Nature): number =>
    SHOWN_FIRST.includes(nature) ? SHOWN_FIRST.indexOf(nature) : SHOWN_FIRST.length;
  const [metric] = [...service.sources]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, source]) => metricsOf(source))
    .filter((candidate) => readingsOf(candidate).series.count > 0)
    .sort(
      (a, b) =>
        place(a.nature) - place(b.nature) || compareText(a.name, b.name) || compareText(a.attributes, b.attributes),
    );
  if (!metric && service.lines.count === 0) return null;
  const { series, unit } = metric ? readingsOf(metric) : { series: service.lines, unit: 'share' };
  const values = seriesCells(series.windows, grid, metric !== undefined);
  const [usual, spread] = normalOf(
    meansOf(series.baseline, false),
    calmValues(survey, service, grid, values),
    METRIC_FLOOR,
  );
  // The share of error lines is usually zero, which gives no scale, so a few lines in a hundred are its spread.
  return rowOf(
    service,
    metric ? unitInName(metric.name).label : 'error lines',
    unit,
    values,
    usual,
    metric ? spread : Math.max(spread, 0.03),
  );
}

export function buildHeatmap(survey: Survey, cursor: number, watermark: number | null): Heatmap {
  const { state, graph } = survey;
  const windowMs = Math.max(state.windowMs, columnWidthAt(state, cursor));
  const start = tumble(state.start, windowMs);
  const columnOf = (time: number): number => Math.floor((time - start) / windowMs);
  const grid = { start, windowMs, columns: Math.max(0, columnOf(cursor)) + 1 };
  return {
    start,
    windowMs,
    firstOpen: clamp(columnOf(watermark ?? start), 0, grid.columns - 1),
    revised: [...new Set([...state.revisedWindows].map(columnOf))]
      .filter((column) => column >= 0)
      .sort((a, b) => a - b),
    rows: graph.services.flatMap((service) => serviceRow(survey, service, grid) ?? []),
  };
}
