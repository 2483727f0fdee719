/** A process that is down, keeps restarting, or runs out of memory. */

import { counted, formatDuration } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import { cadenceOf, meansOf, totalsBetween, windowsBetween } from '../../engine/series/series.js';
import type { TableName } from '../../engine/tables.js';
import type { LogGroup } from '../detectors/log-groups.js';
import { wasSilent } from '../harm/stoppage-harm.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { NewError } from './errors.js';
import { errorFact, errorPhrase, ownErrors } from './errors.js';
import type { Explainer, Inquiry } from './inquiry.js';
import { lengthOfPeriod, supporting } from './inquiry.js';

/** Redis says `OOM command not allowed` to its clients, whose own memory is fine. */
const OUT_OF_MEMORY =
  /\bOOM(?:Kill|\b(?! command))|out ?of ?memory|\bMemoryError|cannot allocate memory|allowed memory size|exit(?:ed with)? code 137/i;
const OF_A_RESTART = /back-?off|restart|killing|killed/i;

/** How often the process was seen to start again: by a counter, by the line that it dies with, or by new instances. */
function restartsOf(inquiry: Inquiry, deaths: NewError | undefined): { count: number; signal: TableName } {
  const { service, period } = inquiry;
  const instances = [...service.instances.values()];
  const ofCounters = instances
    .flatMap(metricsOf)
    .filter(({ nature }) => nature === 'restarts')
    .map((metric) => {
      const { series, unit } = readingsOf(metric);
      const during = windowsBetween(series.windows, period.since, period.until);
      if (unit.endsWith('/s')) return (totalsBetween(during).sum * cadenceOf(series.windows, series.count)) / 1000;
      return (
        greatestOf(meansOf(during, false)) -
        (meansOf(windowsBetween(series.windows, -Infinity, period.since), false).at(-1) ?? 0)
      );
    });
  const counted = Math.round(ofCounters.filter((count) => count > 0).reduce((a, b) => a + b, 0));
  const started = instances.filter(
    ({ firstSeen, inBaseline }) => !inBaseline && firstSeen > period.since && firstSeen < (period.until ?? Infinity),
  ).length;
  if (counted > 0) return { count: counted, signal: 'metrics' };
  return deaths && deaths.count > started
    ? { count: deaths.count, signal: 'logs' }
    : { count: started, signal: 'spans' };
}

/** The kinds of line that came with the episode, and that the baseline never had. */
function newLines({ survey, service, period }: Inquiry): LogGroup[] {
  return survey.logGroups[service.id].filter(
    ({ lines }) =>
      lines.baseline.length === 0 &&
      totalsBetween(lines.windows, period.since - HARM.restartMs, period.until ?? Infinity).count > 0,
  );
}

function outOfMemory(inquiry: Inquiry, lines: LogGroup[]): Omit<Fact, 'part'> | null {
  const { service, period } = inquiry;
  const logged = lines.find(({ first }) => OUT_OF_MEMORY.test(first.example));
  const factFrom = (signal: TableName): Omit<Fact, 'part'> =>
    supporting(inquiry, signal, 'out of memory', 1, `${service.name} ran out of memory`);
  if (logged) {
    const [time] = windowsBetween(logged.lines.windows, period.since - HARM.restartMs, period.until);
    return { ...factFrom('logs'), time, until: time, logLine: logged.first.example };
  }
  const isCounted = [...service.instances.values()]
    .flatMap(metricsOf)
    .some(
      (metric) =>
        OUT_OF_MEMORY.test(`${metric.name.replaceAll('_', ' ')} ${metric.attributes}`) &&
        period.compare(readingsOf(metric).series).during.sum > 0,
    );
  return isCounted ? factFrom('metrics') : null;
}

export const dyingProcess: Explainer = (inquiry) => {
  const { service, blames, findings, period } = inquiry;
  const hasRequests = service.served.failures.count + service.served.failures.baseline.length > 0;
  const unanswered = blames.find(
    ({ part, route, share }) => hasRequests && part === 'failed_requests' && route === 'call' && share >= 0.5,
  );
  const stopped = blames[0]?.route === 'stopped' ? blames[0] : undefined;
  // A service whose harm is slow answers is not down, whatever gaps its telemetry has.
  const silence = blames[0]?.part === 'added_time' ? undefined : findings.find(({ part }) => part === 'silence');
  const gone = (stopped ?? unanswered ?? silence)?.fact;
  const lines = newLines(inquiry);
  const exhausted = outOfMemory(inquiry, lines);
  const isRestarted =
    findings.some(({ fault }) => fault === 'crash') ||
    lines.some(({ first }) => first.isWarning && OF_A_RESTART.test(first.example));
  if (!(gone || exhausted || isRestarted)) return null;
  // A process that dies says so last, and an error that it survived before is not that.
  const error = ownErrors(inquiry).find(({ isFatal }) => isFatal);
  // An exception counts deaths only where the process is seen to be gone.
  const { count, signal } = restartsOf(inquiry, error?.thrown.type && gone ? error : undefined);
  const length = 1000 * Math.round(lengthOfPeriod(inquiry) / 1000);
  const restarted = `restarted ${counted(count, 'time')}`;
  const often =
    count < 2
      ? ''
      : `, and has ${restarted} in ${formatDuration(length)}, about every ${formatDuration(1000 * Math.ceil(length / count / 1000))}`;
  const facts = [
    ...(gone ? [gone] : []),
    ...(error ? [errorFact(inquiry, service.name, error)] : []),
    ...(often ? [supporting(inquiry, signal, 'restarts', count, `${service.name} ${restarted}`)] : []),
  ];
  if (exhausted) {
    const memory = findings.find(({ fault }) => fault === 'memory')?.fact;
    return {
      fault: 'memory',
      does: `${gone || often ? 'is killed for running' : 'runs'} out of memory (OOM)${often}`,
      next: `Raise the memory limit of ${service.name} for now, and take a heap profile to find what grows.`,
      facts: [exhausted, ...(memory ? [memory] : []), ...facts],
    };
  }
  if (often)
    return {
      fault: 'crash',
      does: `keeps crashing${error ? ` with ${errorPhrase(error)}` : ''}${often}`,
      next: error
        ? 'Fix or undo whatever makes it throw that. Restarting will not help.'
        : `Read the last log lines of ${service.name} before a restart, and its exit code.`,
      facts,
    };
  if (!gone) return null;
  if (stopped && !wasSilent(service, period))
    return {
      fault: 'other',
      does: 'is running, but no requests reach it',
      next: 'Check the load balancer, DNS and certificates in front of it.',
      facts,
    };
  return {
    fault: 'crash',
    does: `${unanswered && !stopped ? 'is down or cannot be reached: calls to it get no answer' : 'is down: it has gone silent'}${error ? `, after ${errorPhrase(error)}` : ''}`,
    next: `Check that ${service.name} is running and ready, and restart it if it is not.`,
    facts,
  };
};
