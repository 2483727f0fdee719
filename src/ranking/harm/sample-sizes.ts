/**
 * A sample of a metric may sum up a thousand requests or one. Where the requests are counted, a rise must rest on as
 * many of them as it would need in spans. Otherwise each quiet minute's one slow or failed request would be harm.
 */
import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import { cadenceOf, firstFrom, type Series, totalsBetween, totalsOver } from '../../engine/series/series.js';
import { HARM } from '../parameters.js';
import { certaintyAmong } from '../statistics/count-rises.js';
import { ENOUGH_EVENTS, type Rise } from '../statistics/rises.js';
import type { Failures, Flow, Measured } from './flows.js';
import { slowRequestsNeeded } from './harm.js';

const UNCOUNTED_RATIO = 6;
const HIGHEST_PERCENTILE = 99;

/** How many events some rates stand for between two times, or null if their units do not say. */
function eventsIn(rates: readonly Measured[], from: number, to: number | null): number | null {
  if (rates.length === 0 || rates.some(({ unit }) => !unit.endsWith('/s'))) return null;
  let events = 0;
  for (const { series } of rates) {
    const cadence = cadenceOf(series.windows, series.count);
    events += (totalsOver(series.windows, from, to).sum * cadence) / 1000;
  }
  return events;
}

/** The counts of the requests that a series describes: its own instance's, where that has any. */
function countsFor({ counts }: Flow, { requests, instance, isOfAllInstances }: Measured): readonly Measured[] {
  if (requests) return [requests];
  const own = isOfAllInstances ? [] : counts.filter((each) => each.instance === instance);
  return own.length > 0 ? own : counts;
}

/** Whether a sample holds so few requests that its percentile is only the slowest of them. */
export function isOfTheSlowest(flow: Flow, measured: Measured): boolean {
  const { series, metric } = measured;
  const requests = eventsIn(countsFor(flow, measured), -Infinity, null) ?? Infinity;
  return (requests / series.count) * (1 - (metric.percentile ?? 0) / 100) < 1;
}

/** `hasReference` says that the usual level is known from a baseline or from other instances. */
export function hasEnoughSlow(flow: Flow, measured: Measured, rise: Rise, hasReference: boolean): boolean {
  const counts = countsFor(flow, measured);
  const [before, during] = [eventsIn(counts, -Infinity, rise.since), eventsIn(counts, rise.since, rise.until)];
  if (before === null || during === null) return true;
  // A percentile tells only of the requests beyond it, and of about as many just short of it.
  const told = 2 * (1 - Math.min(HIGHEST_PERCENTILE, measured.metric.percentile ?? 50) / 100);
  const isUsualKnown = hasReference || told * before >= ENOUGH_EVENTS;
  return isUsualKnown && told * during >= Math.max(2 * HARM.leastSlowRequests, slowRequestsNeeded(rise));
}

/** Each sample's share counts by its own requests, since one of one is not much of a failure. */
function failedAmong(counts: readonly Measured[], { windows, count }: Series, { since, until }: Rise): number {
  const half = cadenceOf(windows, count) / 2;
  let failed = 0;
  for (let at = firstFrom(windows, since); windows[at] < (until ?? Infinity); at += STRIDE) {
    const requests = eventsIn(counts, windows[at] - half, (windows[at + STRIDE] ?? Infinity) - half) as number;
    failed += (requests * windows[at + SUM]) / windows[at + COUNT];
  }
  return failed;
}

export function hasEnoughFailed(flow: Flow, measured: Failures, rise: Rise): boolean {
  const { series, isShare } = measured;
  const counts = isShare ? countsFor(flow, measured) : [measured];
  const events = eventsIn(counts, rise.since, rise.until);
  const before = totalsBetween(series.windows, -Infinity, rise.since);
  // Where nothing says how many failed, a stretch that is short beside the recording may be a few requests.
  if (events === null)
    return (
      (isShare || rise.count >= Math.min(6, series.count / 8)) &&
      !(rise.level < (UNCOUNTED_RATIO * before.sum) / before.count)
    );
  const failed = isShare ? failedAmong(counts, series, rise) : events;
  const usual = Math.max(rise.usual, before.sum / series.count);
  const expected = Math.max(1, isShare ? events * usual : (failed * usual) / rise.level);
  const surprise = 2 * (failed * Math.log(failed / expected) - failed + expected);
  // The least that is expected already asks much of a few failures.
  const stretches = expected > 1 ? before.count / rise.count : 1;
  return failed > expected && surprise >= certaintyAmong(stretches, rise.since - series.windows[0]);
}
