/**
 * Where every import and capture ends: rows from all sources are de-duplicated, counted for the receipt and written.
 * What needs the whole input, such as rates and merged names, is settled here and not in a decoder.
 */
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';
import { redact } from '../common/redact.js';
import type { Block } from '../engine/columns/block.js';
import type { Row, TableName } from '../engine/tables.js';
import { TimeSorter } from '../incident/time-sorter.js';
import { type IncidentDetails, IncidentWriter } from '../incident/writer.js';
import { UNKNOWN_SERVICE } from './feed.js';
import { KubernetesState } from './kubernetes-state.js';
import { Placements } from './placements.js';
import { type RateConverter, type RateOutput, rateConverter } from './rates.js';
import { nothingStored, type Receipt } from './receipt.js';
import { deploymentOf } from './services.js';
import type { AddSample, RowSink, Series } from './sink.js';
import { SpanSet } from './span-set.js';
import { type MergeOptions, mergeSpellings } from './spellings.js';

const MAX_TOTALS = 250_000;
const MAX_SERVICES = 10_000;
const MAX_REASONS_PER_FILE = 50;
const TOTALS_MEMORY_BYTES = 8 * 1024 * 1024;

export interface CollectOptions extends MergeOptions {
  /** Rows from before this time go to the baseline. */
  baselineBefore?: number;
}

/** One file's part of the receipt. */
export interface SourceTally extends RowSink {
  /** Also takes a gauge's row as it is, for a source that knows when it arrived. */
  add<T extends TableName>(table: T, row: Row<T>): void;
  file: string;
  /** How many rows and samples it gave. */
  taken: number;
  /** Whether any of them had a service, and how many were log events with none. */
  named: boolean;
  unnamedLogs: number;
  skipped: Map<string, number>;
  notes: Set<string>;
  traced: Set<string>;
}

const noRows = (): Record<TableName, number> => ({ metrics: 0, spans: 0, logs: 0, deployments: 0 });

/** Gathers rows from any number of sources into one new incident, and keeps the receipt. */
export class Collector {
  private readonly tallies = new Map<string, SourceTally>();
  private readonly counts = noRows();
  private readonly baselineCounts = noRows();
  /** Each service's instances, among which are the pods that were folded into it. */
  private readonly instances = new Map<string, Set<string>>();
  private readonly placements = new Placements();
  private readonly calls = new Map<string, [string, string]>();
  private readonly spans = new SpanSet();
  private readonly deployments = new Map<string, Row<'deployments'>>();
  private readonly kubernetes = new KubernetesState();
  private repeatFailed = false;
  private flushed = Promise.resolve();
  /** Running totals can come in any order and from several files, so they wait here, sorted, until the end. */
  private readonly totals: TimeSorter;
  private readonly totalIds = new Map<string, number>();
  private readonly outputs = new Map<SourceTally, RateOutput>();
  private readonly converters: RateConverter[] = [];

  private constructor(
    readonly writer: IncidentWriter,
    private readonly options: CollectOptions,
  ) {
    const columns = { time: 'time', id: 'number', value: 'number', bound: 'number', since: 'time' } as const;
    this.totals = new TimeSorter(columns, join(writer.scratch, 'totals'));
  }

  static async create(dir: string, options: CollectOptions = {}): Promise<Collector> {
    return new Collector(await IncidentWriter.create(dir), options);
  }

  get logsStored(): number {
    return this.counts.logs;
  }

  tallyOf(file: string): SourceTally {
    const tally: SourceTally = this.tallies.get(file) ?? {
      file,
      taken: 0,
      named: false,
      unnamedLogs: 0,
      skipped: new Map(),
      notes: new Set(),
      traced: new Set(),
      add: (table, row) => this.add(tally, table, row),
      series: (series) => this.series(tally, series),
      skip: (reason, count) => {
        const key = tally.skipped.has(reason) || tally.skipped.size < MAX_REASONS_PER_FILE ? reason : 'other reasons';
        tally.skipped.set(key, (tally.skipped.get(key) ?? 0) + count);
      },
      note: (text) => void (tally.notes.size < MAX_REASONS_PER_FILE && tally.notes.add(text)),
      call: (caller, callee) => {
        tally.taken++;
        this.calls.set(`${caller}\0${callee}`, [redact(caller), redact(callee)]);
      },
      flush: () => this.flush(),
    };
    this.tallies.set(file, tally);
    return tally;
  }

  /** Completes the rows and the receipt. Nothing is visible until {@link commit}. */
  async close(gaps: Pick<Receipt, 'missing' | 'complete'> = {}): Promise<Receipt> {
    await this.convertTotals();
    for (const rollout of this.kubernetes.rollouts(this.writer.start, [...this.deployments.values()]))
      this.store('deployments', rollout);
    const tallies = [...this.tallies.values()];
    const skipped = tallies.flatMap(({ file, skipped }) =>
      [...skipped].map(([reason, count]) => ({ file, reason, count })),
    );
    const { start, end } = this.writer;
    if (start > end) throw nothingStored(skipped, gaps.missing ?? []);
    const renames = this.renames();
    const names = this.placements.settle(renames);
    const merged = new Map<string, string[]>();
    for (const [written, instances] of this.instances) {
      const service = renames.get(written) ?? written;
      const others = [
        ...(service === written ? [] : [written]),
        ...[...instances].filter((name) => deploymentOf(name) === written),
      ];
      if (others.length > 0) merged.set(service, [...(merged.get(service) ?? []), ...others].sort());
    }
    return {
      ...this.counts,
      services: [...new Set(names)].sort(),
      start: new Date(start).toISOString(),
      end: new Date(end).toISOString(),
      skipped,
      merged: Object.fromEntries(merged),
      notes: tallies.flatMap(({ file, notes }) => [...notes].map((note) => ({ file, note }))),
      ...(this.options.baselineBefore === undefined ? {} : { baseline: this.baselineCounts }),
      ...gaps,
    };
  }

  async commit(details: IncidentDetails): Promise<void> {
    const renames = this.renames();
    const renamed = (name: string): string => renames.get(name) ?? name;
    const calls = [...this.calls.values()].map(([caller, callee]): [string, string] => [
      renamed(caller),
      renamed(callee),
    ]);
    await this.writer.commit({ ...details, ...(calls.length > 0 && { calls }) }, (table, block) => {
      if (table === 'spans' && this.repeatFailed) this.markFailures(block);
      this.placements.revise(block);
      this.kubernetes.addNodes(block);
    });
  }

  private renames(): Map<string, string> {
    const names = new Set([...this.instances.keys(), ...[...this.calls.values()].flat()]);
    const traced = [...this.tallies.values()].map((tally) => tally.traced);
    return mergeSpellings(names, traced, this.options);
  }

  private add<T extends TableName>(tally: SourceTally, table: T, row: Row<T>): void {
    tally.taken++;
    if ((row as Row<TableName>).service !== UNKNOWN_SERVICE) tally.named = true;
    else if (table === 'logs') tally.unnamedLogs++;
    if (table === 'spans') {
      const { trace_id: trace, span_id: id, service, kind, error } = row as Row<'spans'>;
      tally.traced.add(service);
      if (id !== '' && !this.spans.add(trace, id, service, kind ?? '', error === true)) {
        this.repeatFailed ||= error === true;
        return void tally.skip('duplicate span', 1);
      }
    } else if (table === 'deployments') {
      const { time, service, version, instance, attributes } = row as Row<'deployments'>;
      const key = [time, service, version, instance, attributes].join('\0');
      if (this.deployments.has(key)) return void tally.skip('duplicate deployment', 1);
      this.deployments.set(key, row as Row<'deployments'>);
    }
    this.store(table, row);
  }

  private store<T extends TableName>(table: T, row: Row<T>): void {
    const { time, service, instance, attributes } = row as Row<TableName>;
    let instances = this.instances.get(service);
    if (!instances) {
      if (this.instances.size === MAX_SERVICES)
        throw new InputError('there are more than 10,000 services. Is that column really a service?');
      instances = new Set();
      this.instances.set(service, instances);
    }
    if (instance && instances.size < 100) instances.add(instance);
    this.placements.note(table, service, attributes);
    if (table === 'metrics') this.kubernetes.note(row as Row<'metrics'>);
    if (time < (this.options.baselineBefore ?? 0)) {
      this.baselineCounts[table]++;
      this.writer.addBaseline(table, row);
    } else {
      this.counts[table]++;
      this.writer.add(table, row);
    }
  }

  private series(tally: SourceTally, series: Series): AddSample {
    tally.named ||= series.service !== UNKNOWN_SERVICE;
    return series.kind === 'gauge' ? this.gauge(tally, series) : this.total(tally, this.idOfTotal(tally, series));
  }

  private gauge(tally: SourceTally, { service, name, instance, unit, attributes }: Series): AddSample {
    return (time, value) => {
      tally.taken++;
      this.store('metrics', { time, service, name, value, instance, unit, kind: 'gauge', attributes });
    };
  }

  private total(tally: SourceTally, id: number): AddSample {
    return (time, value, bound, since) => {
      tally.taken++;
      this.totals.add({ time, id, value, bound, since });
    };
  }

  private idOfTotal(tally: SourceTally, series: Series): number {
    const key = [series.service, series.name, series.instance, series.kind, series.attributes].join('\0');
    const known = this.totalIds.get(key);
    if (known !== undefined) return known;
    if (this.converters.length === MAX_TOTALS)
      throw new InputError('there are more than 250,000 counters and histograms');
    this.totalIds.set(key, this.converters.length);
    const output = this.outputs.get(tally) ?? this.newOutput(tally);
    return this.converters.push(rateConverter(series, output)) - 1;
  }

  private newOutput(tally: SourceTally): RateOutput {
    const output: RateOutput = { add: (row) => this.store('metrics', row), skip: (reason) => tally.skip(reason, 1) };
    this.outputs.set(tally, output);
    return output;
  }

  /** One at a time, since sources that are pulled side by side would otherwise write into one spill file at once. */
  private flush(): Promise<void> {
    this.flushed = this.flushed.then(async () => {
      await this.writer.flush();
      if (this.totals.bytes > TOTALS_MEMORY_BYTES) await this.totals.spill();
    });
    return this.flushed;
  }

  private async convertTotals(): Promise<void> {
    for await (const { length, columns } of this.totals.drain()) {
      const { time, id, value, bound, since } = columns as Record<string, Float64Array>;
      for (let row = 0; row < length; row++) {
        this.converters[id[row]].add(time[row], value[row], bound?.[row] ?? Number.NaN, since?.[row] ?? Number.NaN);
      }
      await this.writer.flush();
    }
    for (const converter of this.converters.splice(0)) converter.end();
  }

  /** A span that came twice is stored as it first came, but failed if either copy says so. */
  private markFailures({ length, columns }: Block): void {
    const { trace_id: traces, span_id: ids, service, kind } = columns as Record<string, string[]>;
    for (let row = 0; row < length; row++) {
      if (this.spans.hasFailed(traces[row], ids[row], service[row], kind?.[row] ?? '')) columns.error[row] = 1;
    }
  }
}
