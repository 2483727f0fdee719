/** What the intake must remember of each metric series between payloads. */
import { MINUTE_MS } from '../../common/time-units.js';
import type { Series } from '../../ingest/sink.js';
import { HistogramReadings } from './histogram-readings.js';

export interface Entry {
  generation: number;
  histogram?: HistogramReadings;
}

const GENERATION_MS = MINUTE_MS;
/** A series with no sample for this many no longer counts, so pods that have gone soon make room for new ones. */
const KEPT_GENERATIONS = 5;
/** A histogram that is forgotten loses an interval, so one that is seldom sent is given longer. */
const HISTOGRAMS_KEPT_GENERATIONS = 15;

/** The series that are being sent: to limit their number, and to keep each histogram's last readings. */
export class LastReadings {
  size = 0;
  /** By sender, then by a number for the name and attributes, which most senders have in common. */
  private readonly senders = new Map<string, Map<number, Entry>>();
  private readonly shapes = new Map<string, Map<string | null | undefined, number>>();
  private shapesMade = 0;
  private last: { service: string; instance: Series['instance']; entries: Map<number, Entry> } | undefined;
  /** The entry of every series of this generation that is no histogram, so that those cost no object each. */
  private current: Entry = { generation: 0 };
  private turned = Date.now();

  constructor(readonly limit: number) {}

  /** Undefined for a new series when there is no room for one. */
  admit(series: Series): Entry | undefined {
    const entries = this.entriesOf(series);
    const shape = this.shapes.get(series.name)?.get(series.attributes) ?? -1;
    const known = entries?.get(shape);
    if (!entries || !known) return this.size < this.limit ? this.add(series) : undefined;
    const entry = this.renewed(series, known);
    if (entry !== known) entries.set(shape, entry);
    return entry;
  }

  age(now: number): void {
    if (now - this.turned < GENERATION_MS) return;
    const used = new Set<number>();
    for (const [sender, entries] of this.senders) {
      for (const [shape, { generation, histogram }] of entries) {
        if (this.current.generation - generation < (histogram ? HISTOGRAMS_KEPT_GENERATIONS : KEPT_GENERATIONS))
          used.add(shape);
        else if (entries.delete(shape)) this.size--;
      }
      if (entries.size === 0) this.senders.delete(sender);
    }
    for (const [name, variants] of this.shapes) {
      for (const [attributes, shape] of variants) if (!used.has(shape)) variants.delete(attributes);
      if (variants.size === 0) this.shapes.delete(name);
    }
    [this.last, this.turned, this.current] = [undefined, now, { generation: this.current.generation + 1 }];
  }

  private renewed({ kind }: Series, known?: Entry): Entry {
    const { generation } = this.current;
    if (!known?.histogram)
      return kind === 'histogram' ? { generation, histogram: new HistogramReadings() } : this.current;
    known.generation = generation;
    return known;
  }

  private entriesOf({ service, instance }: Series): Map<number, Entry> | undefined {
    if (this.last?.service === service && this.last.instance === instance) return this.last.entries;
    const entries = this.senders.get(`${service}\0${instance}`);
    this.last = entries && { service, instance, entries };
    return entries;
  }

  private add(series: Series): Entry {
    const { service, instance, name, attributes } = series;
    const variants = this.shapes.get(name) ?? new Map();
    const shape = variants.get(attributes) ?? this.shapesMade++;
    this.shapes.set(name, variants.set(attributes, shape));
    const entry = this.renewed(series);
    this.senders.set(`${service}\0${instance}`, (this.entriesOf(series) ?? new Map()).set(shape, entry));
    this.size++;
    return entry;
  }
}
