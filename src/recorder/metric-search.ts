/** Finds a metric in the recording, and reduces it to lines that a chart can hold. */
import { formatList } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import type { Batch } from '../engine/tables.js';
import { didYouMean } from '../incident/catalogue.js';
import { objectOf, parseJson } from '../ingest/json.js';
import { perSecond, rateConverter } from '../ingest/rates.js';
import { batchOf, readRecording, type Selection } from './storage/reader.js';

export interface MetricQuery {
  metric: string;
  service?: string;
  from: number;
  to: number;
}

export interface MetricLines {
  measure: string;
  unit: string;
  lines: { name: string; points: { time: number; value: number }[] }[];
}

/** A stretch of one series: the mean of a gauge, or the last total of a counter. */
interface Slot {
  time: number;
  last: number;
  sum: number;
  count: number;
}

interface Found {
  labels: string[];
  unit: string;
  isCounter: boolean;
  slots: Map<number, Slot>;
}

const MAX_POINTS = 300;
const MAX_SERIES = 5000;

function chooseNames(names: string[], metric: string): string[] {
  const wanted = metric.toLowerCase();
  const tests: ((name: string) => boolean)[] = [
    (name) => name === wanted,
    (name) => name.replace(/_p\d+$/, '') === wanted,
    (name) => name.includes(wanted),
  ];
  const matches = tests
    .map((test) => names.filter((name) => test(name.toLowerCase())))
    .find(({ length }) => length > 0);
  if (!matches) {
    const advice = didYouMean(metric, names) || ` There ${names.length > 1 ? 'are' : 'is'} ${formatList(names, 15)}.`;
    throw new InputError(`No metric is called "${metric}".${advice}`);
  }
  if (new Set(matches.map((name) => name.replace(/_p\d+$/, '').toLowerCase())).size === 1) return matches;
  throw new InputError(`"${metric}" could be ${formatList(matches, 15).replace(/ and (?!\d)/, ' or ')}. Which?`);
}

async function* metricsIn(dir: string, query: MetricQuery, narrowed: Selection): AsyncGenerator<Batch<'metrics'>> {
  const { from, to } = query;
  const wanted = query.service?.toLowerCase();
  const service = wanted === undefined ? undefined : (name: string): boolean => name.toLowerCase() === wanted;
  for await (const { blocks } of readRecording(dir, { ...narrowed, from, to, service, tables: ['metrics'] }))
    for (const [, block] of blocks) yield batchOf<'metrics'>(block);
}

function describe(batch: Batch<'metrics'>, row: number): Found {
  const attributes = Object.entries(objectOf(parseJson(batch.attributes?.[row] ?? '{}')));
  return {
    labels: [
      batch.service[row],
      batch.name[row],
      batch.instance?.[row] ?? '',
      ...attributes.map((pair) => pair.join('=')),
    ],
    unit: batch.unit?.[row] ?? '',
    isCounter: batch.kind?.[row] === 'counter',
    slots: new Map(),
  };
}

function pointsOf({ slots, isCounter }: Found): MetricLines['lines'][number]['points'] {
  const ordered = [...slots.values()].sort((a, b) => a.time - b.time);
  if (!isCounter) return ordered.map(({ time, sum, count }) => ({ time, value: sum / count }));
  const points: { time: number; value: number }[] = [];
  const rates = rateConverter(
    { service: '', name: '', kind: 'counter' },
    { add: (row) => points.push(row), skip() {} },
  );
  for (const { time, last } of ordered) rates.add(time, last, Number.NaN, Number.NaN);
  return points;
}

/** For each service, the labels that all of its series have. */
function sharedLabels(all: Found[]): Map<string, string[]> {
  const shared = new Map<string, string[]>();
  for (const { labels } of all)
    shared.set(labels[0], shared.get(labels[0])?.filter((label) => labels.includes(label)) ?? labels);
  return shared;
}

/** A line's name is its service, and whatever tells it from the service's other lines. */
function nameOf({ labels: [service, ...labels] }: Found, shared: Map<string, string[]>): string {
  return [service, ...labels.filter((label) => label && !shared.get(service)?.includes(label))].join(' ');
}

export async function findMetric(dir: string, query: MetricQuery): Promise<MetricLines> {
  const known = new Set<string>();
  let first = query.to;
  for await (const batch of metricsIn(dir, query, { columns: ['name'] })) {
    for (const name of batch.name) known.add(name);
    for (const time of batch.time) if (time < first) first = time;
  }
  if (known.size === 0)
    throw new InputError(`No metrics were recorded${query.service ? ` for ${query.service}` : ''} in that window.`);
  const names = new Set(chooseNames([...known].sort(), query.metric));
  const width = Math.max(1, (query.to - first) / MAX_POINTS);
  const found = new Map<string, Found>();
  for await (const batch of metricsIn(dir, query, { metric: (name) => names.has(name) })) {
    for (let row = 0; row < batch.length; row++) {
      const key = [batch.service[row], batch.name[row], batch.instance?.[row], batch.attributes?.[row]].join('\0');
      const series = found.get(key) ?? describe(batch, row);
      if (found.set(key, series).size > MAX_SERIES)
        throw new InputError('That is over 5,000 series. Name a service, or a shorter window.');
      const [time, value] = [batch.time[row], batch.value[row]];
      const slot = series.slots.get(Math.floor(time / width)) ?? { time, last: value, sum: 0, count: 0 };
      if (time >= slot.time) Object.assign(slot, { time, last: value });
      slot.sum += value;
      slot.count++;
      series.slots.set(Math.floor(time / width), slot);
    }
  }
  const all = [...found.values()];
  const shared = sharedLabels(all);
  const [{ isCounter, unit, labels }] = all;
  return {
    measure: names.size > 1 ? labels[1].replace(/_p\d+$/, '') : labels[1],
    unit: isCounter ? perSecond(unit) : unit,
    lines: all.map((series) => ({ name: nameOf(series, shared), points: pointsOf(series) })),
  };
}
