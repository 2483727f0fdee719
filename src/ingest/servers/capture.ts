/** `faultline capture`: a window of time from the configured servers into a new incident folder. */
import { formatPeriod } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { DAY_MS } from '../../common/time-units.js';
import type { Row } from '../../engine/tables.js';
import { Collector } from '../collector.js';
import { Feed } from '../feed.js';
import { DocumentDecoder } from '../formats/documents.js';
import { Snapshots } from '../formats/snapshots.js';
import type { ImportOptions } from '../import.js';
import type { Receipt } from '../receipt.js';
import type { RowSink } from '../sink.js';
import { Client } from './client.js';
import { pullElasticsearch } from './elasticsearch.js';
import { type Gap, gapSentences, gapsForReceipt } from './gaps.js';
import { pullJaeger } from './jaeger.js';
import { pullLoki } from './loki.js';
import { ALREADY_RECORDED, type Overlap } from './overlap.js';
import { pullPrometheus } from './prometheus.js';
import { describePeriod, type Period, type Pull } from './pull.js';
import type { CaptureSettings, TelemetryServer } from './settings.js';
import { pullTempo } from './tempo.js';

const LONGEST_WINDOW_MS = 7 * DAY_MS;

export interface CaptureOptions
  extends Pick<ImportOptions, 'title' | 'rename' | 'merge' | 'redact' | 'onScratch' | 'beforeCommit'> {
  onProgress?(rows: number): void;
}

function pullFrom(source: TelemetryServer, pull: Pull): Promise<void> {
  if (source.type === 'prometheus') return pullPrometheus(source, pull);
  if (source.type === 'jaeger') return pullJaeger(source, pull);
  if (source.type === 'tempo') return pullTempo(source, pull);
  return source.type === 'loki' ? pullLoki(source, pull) : pullElasticsearch(source, pull);
}

function nameOf(source: TelemetryServer, sources: readonly TelemetryServer[]): string {
  const name = source.name ?? source.type;
  const alike = sources.filter((other) => (other.name ?? other.type) === name);
  return alike.length > 1 ? `${name} ${alike.indexOf(source) + 1}` : name;
}

/** Pulls the periods from every server, side by side. One that fails costs only its own part, which is given back. */
export async function pullServers(
  collector: Collector,
  periods: Period[],
  sources: readonly TelemetryServer[],
  options: CaptureOptions & { overlap?: Overlap },
): Promise<Gap[]> {
  const tallies = sources.map((source) => collector.tallyOf(nameOf(source, sources)));

  async function pullOne(source: TelemetryServer, index: number): Promise<Gap[]> {
    const tally = tallies[index];
    const flush = (): Promise<void> => {
      options.onProgress?.(tallies.reduce((sum, { taken }) => sum + taken, 0));
      return tally.flush();
    };
    const inner = options.overlap?.around(tally) ?? tally;
    // Traces come whole, so a few spans are early. With no baseline asked for, those alone would pass for one.
    const add: RowSink['add'] = (table, row) =>
      periods.length === 1 && table === 'spans' && (row as Row<'spans'>).time < periods[0][0]
        ? inner.skip('span from before the window', 1)
        : inner.add(table, row);
    const sink = { ...inner, add, flush };
    const feed = new Feed(sink, tally.file, { service: source.service, redact: options.redact });
    const documents = new DocumentDecoder(feed, new Snapshots());
    const gaps: Gap[] = [];
    const missing: Pull['missing'] = (what, why, isEmpty) => void gaps.push({ source: tally.file, what, why, isEmpty });
    try {
      await pullFrom(source, {
        client: new Client(source),
        feed,
        documents,
        periods,
        missing,
        taken: () => tally.taken,
      });
      documents.end();
      if (tally.taken === 0 && gaps.length === 0 && !tally.skipped.has(ALREADY_RECORDED))
        missing('everything', 'it has nothing usable in this window', true);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      documents.end();
      missing(tally.taken === 0 ? 'everything' : 'the rest', error.message);
    }
    return gaps;
  }

  // Every pull must have ended before the caller removes the folder that they write into.
  const results = await Promise.allSettled(sources.map(pullOne));
  return results.flatMap((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}

/** The window and then, if there is one, the baseline before it. */
export function periodsOf([from, to]: Period, baselineMs: number): Period[] {
  if (from >= to) throw new InputError(`The window ${describePeriod([from, to])} is empty or in the future.`);
  if (to - from > LONGEST_WINDOW_MS) throw new InputError('A capture can cover 7 days at most.');
  const window: Period = [Math.floor(from), Math.ceil(to)];
  return baselineMs > 0 ? [window, [window[0] - Math.ceil(baselineMs), window[0]]] : [window];
}

/** Pulls a window, and the baseline before it, into a new incident folder. If it throws, nothing was written. */
export async function capture(
  window: Period,
  dir: string,
  { sources, baseline }: CaptureSettings,
  options: CaptureOptions = {},
): Promise<Receipt> {
  if (sources.length === 0)
    throw new InputError(
      'No servers are set up. List them under "capture" in faultline.yaml; see docs/capturing.md. ' +
        'For what was sent to faultline itself, use `/faultline replay last 30m` or `faultline capture --server URL`.',
    );
  const periods = periodsOf([window[0], Math.min(window[1], Date.now())], baseline);
  const [start, end] = periods[0];
  const collector = await Collector.create(dir, { ...options, baselineBefore: start });
  try {
    options.onScratch?.(collector.writer.scratch);
    const gaps = await pullServers(collector, periods, sources, options);
    const receipt = await collector.close(gapsForReceipt(gaps));
    await options.beforeCommit?.(collector.writer.draft, receipt);
    const title = redact(options.title ?? `Capture of ${formatPeriod(start, end)}`);
    await collector.commit({ title, start, end, gaps: gapSentences(gaps) });
    return receipt;
  } finally {
    await collector.writer.abort();
  }
}
