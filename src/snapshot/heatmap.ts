/** Chooses and fills each service's row of the heatmap. */

import { clamp } from '../common/clamp.js';
import { compareText } from '../common/compare-text.js';
import { groupBy } from '../common/group-by.js';
import { metricsOf } from '../engine/fleet.js';
import { cellsAt, columnWidthAt, p99Of } from '../engine/series/latency-grid.js';
import { STRIDE } from '../engine/series/layout.js';
import type { Nature } from '../engine/series/metric-nature.js';
import { readingsOf } from '../engine/series/metrics.js';
import { medianAndMad } from '../engine/series/robust-statistics.js';
import { meansOf, rewindow } from '../engine/series/series.js';
import type { Service } from '../engine/state.js';
import { tumble } from '../engine/time/windows.js';
import type { Plot } from '../ranking/finding.js';
import { firstOfTheStrong, TROUBLE } from '../ranking/finding.js';
import type { Harm } from '../ranking/harm/harm.js';
import type { Judgement } from '../ranking/judgement.js';
import { plainName, plainUnit } from '../ranking/metric-wording.js';
import type { Fact, Suspect } from '../ranking/result.js';
import type { Case } from '../ranking/scoring/default-scorer.js';
import type { Survey } from '../ranking/survey.js';
import type { Heatmap, HeatmapRow } from './snapshot.js';

type Cells = (number | null)[];

interface Grid {
  start: number;
  windowMs: number;
  columns: number;
  /** When the fleet's trouble began. */
  onset: number;
}

/** A p99 of a few spans is noisy, so it must stray further than a metric before it shows. */
const P99_FLOOR = 0.5;
const SAME_MOMENT_MS = 3000;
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
function calmValues({ since }: Suspect, grid: Grid, values: Cells): number[] {
  const before = (time: number): number[] =>
    values.slice(0, Math.max(0, Math.floor((time - grid.start) / grid.windowMs))).filter((value) => value !== null);
  if (since !== null) return before(since);
  const calm = before(grid.onset);
  return calm.length >= ENOUGH_COLUMNS ? calm : before(Infinity);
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

/** The measure that shows when it went wrong: the harm to it or, where that is not seen or came later, what is odd about it. */
function troubleOf(
  { weighed, suspect: { since } }: Case,
  harms: Harm[],
  { from, state }: Survey,
): { fact: Omit<Fact, 'part'>; plot: Plot } | null {
  if (since === null) return null;
  const plotted = harms.filter(({ plot }) => plot).sort((a, b) => Number(b.served) - Number(a.served));
  const harm = plotted.find((each) => each.since - each.vagueness <= since + SAME_MOMENT_MS) ?? plotted[0];
  // A finding is drawn only over the stretch that was searched.
  const found =
    from > state.start
      ? undefined
      : firstOfTheStrong(
          weighed.map(({ finding }) => finding).filter(({ plot, strength }) => plot && strength >= TROUBLE),
        );
  if (found?.plot && !(harm && harm.since - harm.vagueness <= found.since + SAME_MOMENT_MS))
    return { fact: found.fact, plot: found.plot() };
  return harm?.plot ? { fact: harm.fact, plot: harm.plot } : null;
}

function serviceRow(survey: Survey, known: Case, harms: Harm[], grid: Grid): HeatmapRow | null {
  const { service, suspect } = known;
  const trouble = troubleOf(known, harms, survey);
  if (trouble) {
    const { measure, unit, value, usual, signal, related } = trouble.fact;
    const { windows, logarithmic, spread, before = [] } = trouble.plot;
    const earlier = seriesCells(before, grid, signal === 'metrics', logarithmic);
    const own = seriesCells(windows, grid, signal === 'metrics', logarithmic);
    const first = own.findIndex((cell) => cell !== null);
    const values = own.map((cell, column) => (column < first ? earlier[column] : cell));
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
      ...normalOf(service.baselineP99s, calmValues(suspect, grid, values), P99_FLOOR),
    );
  }
  const place = (nature: Nature): number =>
    SHOWN_FIRST.includes(nature) ? SHOWN_FIRST.indexOf(nature) : SHOWN_FIRST.length;
  const [metric] = [...service.instances]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, instance]) => metricsOf(instance))
    .filter((candidate) => readingsOf(candidate).series.count > 0)
    .sort(
      (a, b) =>
        place(a.nature) - place(b.nature) || compareText(a.name, b.name) || compareText(a.attributes, b.attributes),
    );
  if (!metric && service.lines.count === 0) return null;
  const [series, unit] = metric ? [readingsOf(metric).series, plainUnit(metric)] : [service.lines, 'share'];
  const values = seriesCells(series.windows, grid, metric !== undefined);
  const [usual, spread] = normalOf(meansOf(series.baseline, false), calmValues(suspect, grid, values), METRIC_FLOOR);
  // The share of error lines is usually zero, which gives no scale, so a few lines in a hundred are its spread.
  return rowOf(
    service,
    metric ? plainName(metric) : 'error lines',
    unit,
    values,
    usual,
    metric ? spread : Math.max(spread, 0.03),
  );
}

export function buildHeatmap(
  { survey, cases, episode, period }: Judgement,
  cursor: number,
  watermark: number | null,
): Heatmap {
  const { state } = survey;
  const harmsOf = groupBy(episode?.harms ?? [], ({ service }) => service);
  // A backend whose calls hang has nothing of its own to draw, so its row is that of the caller that waits for it.
  const harmsBehind = ({ service, blames: [blame] }: Case): Harm[] => {
    if (service.observed || blame?.other === undefined) return [];
    const { name } = state.services[blame.other];
    return (harmsOf.get(blame.other) ?? []).map((harm) => ({
      ...harm,
      fact: { ...harm.fact, measure: `${harm.fact.measure} at ${name}` },
    }));
  };
  const windowMs = Math.max(state.windowMs, columnWidthAt(state, cursor));
  const start = tumble(state.start, windowMs);
  const columnOf = (time: number): number => Math.floor((time - start) / windowMs);
  const grid = { start, windowMs, columns: Math.max(0, columnOf(cursor)) + 1, onset: period.since };
  return {
    start,
    windowMs,
    firstOpen: clamp(columnOf(watermark ?? start), 0, grid.columns - 1),
    revised: [...new Set([...state.revisedWindows].map(columnOf))]
      .filter((column) => column >= 0)
      .sort((a, b) => a - b),
    rows: cases
      .flatMap((each) => serviceRow(survey, each, harmsOf.get(each.service.id) ?? harmsBehind(each), grid) ?? [])
      .sort((a, b) => compareText(a.service, b.service)),
  };
}
