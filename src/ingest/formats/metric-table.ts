/** Tables of measurements, wide or long, as series. */
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../feed.js';
import { FieldPicker, names, ORIGIN_NAMES, plainName } from '../fields.js';
import { isObject, type Json, parseJson, textOf } from '../json.js';
import { isGap, isQuantity, type NumberReader } from '../numbers.js';
import { originOf } from '../services.js';
import type { AddSample } from '../sink.js';
import { namesHoldMetrics, seriesNamed } from './column-names.js';
import { openSeries } from './prometheus-series.js';

const { service } = ORIGIN_NAMES;
const ROLES = {
  ...ORIGIN_NAMES,
  name: names('metricname metric kpiname name measurement series'),
  unit: ['unit'],
  kind: names('kind type metrictype'),
  attributes: names('attributes labels tags'),
};
const picker = new FieldPicker(ROLES);
/** These hold numbers that name something instead of measuring it. */
const NUMERIC_LABELS = new Set(names('le quantile code statuscode port pid version shard partition instance'));
/** Series and the branches that lead to them. */
const MAX_OPEN = 250_000;
/** Every column of text labels every column of numbers, so the work is their product. */
const MAX_LABELS_PER_ROW = 250_000;

export function isMetricRecord(record: Json): boolean {
  return 'value' in record && (record.value === null || typeof record.value !== 'object');
}

interface OpenSeries {
  add?: AddSample;
  unit?: string;
}

/** A tree with a level for each column of text, which spares every row the making of a key. */
interface LabelTree {
  inner: Map<unknown, LabelTree> | undefined;
  series: OpenSeries[] | undefined;
}

function isNumeric(cells: readonly unknown[]): boolean {
  const filled = cells.filter((cell) => cell != null && !(typeof cell === 'string' && isGap(cell)));
  const numbers = filled.filter((cell) => (typeof cell === 'string' ? isQuantity(cell) : typeof cell !== 'object'));
  return numbers.length * 2 >= filled.length;
}

/**
 * A table of measurements. A long one has a name and a value in each row; in a wide one each column of numbers is a
 * series. Either way, the columns of text say whose they are.
 */
export class MetricTable {
  private readonly valueColumns: number[] = [];
  private readonly labelColumns: number[] = [];
  private open: LabelTree = { inner: undefined, series: undefined };
  private opened = 0;
  private readonly holdsMetric: boolean;
  private readonly hasSeriesColumn: boolean;
  private readonly hasServiceColumn: boolean;

  /** Columns whose heading is undefined are left out. */
  constructor(
    private readonly header: readonly (string | undefined)[],
    sample: readonly (readonly unknown[])[],
    private readonly numbers: NumberReader,
    private readonly feed: Feed,
  ) {
    const plain = header.map((heading) => plainName(heading ?? ''));
    this.hasSeriesColumn = plain.includes('series');
    this.hasServiceColumn = plain.some((name) => service.includes(name));
    const cellsOf = (column: number): unknown[] => sample.map((row) => row[column]);
    const nameColumn = plain.findIndex((name) => ROLES.name.includes(name));
    const valueColumn = nameColumn < 0 ? -1 : plain.findIndex((name) => name === 'value' || name === 'metricvalue');
    for (const [column, heading] of header.entries()) {
      if (heading === undefined) continue;
      const cells = cellsOf(column);
      const names =
        NUMERIC_LABELS.has(plain[column]) || (service.includes(plain[column]) && cells.every((cell) => !cell));
      const measures = valueColumn >= 0 ? column === valueColumn : !names && isNumeric(cells);
      (measures ? this.valueColumns : this.labelColumns).push(column);
    }
    const [texts, values] = [this.labelColumns.length, this.valueColumns.length];
    if (texts * values > MAX_LABELS_PER_ROW) {
      throw new InputError(
        `its ${texts} columns of text are too many to label ${values} columns of numbers. Remove some`,
      );
    }
    numbers.study(this.valueColumns.flatMap(cellsOf).filter((cell) => typeof cell === 'string'));
    const written = valueColumn >= 0 ? cellsOf(nameColumn) : this.valueColumns.map((column) => header[column]);
    this.holdsMetric = namesHoldMetrics(written.map(String));
  }

  get isEmpty(): boolean {
    return this.valueColumns.length === 0;
  }

  /** Whether each time has one row. */
  get isWide(): boolean {
    return this.labelColumns.length === 0;
  }

  add(time: number, cells: readonly unknown[]): void {
    const row = this.seriesOfRow(cells);
    for (let index = 0; index < row.length; index++) {
      const series = row[index];
      const value = this.numbers.read(cells[this.valueColumns[index]]);
      if (value === undefined) {
        this.feed.skip('cell that is not a number');
        continue;
      }
      const unit = this.numbers.unit ?? series.unit;
      if (!series.add || unit !== series.unit) series.add = this.openSeries(cells, this.valueColumns[index], unit);
      series.unit = unit;
      series.add(time, value);
    }
  }

  private seriesOfRow(cells: readonly unknown[]): OpenSeries[] {
    if (this.opened > MAX_OPEN) [this.open, this.opened] = [{ inner: undefined, series: undefined }, 0];
    let node = this.open;
    for (const column of this.labelColumns) {
      const cell = typeof cells[column] === 'object' ? JSON.stringify(cells[column]) : cells[column];
      node.inner ??= new Map();
      let next = node.inner.get(cell);
      if (!next) {
        next = { inner: undefined, series: undefined };
        node.inner.set(cell, next);
        this.opened++;
      }
      node = next;
    }
    if (!node.series) {
      node.series = this.valueColumns.map(() => ({}));
      this.opened += node.series.length;
    }
    return node.series;
  }

  private openSeries(cells: readonly unknown[], valueColumn: number, unit: string | undefined): AddSample {
    const labels = this.labelColumns.map((column) => [this.header[column], tidy(cells[column])]);
    const fields = picker.pick(Object.fromEntries(labels));
    const given =
      typeof fields.attributes === 'string' ? (parseJson(fields.attributes) ?? fields.attributes) : undefined;
    const heading = this.header[valueColumn] ?? '';
    const isLong = fields.name !== undefined && /^(?:metric)?value$/.test(plainName(heading));
    const origin = originOf(fields);
    // In a wide table, a column called `name` says whose the row is.
    if (!isLong) origin.guess ??= textOf(fields.name);
    const context = {
      origin,
      labels: { ...(isObject(given) ? given : { labels: given }), ...fields.rest() },
      isMetric: isLong ? !this.hasSeriesColumn : this.hasServiceColumn,
      holdsMetric: this.holdsMetric,
    };
    const series = seriesNamed(isLong ? String(fields.name) : heading, context, this.feed);
    const kind = textOf(fields.kind)?.toLowerCase();
    if (kind === 'counter' || kind === 'gauge') series.kind = kind;
    else if (kind) series.attributes = { ...series.attributes, type: fields.kind };
    return openSeries({ ...series, unit: unit ?? textOf(fields.unit) ?? series.unit }, this.feed);
  }
}

function tidy(cell: unknown): unknown {
  return typeof cell === 'string' ? cell.trim() : cell;
}
