/** Feeds a raw log file to a tally, with no import first. */
import { InputError } from '../../common/input-error.js';
import type { LogEvent } from '../../ingest/logs/event.js';
import { LogReader } from '../../ingest/logs/reader.js';
import { decodeText, forEachLine } from '../../ingest/text.js';
import { type TimeOptions, TimeReader } from '../../ingest/time.js';
import { UNKNOWN } from '../tables.js';
import type { Tally } from '../tally.js';
import { LevelFilter } from './level-filter.js';

export interface LogFileOptions {
  /** For events that name none. */
  service?: string;
  version?: string;
  /** The zone of times that name none. UTC by default. */
  zone?: string;
  dateOrder?: TimeOptions['dateOrder'];
  /** Parses every line, to count each instance's traffic. That takes several times as long. */
  countTraffic?: boolean;
}

/** The reader takes NaN to mean that a line has no header at all. */
const AMBIGUOUS_TIME = 0;

/** Counts do not depend on times, so a date such as 03/04/2026 is left unknown and stops nothing. */
class LenientTimes extends TimeReader {
  /** The date that last had two meanings. Throwing for each line would be slow. */
  private ambiguous: string | undefined;

  override read(value: unknown): number {
    if (this.ambiguous && String(value).startsWith(this.ambiguous)) return AMBIGUOUS_TIME;
    try {
      return super.read(value);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.ambiguous = String(value).slice(0, '03/04/2026'.length);
      return AMBIGUOUS_TIME;
    }
  }
}

/** A structured log may keep its trace in a field of any name. */
export function withTraceFields(message: string, attributesJson: string | null | undefined): string {
  return attributesJson?.includes('\\n') && !message.includes('\n') ? `${message}\n${attributesJson}` : message;
}

/** Adds a log file, or a file of bare stack traces, to the tally. */
export async function tallyLogFile(
  tally: Tally,
  chunks: AsyncIterable<Buffer>,
  { service, version, zone = 'UTC', dateOrder, countTraffic }: LogFileOptions,
): Promise<void> {
  const onEvent = (event: LogEvent): void => {
    const name = event.service ?? service ?? event.guess ?? UNKNOWN;
    const instance = tally.instanceOf(name, event.instance ?? UNKNOWN, event.version ?? version ?? UNKNOWN);
    const isError = event.level === 'error' || event.level === 'fatal';
    const message = withTraceFields(event.message, event.attributes && JSON.stringify(event.attributes));
    tally.add(
      instance,
      event.time === AMBIGUOUS_TIME ? Number.NaN : event.time,
      message,
      isError,
      countTraffic && !isError,
    );
  };
  const reader = new LogReader(onEvent, new LenientTimes({ zone, dateOrder }));
  const filter = new LevelFilter((lines) => reader.line(lines));
  await forEachLine(decodeText(chunks), countTraffic ? (line) => reader.line(line) : (line) => filter.line(line));
  filter.flush();
  reader.end();
  tally.endOfInput();
}
