/** The errors that came with an episode, from logs and from spans. */

import { counted } from '../../common/format.js';
import type { Thrown } from '../../engine/logs/thrown.js';
import type { Series } from '../../engine/series/series.js';
import { totalsBetween } from '../../engine/series/series.js';
import type { Operation, Service } from '../../engine/state.js';
import { gistOfLog } from '../detectors/log-groups.js';
import type { Fact } from '../result.js';
import { quoted } from '../wording.js';
import type { Inquiry } from './inquiry.js';
import { supporting } from './inquiry.js';

export interface NewError {
  thrown: Thrown;
  /** During the episode. */
  count: number;
  /** It is the kind of line that a runtime prints as it exits, or was logged at the level for that. */
  isFatal: boolean;
  signal: 'logs' | 'spans';
  logLine?: string;
}

/** A process may log why it dies a little before its callers notice. */
const LEAD_MS = 5000;
/** An error that was there before counts if it has become this many times more common. */
const TIMES_MORE_COMMON = 4;
const LONGEST_ERROR = 120;

function ifNew({ period, survey }: Inquiry, series: Series, error: Omit<NewError, 'count'>): NewError[] {
  const from = period.since - LEAD_MS;
  const { count } = totalsBetween(series.windows, from, period.until ?? Infinity);
  const before = period.compare(series, Infinity).usual.count - totalsBetween(series.windows, from, period.since).count;
  const calmMs = Math.max(period.since - survey.state.start, LEAD_MS) * (series.baseline.length > 0 ? 2 : 1);
  const isNew = count / ((period.until ?? survey.now) - from) > (TIMES_MORE_COMMON * before) / calmMs;
  return isNew ? [{ ...error, count }] : [];
}

/** Those that say most first: an exception before a status, and then the commonest. */
function mostTelling(errors: NewError[]): NewError[] {
  const most = errors.reduce((a, { count }) => Math.max(a, count), 0);
  const merit = ({ thrown, count }: NewError): number =>
    (count >= most / 10 ? 4 : 0) + (thrown.type ? 2 : 0) + (thrown.frame ? 1 : 0) + count / (most + 1);
  return errors.sort((a, b) => merit(b) - merit(a));
}

/** A framework's own line about a failure often ends with the exception's name, and that is the news. */
function thrownIn(line: string): Thrown {
  const [, type = null, message = ''] =
    (line.length > LONGEST_ERROR && /((?:\w+\.)*[A-Z]\w+(?:Exception|Error))\b(?:: ([^\]]*))?/.exec(line)) || [];
  return { type, message: type === null ? line : message, frame: null };
}

export function loggedErrors(inquiry: Inquiry, service: Service): NewError[] {
  const { state, logGroups } = inquiry.survey;
  const errors = logGroups[service.id].flatMap(({ first, lines }) => {
    if (!first.isError) return [];
    const thrown = first.exception ?? first.uncaught ?? thrownIn(gistOfLog(state, first));
    return ifNew(inquiry, lines, { thrown, isFatal: first.isFatal, signal: 'logs', logLine: first.example });
  });
  return mostTelling(errors);
}

export function spanErrors(inquiry: Inquiry, operations: readonly Operation[]): NewError[] {
  return mostTelling(
    operations.flatMap(({ errors }) =>
      [...errors.values()].flatMap(({ thrown, spans }) =>
        ifNew(inquiry, spans, { thrown, isFatal: false, signal: 'spans' }),
      ),
    ),
  );
}

/** What the culprit itself threw or logged. */
export function ownErrors(inquiry: Inquiry): NewError[] {
  const { service } = inquiry;
  const own = [...service.operations.values()].filter(({ kind }) => kind !== 'client' && kind !== 'producer');
  return mostTelling([
    ...loggedErrors(inquiry, service),
    ...spanErrors(inquiry, own).filter(({ thrown }) => thrown.type !== null),
  ]);
}

/** Such as `` `TypeError: x is undefined` in price (app.js:22) ``. */
export function errorPhrase({ thrown: { type, message, frame } }: NewError, withFrame = true): string {
  const named =
    type && !/^(?:error|\d+)$/i.test(type) ? [type, message].filter(Boolean).join(': ') : message || String(type);
  return `${quoted(named, LONGEST_ERROR)}${withFrame && frame ? ` in ${frame.replace(/ \[as [^\]]*\]/, '')}` : ''}`;
}

export function errorFact(inquiry: Inquiry, who: string, error: NewError): Omit<Fact, 'part'> {
  const text = `${who} met ${errorPhrase(error)} ${error.count === 1 ? 'once' : counted(error.count, 'time')}`;
  return {
    ...supporting(inquiry, error.signal, 'errors', error.count, text),
    ...(error.logLine === undefined ? {} : { logLine: error.logLine }),
  };
}
