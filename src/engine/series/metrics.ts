/** Takes metric samples in. Counters become rates here, so nothing downstream meets a running total. */

import { InputError } from '../../common/input-error.js';
import { remembering } from '../../common/remembering.js';
import { NO_RESOURCE, parseAttributes, resourceIn } from '../attributes.js';
import { clockIn, instanceOf, noteVersion } from '../fleet.js';
import { peerService, serviceNamed, serviceOf } from '../services.js';
import type { Instance, Metric, Service, State } from '../state.js';
import type { Batch } from '../tables.js';
import type { LabelledCall } from './metric-labels.js';
import { callIn, identifyingLabels } from './metric-labels.js';
import type { Nature } from './metric-nature.js';
import { namesOutgoing, natureOf, percentileOf, unitInName } from './metric-nature.js';
import { createDetailedSeries, createSeries, observe, type Series } from './series.js';

const MAX_SERIES = 1_000_000;
/** A running total that falls below this share of itself has been reset. A smaller fall shows a gauge. */
const RESET_BELOW = 0.5;
const RISES_TO_BE_A_COUNTER = 6;

/** These show harm, so they keep the moments at which they changed. */
const DETAILED: Nature[] = [
  'latency',
  'errors',
  'success',
  'traffic',
  'outgoing-latency',
  'outgoing-errors',
  'outgoing-traffic',
  'backlog',
  'restarts',
  'cpu',
  'memory',
];

/** By the attributes and then the name. */
const callsIn = remembering((attributes) => {
  const labels = parseAttributes(attributes);
  return remembering((name) => callIn(name, labels, namesOutgoing(name)));
});

function createMetric(
  state: State,
  service: Service,
  batch: Batch<'metrics'>,
  row: number,
  call: LabelledCall | null,
): Metric {
  if (++state.metricCount > MAX_SERIES) {
    throw new InputError(
      `The incident has more than ${MAX_SERIES} metric series: drop the attributes that differ on every row.`,
    );
  }
  const name = batch.name[row];
  const attributes = batch.attributes?.[row] ?? '';
  const unit = batch.unit?.[row] ?? unitInName(name).unit;
  const nature = natureOf(name, unit, attributes, call ? call.seenBy === 'caller' : undefined);
  const callee = call?.seenBy === 'caller' && call.callee ? peerService(state, call.callee, service) : service;
  const caller = call?.seenBy === 'callee' && call.caller ? serviceNamed(state, call.caller, service) : service;
  if (caller !== callee) caller.declaredCallees.add(callee.id);
  const create = DETAILED.includes(nature) ? createDetailedSeries : createSeries;
  const declared = batch.kind?.[row]?.toLowerCase();
  // A leak only ever rises too, and must not be mistaken for a total.
  const mayBeTotal =
    declared === undefined && !['memory', 'saturation', 'backlog', 'inert', 'latency'].includes(nature);
  const kind = declared === 'counter' ? 'counter' : mayBeTotal ? 'unsure' : 'gauge';
  return {
    name,
    attributes,
    unit,
    nature,
    percentile: percentileOf(name, attributes),
    key: `${name} ${identifyingLabels(attributes)}`,
    callee: callee === service ? -1 : callee.id,
    kind,
    levels: kind === 'counter' ? null : create(),
    rates: kind === 'gauge' ? null : create(),
    lastTime: Number.NaN,
    lastValue: Number.NaN,
    steps: 0,
    rises: 0,
  };
}

function metricOf(
  state: State,
  instance: Instance,
  batch: Batch<'metrics'>,
  row: number,
  call: LabelledCall | null,
): Metric {
  let variants = instance.metrics.get(batch.name[row]);
  if (!variants) {
    variants = new Map();
    instance.metrics.set(batch.name[row], variants);
  }
  const attributes = batch.attributes?.[row] ?? '';
  let metric = variants.get(attributes);
  if (!metric) {
    metric = createMetric(state, state.services[instance.service], batch, row, call);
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
  const attributes = batch.attributes?.[row];
  const resource = attributes ? resourceIn(attributes) : NO_RESOURCE;
  const call = attributes ? callsIn(attributes)(batch.name[row]) : null;
  // A mesh or a collector reports for others, so its series go to the end that was measured.
  const owner = (call?.seenBy === 'caller' ? call.caller : call?.callee?.name) ?? batch.service[row];
  const service = serviceOf(state, owner, 'metrics', resource);
  const instance = instanceOf(
    state,
    service,
    batch.instance?.[row] ?? null,
    owner === batch.service[row] ? resource : NO_RESOURCE,
  );
  const value = batch.value[row];
  const time = Number.isFinite(value) ? clockIn(state, instance, 'metrics', batch.time[row], arrival) : Number.NaN;
  if (Number.isNaN(time)) return;
  noteVersion(state, instance, resource.version, time);
  const metric = metricOf(state, instance, batch, row, call);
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
