/** `faultline capture`: a window of time from the configured servers into a new incident folder. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import { Collector } from '../collector.js';
import { Feed } from '../feed.js';
import { DocumentDecoder } from '../formats/documents.js';
import { Snapshots } from '../formats/snapshots.js';
import type { ImportOptions } from '../import.js';
import type { Receipt } from '../receipt.js';
import { redact } from '../redact.js';
import { Client } from './client.js';
import { pullElasticsearch } from './elasticsearch.js';
import { pullJaeger } from './jaeger.js';
import { pullLoki } from './loki.js';
import { pullPrometheus } from './prometheus.js';
import { describePeriod, type Period, type Pull } from './pull.js';
import type { CaptureSettings, TelemetryServer } from './settings.js';

const LONGEST_WINDOW_MS = 7 * DAY_MS;

export interface CaptureOptions
  extends Pick<ImportOptions, 'title' | 'rename' | 'merge' | 'redact' | 'onScratch' | 'beforeCommit'> {
  onProgress?(rows: number): void;
}

function pullFrom(source: TelemetryServer, pull: Pull): Promise<void> {
  if (source.type === 'prometheus') return pullPrometheus(source, pull);
  if (source.type === 'jaeger') return pullJaeger(source, pull);
  return source.type === 'loki' ? pullLoki(source, pull) : pullElasticsearch(source, pull);
}

function nameOf(source: TelemetryServer, sources: readonly TelemetryServer[]): string {
  const name = source.name ?? source.type;
  const alike = sources.filter((other) => (other.name ?? other.type) === name);
  return alike.length > 1 ? `${name} ${alike.indexOf(source) + 1}` : name;
}

function checkWindow([from, to]: Period, { sources }: CaptureSettings): void {
  if (sources.length === 0)
    throw new InputError(
      'No servers are set up. List them under "capture" in faultline.yaml; see docs/capturing.md. ' +
        'For what was sent to faultline itself, use `/faultline replay last 30m` or `faultline capture --server URL`.',
    );
  if (from >= to) throw new InputError(`The window ${describePeriod([from, to])} is empty or in the future.`);
  if (to - from > LONGEST_WINDOW_MS) throw new InputError('A capture can cover 7 days at most.');
}

/**
 * Pulls a window, and the baseline before it, from every configured server into a new incident folder. A server that
 * fails costs only its own part, which the receipt names. If it throws, nothing was written.
 */
export async function capture(
  window: Period,
  dir: string,
  settings: CaptureSettings,
  options: CaptureOptions = {},
): Promise<Receipt> {
  const [from, to] = [Math.floor(window[0]), Math.ceil(Math.min(window[1], Date.now()))];
  checkWindow([from, to], settings);
  const periods: Period[] = [[from, to]];
  if (settings.baseline > 0) periods.push([from - Math.ceil(settings.baseline), from]);
  const collector = await Collector.create(dir, { ...options, baselineBefore: from });
  options.onScratch?.(collector.writer.scratch);
  const tallies = settings.sources.map((source) => collector.tallyOf(nameOf(source, settings.sources)));
  const gaps = tallies.map(() => new Set<string>());

  async function pullOne(source: TelemetryServer, index: number): Promise<void> {
    const tally = tallies[index];
    const flush = (): Promise<void> => {
      options.onProgress?.(tallies.reduce((sum, { taken }) => sum + taken, 0));
      return tally.flush();
    };
    const sink = { ...tally, flush };
    const feed = new Feed(sink, tally.file, { service: source.service, redact: options.redact });
    const documents = new DocumentDecoder(feed, new Snapshots());
    const missing = (what: string): void => void gaps[index].add(`${tally.file}: ${what}`);
    try {
      await pullFrom(source, { client: new Client(source), feed, documents, periods, missing });
      documents.end();
      if (tally.taken === 0 && gaps[index].size === 0) missing('everything: it has nothing usable in this window');
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      documents.end();
      missing(`${tally.taken === 0 ? 'everything' : 'the rest'}: ${error.message}`);
    }
  }

  try {
    const results = await Promise.allSettled(settings.sources.map(pullOne));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    const missing = gaps.flatMap((lines) => [...lines]);
    const receipt = { ...(await collector.close(missing)), missing };
    await options.beforeCommit?.(collector.writer.draft, receipt);
    await collector.commit({
      title: redact(options.title ?? `Capture of ${describePeriod([from, to])}`),
      start: from,
      end: to,
    });
    return receipt;
  } finally {
    await collector.writer.abort();
  }
}
