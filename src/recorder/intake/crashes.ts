/** Crash reports from pages and phones, which are stored as log lines. */
import type { Feed } from '../../ingest/feed.js';
import { type Json, objectOf, textOf } from '../../ingest/json.js';
import { eventOfRecord } from '../../ingest/logs/record.js';
import type { Payload } from '../payload.js';

/** A report as a phone's system writes it, or a bare stack trace. It is one event, however many lines it has. */
export function decodeCrashText(text: string, { version, userAgent }: Payload, feed: Feed): void {
  feed.log({ time: Number.NaN, message: text.trimEnd(), level: 'fatal', version, attributes: { userAgent } });
}

/** What an error handler in a page or an app sends, or a report from a browser's Reporting API. */
export function decodeCrashRecord(report: Json, payload: Payload, feed: Feed): void {
  const { body, age, ...outer } = report;
  const isFromBrowser = typeof age === 'number' && typeof body === 'object';
  const record = isFromBrowser
    ? {
        message: `Browser ${outer.type} report: ${objectOf(body).reason ?? 'no reason given'}`,
        ...outer,
        ...objectOf(body),
      }
    : { stack: report.report, ...report, report: undefined };
  const event = eventOfRecord(record, feed.times);
  if (event.message.startsWith('{') && !textOf(report.message)) return void feed.skip('crash with no message or stack');
  feed.log({
    ...event,
    time: isFromBrowser ? Number(feed.options.time) - Math.round(age) : event.time,
    level: event.level ?? 'error',
    version: event.version ?? payload.version,
    attributes: { userAgent: payload.userAgent, ...event.attributes },
  });
}
