/** JSON that reports the state of a system at one moment, such as the answer of a statistics endpoint. */
import { remembering } from '../../common/remembering.js';
import type { Feed } from '../feed.js';
import { FIELD_NAMES, FieldPicker, ORIGIN_NAMES } from '../fields.js';
import { forEachLeaf, isObject, type Json, objectOf, textOf } from '../json.js';
import { type Origin, originOf } from '../services.js';
import type { AddSample } from '../sink.js';
import { describePaths, timePaths } from '../unknown-times.js';
import { isCounterName, unitOfName } from './prometheus-series.js';

interface Preset {
  include: string[];
  counters: string[];
}

/** Of the hundreds of numbers in Elasticsearch's statistics, those that show load, saturation and failure. */
const ELASTICSEARCH: Preset = {
  include: `status number_of_* *_shards active_shards_percent_as_number task_max_waiting_in_queue_millis
    indices.count indices.shards.total indices.docs.* indices.store.size_in_bytes indices.segments.count
    indices.*.*_current indices.merges.current indices.*.memory_size_in_bytes nodes.count.total
    *jvm.mem.heap_used_* *jvm.mem.heap_max_in_bytes jvm.threads.count *process.cpu.percent process.open_file_descriptors
    os.cpu.percent os.cpu.load_average.1m *os.mem.used_percent *fs.available_in_bytes fs.total.available_in_bytes
    thread_pool.*.queue thread_pool.*.active http.current_open transport.server_open`.split(/\s+/),
  counters: `indices.indexing.index_total indices.indexing.index_time_in_millis indices.indexing.index_failed
    indices.search.query_total indices.search.query_time_in_millis indices.search.fetch_total
    indices.search.fetch_time_in_millis indices.get.total indices.get.time_in_millis indices.merges.total_time_in_millis
    indices.refresh.total_time_in_millis indices.*.evictions jvm.gc.collectors.* thread_pool.*.rejected
    breakers.*.tripped transport.*_size_in_bytes`.split(/\s+/),
};
const HEALTH: Record<string, number> = { green: 0, yellow: 1, red: 2 };
/** Documents that were fetched together are this close, and an undated one among them shares their time. */
const MOMENT_MS = 60_000;
const MAX_OPEN_SERIES = 100_000;

const picker = new FieldPicker({ time: FIELD_NAMES.time, ...ORIGIN_NAMES });

const patternOf = remembering((lines) => {
  const sources = lines.split('\n').map((pattern) => pattern.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*'));
  // A pattern also covers everything below the name that it matches.
  return new RegExp(`^(?:${sources.join('|')})(?:\\.|$)`);
});

function matcher(patterns: readonly string[]): (name: string) => boolean {
  const pattern = patterns.length > 0 ? patternOf(patterns.join('\n')) : undefined;
  return (name) => pattern?.test(name) ?? false;
}

interface Snapshot {
  feed: Feed;
  origin: Origin;
  values: Json;
  isElasticsearch: boolean;
}

/**
 * Flattens nested JSON into series with dotted names. One of these serves a whole import, since the documents of
 * one moment can come in several files: they share a time, and a number that two of them hold is stored once.
 */
export class Snapshots {
  private readonly undated: Snapshot[] = [];
  private readonly moments = new Map<string, { first: number; last: number }>();
  private readonly open = new Map<string, { add: AddSample | undefined; feed: Feed; time: number }>();
  private previous: { feed: Feed; time: number } | undefined;

  add(document: Json, feed: Feed): void {
    const isElasticsearch = typeof document.cluster_name === 'string';
    const nodes = Object.entries(objectOf(document.nodes));
    const guess = textOf(document.cluster_name);
    if (isElasticsearch && nodes.some(([, node]) => isObject(node) && 'timestamp' in node)) {
      for (const [id, node] of nodes) {
        const { timestamp, name, ...values } = objectOf(node);
        this.date({ feed, origin: { guess, instance: textOf(name) ?? id }, values, isElasticsearch }, timestamp);
      }
    } else {
      const fields = picker.pick(document);
      const origin = isElasticsearch ? { guess } : originOf(fields);
      const values = fields.rest() ?? {};
      const refusal = feed.options.isFile && !isElasticsearch && refusalOf(values, fields.time !== undefined, feed);
      if (refusal) feed.skip(refusal);
      else this.date({ feed, origin, values, isElasticsearch }, fields.time);
    }
  }

  isWaiting(feed: Feed): boolean {
    return this.undated.at(-1)?.feed === feed;
  }

  /** Stores the documents that were waiting for a time from another file in their folder. */
  end(): void {
    for (const snapshot of this.undated.splice(0)) {
      const moment = snapshot.isElasticsearch ? this.moments.get(folderOf(snapshot.feed)) : undefined;
      this.store(snapshot, moment && moment.last - moment.first <= MOMENT_MS ? moment.last : Number.NaN);
    }
  }

  private date(snapshot: Snapshot, written: unknown): void {
    const { feed } = snapshot;
    if (written === undefined) {
      if (this.previous?.feed === feed) this.store(snapshot, this.previous.time);
      else if (feed.options.time === undefined && snapshot.isElasticsearch) this.undated.push(snapshot);
      else this.store(snapshot, Number.NaN);
      return;
    }
    const time = feed.times.read(written);
    if (Number.isNaN(time)) return void feed.skip('unreadable time');
    this.previous = { feed, time };
    if (snapshot.isElasticsearch) {
      const { first = time, last = time } = this.moments.get(folderOf(feed)) ?? {};
      this.moments.set(folderOf(feed), { first: Math.min(first, time), last: Math.max(last, time) });
    }
    this.store(snapshot, time);
  }

  private store(snapshot: Snapshot, given: number): void {
    const { feed, origin } = snapshot;
    const time = Number.isNaN(given) ? (feed.options.time ?? given) : given;
    const source = `${origin.service ?? origin.guess} ${origin.instance} ${JSON.stringify(origin.resource)} `;
    let numbers = 0;
    forEachLeaf(snapshot.values, (name, leaf) => {
      const value = snapshot.isElasticsearch && name === 'status' ? HEALTH[String(leaf)] : leaf;
      if (typeof value !== 'number') return;
      numbers++;
      let series = this.open.get(source + name);
      if (series?.feed !== feed) {
        if (this.open.size >= MAX_OPEN_SERIES) this.open.clear();
        series = { add: openSeries(name, snapshot), feed, time: series?.time ?? Number.NaN };
        this.open.set(source + name, series);
      }
      if (!series.add) feed.skip('left out by the preset or by --include and --exclude');
      else if (series.time === time) feed.skip('already in another document of the same moment');
      else series.add(time, value);
      series.time = time;
    });
    if (numbers === 0) feed.skip('JSON that holds no telemetry');
  }
}

/** A document with a time of its own may hold others, such as when a process started, but not a list of them. */
function refusalOf(
  values: Json,
  isDated: boolean,
  { options: { include = [], exclude = [] } }: Feed,
): string | undefined {
  const isWanted = (name: string): boolean =>
    (include.length === 0 || matcher(include)(name)) && !matcher(exclude)(name);
  const paths = [...timePaths(values, isWanted)].filter(([, count]) => !isDated || count > 1).map(([path]) => path);
  if (paths.length === 0) return undefined;
  return (
    `JSON of a shape that faultline does not know, with times at ${describePaths(paths)}. Convert it to rows ` +
    'with a time, a service, a name and a value. If those times do not date its numbers, leave them out with --exclude'
  );
}

function folderOf(feed: Feed): string {
  return feed.name.replace(/[^/\\]*$/, '');
}

const isPresetGauge = matcher(ELASTICSEARCH.include);
const isPresetCounter = matcher(ELASTICSEARCH.counters);

function openSeries(name: string, { feed, origin, isElasticsearch }: Snapshot): AddSample | undefined {
  const { include = [], exclude = [] } = feed.options;
  const counter = isElasticsearch ? isPresetCounter(name) : isCounterName(name);
  const wanted = include.length > 0 ? matcher(include)(name) : !isElasticsearch || counter || isPresetGauge(name);
  if (!wanted || matcher(exclude)(name)) return undefined;
  return feed.series({
    service: origin.service,
    guess: origin.guess,
    instance: origin.instance,
    resource: origin.resource,
    name,
    kind: counter ? 'counter' : 'gauge',
    unit: unitOfName(name.replace(/_millis$/, '_ms')),
  });
}
