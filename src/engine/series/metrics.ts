/** Takes metric samples in. Counters become rates here, so nothing downstream meets a running total. */

import { InputError } from '../../common/input-error.js';
import { clockIn, serviceNamed, sourceOf } from '../fleet.js';
import type { Instance, Metric, State } from '../state.js';
import type { Batch } from '../tables.js';
import { natureOf, unitInName } from './metric-nature.js';
import { createSeries, observe, type Series } from './series.js';

const MAX_SERIES = 1_000_000;
/** A running total that falls below this share of itself has been reset. A smaller fall shows a gauge. */
const RESET_BELOW = 0.5;
const RISES_TO_BE_A_COUNTER = 6;

function createMetric(state: State, batch: Batch<'metrics'>, row: number): Metric {
  if (++state.metricCount > MAX_SERIES) {
    throw new InputError(
      `The incident has more than ${MAX_SERIES} metric series: drop the attributes that differ on every row.`,
    );
  }
  const name = batch.name[row];
  const attributes = batch.attributes?.[row] ?? '';
  const unit = batch.unit?.[row] ?? unitInName(name).unit;
  const nature = natureOf(name, unit, attributes);
  const declared = batch.kind?.[row]?.toLowerCase();
  // A leak only ever rises too, and must not be mistaken for a total.
  const mayBeTotal = declared === undefined && nature !== 'memory' && nature !== 'saturation' && nature !== 'inert';
  const kind = declared === 'counter' ? 'counter' : mayBeTotal ? 'unsure' : 'gauge';
  return {
    name,
    attributes,
    unit,
    nature,
    kind,
    levels: kind === 'counter' ? null : createSeries(),
    rates: kind === 'gauge' ? null : createSeries(),
    lastTime: Number.NaN,
    lastValue: Number.NaN,
    steps: 0,
    rises: 0,
  };
}

function metricOf(state: State, source: Instance, batch: Batch<'metrics'>, row: number): Metric {
  let variants = source.metrics.get(batch.name[row]);
  if (!variants) {
    variants = new Map();
    source.metrics.set(batch.name[row], variants);
  }
  const attributes = batch.attributes?.[row] ?? '';
  let metric = variants.get(attributes);
  if (!metric) {
    metric = createMetric(state, batch, row);
    variants.set(attributes, metric);
  }
  return metric;
}

function observeIncrease(metric: Metric, rates: Series, time: number, value: number): void {
  if (time <= metric.lastTime) return;
  const increase = value - metric.lastValue;
  if (
    increase < 0 &&
    metric.kind === 'unsure' &&
    (value > RESET_BELOW * metric.lastValue || metric.rises < RISES_TO_BE_A_COUNTER)
  ) {
    metric.kind = 'gauge';
    metric.rates = null;
  }
  // After a reset we cannot know how long the new total has been counting, so that interval is a gap.
  if (increase >= 0) {
    observe(rates, time, (increase * 1000) / (time - metric.lastTime));
    metric.steps++;
    if (increase > 0) metric.rises++;
  }
  metric.lastTime = time;
  metric.lastValue = value;
}

export function takeMetric(state: State, batch: Batch<'metrics'>, row: number, arrival: number): void {
  const source = sourceOf(state, serviceNamed(state, batch.service[row]), batch.instance?.[row] ?? null);
  const time = batch.time[row];
  const value = batch.value[row];
  if (!Number.isFinite(value) || !clockIn(state, source, 'metrics', time, arrival)) return;
  const metric = metricOf(state, source, batch, row);
  // Exporters write a latency of zero when there was no traffic to measure.
  if (value === 0 && (metric.nature === 'latency' || metric.nature === 'outgoing-latency')) return;
  if (metric.levels) observe(metric.levels, time, value);
  if (metric.rates) observeIncrease(metric, metric.rates, time, value);
}

/** The series to judge: the rate of a counter, declared or recognised by its steady rise, or else the level. */
export function readingsOf(metric: Metric): { series: Series; unit: string } {
  const risesSteadily = metric.rises >= RISES_TO_BE_A_COUNTER && metric.rises >= 0.8 * metric.steps;
  if (metric.levels && !(metric.rates && risesSteadily)) return { series: metric.levels, unit: metric.unit };
  return { series: metric.rates as Series, unit: metric.unit === '1' ? '/s' : `${metric.unit}/s` };
}
