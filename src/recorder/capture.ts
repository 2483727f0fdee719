/** Makes an incident of a window of the recording. */
import { join } from 'node:path';
import { formatPeriod } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { redact } from '../common/redact.js';
import type { Block } from '../engine/columns/block.js';
import type { Row, TableName } from '../engine/tables.js';
import type { Manifest } from '../incident/manifest.js';
import { Collector, type SourceTally } from '../ingest/collector.js';
import type { Receipt } from '../ingest/receipt.js';
import { type CaptureOptions, periodsOf, pullServers } from '../ingest/servers/capture.js';
import { gapSentences, gapsForReceipt } from '../ingest/servers/gaps.js';
import { Overlap } from '../ingest/servers/overlap.js';
import { describePeriod, type Period } from '../ingest/servers/pull.js';
import type { TelemetryServer } from '../ingest/servers/settings.js';
import { fetchWindow } from './http/transfer.js';
import { SELF } from './payload.js';
import { batchOf, readRecording, type Selection } from './storage/reader.js';

export interface WindowOptions extends CaptureOptions {
  /** How much of the time before the window counts as normal. By default as much as the window, up to 15 minutes. */
  baseline?: number;
  /** The recorder's own vitals, in place of the fleet's. */
  self?: boolean;
  alert?: string;
  /** What the incident's verdict is to be on. */
  subject?: Pick<Manifest, 'symptom' | 'focus'>;
  /** Servers whose telemetry joins the recording's. */
  sources?: readonly TelemetryServer[];
}

/** A folder on this machine, or another faultline. */
export type RecordingPlace = { dir: string } | { server: string; token?: string };

const LONGEST_BASELINE_MS = 15 * 60_000;
const LIVE_LAG_SHARE = 0.1;

/** An outage makes the recorder busy too, so it is never among the suspects. */
export function isOfTheFleet(service: string): boolean {
  return service !== SELF;
}

/**
 * The span of the selected events, and whether they came as they happened. History that was sent in one go all
 * arrived at its end, and to replay it by arrival would show nothing until then.
 */
export async function surveyWindow(
  dir: string,
  selection: Selection,
): Promise<{ first: number; rows: number; live: boolean } | null> {
  let [first, last, lag, rows] = [Number.POSITIVE_INFINITY, 0, 0, 0];
  for await (const { blocks } of readRecording(dir, { ...selection, columns: [] })) {
    for (const [, { length, columns }] of blocks) {
      const { time, arrival_time: arrival } = columns as Record<string, Float64Array>;
      for (let row = 0; row < length; row++) {
        first = Math.min(first, time[row]);
        last = Math.max(last, time[row]);
        lag += Math.abs(arrival[row] - time[row]);
      }
      rows += length;
    }
  }
  return rows === 0 ? null : { first, rows, live: lag / rows <= (last - first) * LIVE_LAG_SHARE };
}

/**
 * Prometheus says what type a metric has up to a minute after its first samples, so the kind that came last holds for
 * them all. Otherwise one series would be totals at first and then rates.
 */
async function lastKinds(dir: string, selection: Selection): Promise<(row: Row<'metrics'>) => Row<'metrics'>['kind']> {
  const byService = new Map<string, Map<string, Row<'metrics'>['kind']>>();
  for await (const { blocks } of readRecording(dir, { ...selection, tables: ['metrics'], columns: ['name', 'kind'] })) {
    for (const [, block] of blocks) {
      const { service, name, kind } = batchOf<'metrics'>(block);
      for (let row = 0; row < block.length; row++) {
        if (!byService.has(service[row])) byService.set(service[row], new Map());
        byService.get(service[row])?.set(name[row], kind?.[row]);
      }
    }
  }
  return ({ service, name, kind }) => byService.get(service)?.get(name) ?? kind;
}

function collect(
  tally: SourceTally,
  table: TableName,
  block: Block,
  keepsArrival: (row: Row<TableName>) => boolean,
  kindOf: Awaited<ReturnType<typeof lastKinds>>,
  overlap: Overlap | undefined,
): void {
  const columns = Object.entries(block.columns);
  for (let index = 0; index < block.length; index++) {
    const cells: Record<string, unknown> = {};
    for (const [name, column] of columns) cells[name] = name === 'error' ? column[index] === 1 : column[index];
    const row = cells as Row<'metrics'>;
    if (!keepsArrival(row)) row.arrival_time = null;
    if (table === 'metrics') row.kind = kindOf(row);
    overlap?.note(table, row);
    if (table === 'metrics' && row.kind === 'counter') tally.series({ ...row, kind: 'counter' })(row.time, row.value);
    else tally.add(table, row);
  }
}

/** If it throws, nothing was written. */
export async function captureRecording(
  place: RecordingPlace,
  [from, to]: Period,
  out: string,
  options: WindowOptions = {},
): Promise<Receipt> {
  const period = describePeriod([from, to]);
  if (from >= to) throw new InputError(`The window ${period} is empty.`);
  const earliest = Math.max(0, from - (options.baseline ?? Math.min(to - from, LONGEST_BASELINE_MS)));
  const collector = await Collector.create(out, { ...options, baselineBefore: from });
  try {
    options.onScratch?.(collector.writer.scratch);
    const dir = 'dir' in place ? place.dir : join(collector.writer.scratch, 'recording');
    if ('server' in place) await fetchWindow(place.server, place.token, [earliest, to], dir);
    const service = (name: string): boolean => isOfTheFleet(name) !== (options.self === true);
    const found = await surveyWindow(dir, { from, to, service });
    const sources = options.self ? [] : (options.sources ?? []);
    const overlap = sources.length > 0 ? new Overlap() : undefined;
    if (!found && !overlap)
      throw new InputError(`Nothing was recorded from ${period}. docs/recording.md says how to send telemetry.`);
    // A row that came after the window would otherwise be in the incident, and yet not known at its end.
    const keepsArrival = ({ time, arrival_time: arrival }: Row<TableName>): boolean =>
      found?.live === true && time >= from && Number(arrival) >= time && Number(arrival) <= to;
    const kindOf = await lastKinds(dir, { from, to, service });
    const tally = collector.tallyOf('recording');
    for await (const { blocks } of readRecording(dir, { from: earliest, to, service })) {
      for (const [table, block] of blocks) {
        collect(tally, table, block, keepsArrival, kindOf, overlap);
        await tally.flush();
      }
      options.onProgress?.(tally.taken);
    }
    const recordedLogs = collector.logsStored;
    const periods = overlap ? periodsOf([from, Math.min(to, Date.now())], from - earliest) : [];
    const gaps = await pullServers(collector, periods, sources, { ...options, overlap });
    const receipt = await collector.close(overlap && gapsForReceipt(gaps));
    await options.beforeCommit?.(collector.writer.draft, receipt);
    await collector.commit({
      title: redact(options.title ?? `${overlap ? 'Capture' : 'Recording'} of ${formatPeriod(from, to)}`),
      alert: options.alert,
      ...options.subject,
      // The exceptions in a server's logs have not been counted, as those that were recorded have.
      recorded: ('dir' in place && found !== null && collector.logsStored === recordedLogs) || undefined,
      gaps: gapSentences(gaps),
      end: Math.ceil(Math.min(to, collector.writer.known)),
    });
    return receipt;
  } finally {
    await collector.writer.abort();
  }
}
