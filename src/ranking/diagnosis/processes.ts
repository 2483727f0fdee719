/** Faults of a service's own processes: dying, throwing, running short of a resource, or falling behind. */

import { counted, formatClock, formatDuration, formatList, formatValue } from '../../common/format.js';
import { sumOf } from '../../common/sum-of.js';
import { metricsOf } from '../../engine/fleet.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, meansOf, totalsBetween, windowsBetween } from '../../engine/series/series.js';
import type { TableName } from '../../engine/tables.js';
import { isResourceFault, overlap, TROUBLE } from '../finding.js';
import { wasSilent } from '../harm/stoppage-harm.js';
import { surgesAt } from '../notes.js';
import { HARM, SCORING } from '../parameters.js';
import type { NewError } from './errors.js';
import { errorFact, errorPhrase, ownErrors } from './errors.js';
import type { Explainer, Inquiry } from './inquiry.js';
import { lengthOfPeriod, supporting, valueAndUsual } from './inquiry.js';

const OUT_OF_MEMORY = /\bOOM|out ?of ?memory|exit(?:ed with)? code 137/i;
const OF_A_RESTART = /back-?off|restart|killing|killed/i;
/** A resource explains the harm if it strayed this far. */
const TELLING = 1.5;
/** An error explains failures only if it came with this share of them. */
const OF_THE_FAILURES = 0.25;

export const sharedHost: Explainer = ({ blames: [blame], service }) =>
  blame?.route !== 'host'
    ? null
    : {
        fault: 'host',
        does: `is the host that ${formatList(blame.fact.related)} share, and each of them ${blame.part === 'added_time' ? 'has slowed' : 'is failing'} there`,
        next: `Drain ${service.name} so that they move elsewhere, then look at its CPU, disk and network.`,
      };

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

export const dyingProcess: Explainer = (inquiry) => {
  const { service, blames, findings, survey, period } = inquiry;
  const isUnanswered = blames.some(
    ({ part, route, share }) => part === 'failed_requests' && route === 'call' && share >= 0.5,
  );
  const isSilent = findings.some(({ part }) => part === 'silence') || blames[0]?.route === 'stopped';
  const isAround = ({ windows }: Series): boolean =>
    totalsBetween(windows, period.since - HARM.restartMs, period.until ?? Infinity).count > 0;
  const lines = survey.logGroups[service.id].filter(
    (group) => isAround(group.lines) && group.lines.baseline.length === 0,
  );
  const killed = lines.find(({ first }) => OUT_OF_MEMORY.test(first.example))?.first.example;
  const isKilled =
    killed !== undefined ||
    [...service.instances.values()]
      .flatMap(metricsOf)
      .some(
        (metric) =>
          OUT_OF_MEMORY.test(`${metric.name.replaceAll('_', ' ')} ${metric.attributes}`) &&
          period.compare(readingsOf(metric).series).during.sum > 0,
      );
  const isRestarted =
    findings.some(({ fault }) => fault === 'crash') ||
    lines.some(({ first }) => first.isWarning && OF_A_RESTART.test(first.example));
  const hasRequests = service.served.failures.count + service.served.failures.baseline.length > 0;
  if (!(isSilent || isKilled || isRestarted || (isUnanswered && hasRequests))) return null;
  // A process that dies says so last, and an error that it survived before is not that.
  const error = ownErrors(inquiry).find(({ isFatal }) => isFatal);
  // An exception counts deaths only where the process is seen to be gone.
  const restarts = restartsOf(inquiry, error?.thrown.type && (isSilent || isUnanswered) ? error : undefined);
  const length = lengthOfPeriod(inquiry);
  const often =
    restarts.count < 2
      ? ''
      : `, and has restarted ${counted(restarts.count, 'time')} in ${formatDuration(length)}, about every ${formatDuration(1000 * Math.round(length / restarts.count / 1000))}`;
  const facts = [
    ...(error ? [errorFact(inquiry, service.name, error)] : []),
    ...(often
      ? [
          supporting(
            inquiry,
            restarts.signal,
            'restarts',
            restarts.count,
            `${service.name} restarted ${counted(restarts.count, 'time')}`,
          ),
        ]
      : []),
  ];
  if (isKilled) {
    const memory = findings.find(({ fault }) => fault === 'memory');
    const fact = {
      ...supporting(inquiry, killed ? 'logs' : 'metrics', 'out of memory', 1, `${service.name} ran out of memory`),
      ...(killed ? { logLine: killed } : {}),
    };
    return {
      fault: 'memory',
      does: `${isSilent || isUnanswered || often ? 'is killed for running' : 'runs'} out of memory (OOM)${memory ? ` at ${valueAndUsual(memory.fact)}` : ''}${often}`,
      next: `Raise the memory limit of ${service.name} for now, and take a heap profile to find what grows.`,
      facts: [fact, ...facts],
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
  const isEntry = blames[0]?.route === 'stopped';
  if (isEntry && !wasSilent(service, period))
    return {
      fault: 'other',
      does: 'is running, but no requests reach it',
      next: 'Check the load balancer, DNS and certificates in front of it.',
    };
  return {
    fault: 'crash',
    does: `${isEntry ? 'is down: it has gone silent' : 'is down or cannot be reached: calls to it get no answer'}${error ? `, after ${errorPhrase(error)}` : ''}`,
    next: `Check that ${service.name} is running and ready, and restart it if it is not.`,
    facts,
  };
};

export const fallenBehind: Explainer = ({ blames, harms, service }) => {
  const backlog = harms.find(({ kind, service: at }) => kind === 'backlog' && at === service.id);
  if (!backlog || blames[0]?.part === 'failed_requests') return null;
  const hasStopped = harms.some(({ kind, fact }) => kind === 'backlog' && fact.value === 0);
  return {
    fault: 'backlog',
    does: hasStopped
      ? 'has stopped working through its queue, while producers go on adding to the backlog'
      : 'takes messages from its queue more slowly than they are added, so the backlog grows',
    next: hasStopped
      ? `Restart ${service.name}, and look for a message or a call that it is stuck on.`
      : `Add consumers to ${service.name}, and look for what has slowed each message.`,
  };
};

export const thrownError: Explainer = (inquiry) => {
  const { service, blames, findings } = inquiry;
  const [error] = ownErrors(inquiry);
  const isFailing =
    blames.some(({ part, share }) => part !== 'added_time' && share >= SCORING.secondCulprit) ||
    findings[0]?.fault === 'errors' ||
    findings[0]?.fact.logLine !== undefined;
  const failures = sumOf(
    blames.filter(({ part, fact }) => part === 'failed_requests' && fact.signal === 'spans'),
    'amount',
  );
  if (!error || !isFailing || error.count < OF_THE_FAILURES * failures) return null;
  return {
    fault: 'errors',
    does: `${error.thrown.type ? 'throws' : 'logs the new error'} ${errorPhrase(error)}`,
    next: `Read that ${error.thrown.frame ? 'code' : 'error in its log'}, and look for a change in the data or settings that reach ${service.name}.`,
    facts: [errorFact(inquiry, service.name, error)],
  };
};

export const overwhelmed: Explainer = (inquiry) => {
  const { survey, service, period } = inquiry;
  const surge = surgesAt(survey, service).find(
    (rise) => overlap(rise, period) && rise.since <= period.since + HARM.failingForMs,
  );
  // Retries raise the traffic at a failing service too, so users must be sending more.
  const atEntry = survey.graph.services.some(
    (entry) =>
      survey.graph.callers[entry.id].length === 0 && surgesAt(survey, entry).some((rise) => overlap(rise, period)),
  );
  if (!surge || !atEntry) return null;
  const times = formatValue(Number((surge.level / surge.usual).toFixed(1)), '');
  return {
    fault: 'surge',
    does: `cannot keep up with a surge: its traffic rose to ${times} times the usual at ${formatClock(surge.since)}`,
    next: `Add instances of ${service.name}, or limit the traffic at its source.`,
    facts: [
      supporting(
        inquiry,
        'spans',
        'traffic',
        surge.level / surge.usual,
        `traffic to ${service.name} rose to ${times} times the usual`,
      ),
    ],
  };
};

const SHORTAGES = {
  cpu: ['is short of CPU', 'Give it more CPU or instances, and profile it to see what is using that.'],
  memory: ['uses far more memory than it did', 'Restart it to buy time, and take a heap profile to find what grows.'],
  disk: ['is working its disk hard', 'Find what is reading or writing so much on its node.'],
} as const;

export const shortOfResource: Explainer = ({ findings, blames }) => {
  // A busy CPU makes a service slow, not wrong: beside errors it is more likely the cost of failing.
  const isFailing = blames[0]?.part === 'failed_requests' || blames[0]?.part === 'new_errors';
  const finding = findings.find(
    (each) =>
      isResourceFault(each) &&
      each.strength >= (each === findings[0] ? TROUBLE : TELLING) &&
      !(isFailing && each.fault === 'cpu'),
  );
  if (!finding) return null;
  const [does, next] = SHORTAGES[finding.fault as keyof typeof SHORTAGES];
  return { fault: finding.fault, does: `${does}: ${finding.fact.measure} is ${valueAndUsual(finding.fact)}`, next };
};
