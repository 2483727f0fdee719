/** Chooses and fills each service's row of the heatmap. */

import { clamp } from '../common/clamp.js';
import { compareText } from '../common/compare-text.js';
import { groupBy } from '../common/group-by.js';
import { MINUTE_MS } from '../common/time-units.js';
import { metricsOf } from '../engine/fleet.js';
import { cellsAt, columnWidthAt, p99Of } from '../engine/series/latency-grid.js';
import { COUNT, STRIDE } from '../engine/series/layout.js';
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
/** The ranking weighs a whole stretch, and so finds what no one column would. That must still show in colour. */
const LEAST_SPREADS = 4;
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

interface Trouble {
  fact: Omit<Fact, 'part'>;
  plot: Plot;
}

/**
 * The measures that may show when it went wrong, best first: the harm to it or, where that is not seen or came later,
 * what is odd about it.
 */
function* troublesOf(
  { service, blames, weighed, suspect: { since } }: Case,
  harmsOf: Map<number, Harm[]>,
  { from, state }: Survey,
): Generator<Trouble> {
  if (since === null) return;
  const other = blames[0]?.other;
  const behind = (other === undefined ? [] : (harmsOf.get(other) ?? [])).map((harm) => ({
    ...harm,
    fact: { ...harm.fact, measure: `${harm.fact.measure} at ${state.services[harm.service].name}` },
  }));
  // A backend whose calls hang has nothing of its own to draw, so its row is that of the caller that waits for it.
  const plotted = (harmsOf.get(service.id) ?? (service.observed ? [] : behind))
    .filter((harm): harm is Harm & Trouble => harm.plot !== undefined)
    .sort((a, b) => Number(b.served) - Number(a.served));
  const ofRequests = plotted.filter(({ kind }) => kind !== 'error-lines');
  const harm = ofRequests.find((each) => each.since - each.vagueness <= since + SAME_MOMENT_MS) ?? ofRequests[0];
  const findings = weighed.map(({ finding }) => finding);
  // A finding is drawn only over the stretch that was searched.
  const found =
    from > state.start
      ? undefined
      : firstOfTheStrong(findings.filter(({ plot, strength }) => plot && strength >= TROUBLE));
  if (found?.plot && !(harm && harm.since - harm.vagueness <= found.since + SAME_MOMENT_MS))
    yield { fact: found.fact, plot: found.plot() };
  if (harm) yield harm;
  yield* plotted;
  for (const { fact, plot } of findings) if (plot) yield { fact, plot: plot() };
  for (const { fact, plot } of [...blames, ...behind]) if (plot) yield { fact, plot };
}

/** A fall is not looked for in the first and last columns, which are only partly recorded. */
function rateCells(
  windows: readonly number[],
  { start, windowMs, columns }: Grid,
  perMs: number,
  falls: boolean,
): Cells {
  const cells: Cells = new Array(columns).fill(0);
  const merged = rewindow(windows, windowMs);
  for (let at = 0; at < merged.length; at += STRIDE) {
    const column = Math.floor((merged[at] - start) / windowMs);
    if (column >= 0 && column < columns) cells[column] = (merged[at + COUNT] * perMs) / windowMs;
  }
  return falls ? cells.fill(null, 0, 1).fill(null, -1) : cells;
}

function levelCells({ fact: { signal }, plot: { windows, logarithmic, before = [] } }: Trouble, grid: Grid): Cells {
  const earlier = seriesCells(before, grid, signal === 'metrics', logarithmic);
  const own = seriesCells(windows, grid, signal === 'metrics', logarithmic);
  const first = own.findIndex((cell) => cell !== null);
  return own.map((cell, column) => (column < first ? earlier[column] : cell));
}

/** Null if the row would not stray while the service was in trouble. */
function troubleRow({ service, suspect }: Case, trouble: Trouble, grid: Grid): HeatmapRow | null {
  const { fact, plot } = trouble;
  const { unit, usual } = plot.rate ?? { unit: fact.unit, usual: fact.usual ?? Number.NaN };
  const direction = fact.value < (fact.usual ?? 0) ? -1 : 1;
  const values = plot.rate
    ? rateCells(plot.windows, grid, unit === '/s' ? 1000 : MINUTE_MS, direction < 0)
    : levelCells(trouble, grid);
  const since = Math.max(fact.time, suspect.since ?? fact.time);
  const furthest = values
    .slice(Math.max(0, Math.floor((since - grid.start) / grid.windowMs)))
    .reduce<number>((most, value) => Math.max(most, direction * ((value ?? usual) - usual)), 0);
  if (!(furthest > 0)) return null;
  // A call's measure is worded from the caller's side.
  const isCall = fact.related.length > 0 && fact.measure.endsWith(` ${service.name}`);
  const label = isCall ? `calls from ${fact.related[0]}` : fact.measure;
  const spread = Math.min(plot.spread || Infinity, furthest / LEAST_SPREADS);
  return rowOf(service, label, unit, values, usual, spread, direction);
}

function serviceRow(survey: Survey, known: Case, harmsOf: Map<number, Harm[]>, grid: Grid): HeatmapRow | null {
  const { service, suspect } = known;
  for (const trouble of troublesOf(known, harmsOf, survey)) {
    const row = troubleRow(known, trouble, grid);
    if (row) return row;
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
      .flatMap((each) => serviceRow(survey, each, harmsOf, grid) ?? [])
      .sort((a, b) => compareText(a.service, b.service)),
  };
}
