/** Faults between a service and what it calls: a database, cache or outside host, a pool, a loop of calls, the network. */

import { formatList, formatValue } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { spacedWords } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { meansOf, windowsBetween } from '../../engine/series/series.js';
import type { Blame } from '../accounting/account.js';
import { addedTime, together } from '../accounting/period.js';
import { SCORING } from '../parameters.js';
import { quoted } from '../wording.js';
import type { NewError } from './errors.js';
import { errorFact, errorPhrase, loggedErrors, spanErrors } from './errors.js';
import type { Explainer, Inquiry } from './inquiry.js';
import { supporting, valueAndUsual } from './inquiry.js';

const TIMES_OUT = /time[d ]?\s?out|deadline|aborted/i;
const REFUSES = /refused|ENOTFOUND|unreachable|reset|closed|max retries/i;
const RETRY_RATIO = 1.5;

/** Calls for each request that users made, against the usual, where callers try again. */
function retriesOf({ survey, period, service, blames }: Inquiry): number {
  const { state, graph } = survey;
  const above = graph.above(service.id).marks;
  const growthOf = (all: Series[]): number => {
    const sides = all.map((series) => period.compare(series));
    return together(sides.map(({ during }) => during)).count / together(sides.map(({ usual }) => usual)).count;
  };
  const links = state.instances.flatMap((instance) =>
    instance.service === blames[0].other ? (instance.links.get(service.id)?.failures ?? []) : [],
  );
  const entries = graph.services.filter(({ id }) => above[id] === 1 && graph.callers[id].length === 0);
  return growthOf(links) / growthOf(entries.map(({ served }) => served.failures));
}

function errorsOfCalls(inquiry: Inquiry): NewError[] {
  const { survey, service, blames } = inquiry;
  const callers = [...new Set(blames.flatMap(({ other }) => other ?? []))].map((id) => survey.state.services[id]);
  const calls = callers.flatMap(({ operations }) =>
    [...operations.values()].filter(({ peer, callees }) => peer === service.id || callees.has(service.id)),
  );
  const ofSpans = spanErrors(inquiry, calls).filter(
    ({ thrown }) => thrown.type !== null || !/^HTTP/.test(thrown.message),
  );
  // A client library often reports only that it gave up, and the caller's log says why.
  const logged = callers
    .flatMap((caller) => loggedErrors(inquiry, caller))
    .filter(({ thrown }) => REFUSES.test(thrown.message) || TIMES_OUT.test(`${thrown.type} ${thrown.message}`));
  const refusal = [...ofSpans, ...logged].find(({ thrown }) => /refused/i.test(thrown.message));
  return [...(refusal ? [refusal] : []), ...ofSpans, ...logged, ...spanErrors(inquiry, calls)];
}

/** A database, cache, broker or outside host, which is seen only through its callers. */
export const failingDependency: Explainer = (inquiry) => {
  const { service, blames, survey } = inquiry;
  const ofCalls = blames.filter(({ route }) => route === 'call');
  if (ofCalls.length === 0 || (service.kind === 'service' && service.observed)) return null;
  const [failed, slow] = (['failed_requests', 'added_time'] as const).map((part) =>
    ofCalls.find((blame) => blame.part === part),
  );
  const callers = formatList([...new Set(ofCalls.map(({ other }) => survey.state.services[other as number].name))]);
  const [error] = failed ? errorsOfCalls(inquiry) : [];
  const facts = error ? [errorFact(inquiry, callers, error)] : [];
  const reason = error ? `${error.thrown.type} ${error.thrown.message}` : '';
  const statement = service.kind === 'database' ? (slow ?? failed)?.operation?.statement : null;
  if (statement && !REFUSES.test(reason)) {
    const others = survey.state.operations.filter(
      (other) => other.peer === service.id && other.statement !== null && other.statement !== statement,
    );
    const changes = others
      .map(({ requests }) => inquiry.period.compare(requests.duration))
      .filter(({ during }) => during.count > 0)
      .map(addedTime);
    const isAlone = changes.length > 0 && changes.some(({ strength }) => strength < 0.5);
    const waits = slow
      ? `makes ${quoted(statement)} from ${callers} wait ${valueAndUsual(slow.fact)}`
      : `fails ${quoted(statement)} from ${callers}`;
    return {
      fault: slow ? 'latency' : 'errors',
      does: `${waits}${error ? `, ending in ${errorPhrase(error, false)}` : ''}${isAlone ? ', while other queries are fine' : changes.length > 0 ? ', and other queries are slow too' : ''}`,
      next:
        isAlone || changes.length === 0
          ? 'Look for a lock on its table, or a changed plan, and end the session that blocks it.'
          : 'Look at the load, disk and locks of that database server.',
      facts,
    };
  }
  const retries = failed ? retriesOf(inquiry) : 0;
  const retried =
    retries >= RETRY_RATIO
      ? `, and retries multiply those calls ${formatValue(Number(retries.toFixed(1)), '')} times`
      : '';
  if (retried)
    facts.push(
      supporting(
        inquiry,
        'spans',
        'retries',
        retries,
        `${service.name} got ${formatValue(Number(retries.toFixed(1)), '')} times the usual calls for each request`,
      ),
    );
  const isDown = REFUSES.test(reason);
  const how = !failed
    ? `answers ${callers} in ${valueAndUsual((slow as Blame).fact)}`
    : `${isDown ? 'is down, and fails' : TIMES_OUT.test(reason) ? 'times out on' : 'fails'} ${failed.fact.unit === 'share' ? `${formatValue(failed.fact.value, 'share')} of ` : ''}calls from ${callers}${error ? ` with ${errorPhrase(error, false)}` : ''}`;
  const next =
    service.kind === 'external'
      ? `Check the status of ${service.name} with its provider, and ${retried ? 'cut the retries and timeouts' : 'fail fast or fall back'} in ${callers} until it recovers.`
      : isDown
        ? `Restart ${service.name} or fail over to its replica, and check that ${callers} can reach it.`
        : `Look at the load and the log of ${service.name}.`;
  return {
    fault: failed ? 'errors' : 'latency',
    does: `${service.kind === 'cache' ? '(a cache) ' : ''}${how}${retried}`,
    next,
    facts,
  };
};

/** The most connections in use during the episode, and the most allowed, where metrics say. */
function poolUse({ service, period }: Inquiry): string | null {
  const metrics = [...service.instances.values()]
    .flatMap(metricsOf)
    .filter(({ name }) => /pool|connection/i.test(name));
  const peak = (isIt: RegExp): number =>
    Math.max(
      ...metrics
        .filter(({ name, attributes }) => isIt.test(spacedWords(`${name} ${attributes}`)))
        .map((metric) =>
          greatestOf(meansOf(windowsBetween(readingsOf(metric).series.windows, period.since, period.until), false)),
        ),
    );
  const [used, most] = [peak(/ (?:used|active|in use|busy) /), peak(/ (?:max|limit) /)];
  return used > 0
    ? `${formatValue(used, '')}${most > 0 ? ` of ${formatValue(most, '')}` : ''} connections in use`
    : null;
}

export const drainedPool: Explainer = (inquiry) => {
  const { service, blames, survey, period } = inquiry;
  const pool = blames.find(
    ({ route, other, share }) => route === 'pool' && other === undefined && share >= SCORING.secondCulprit,
  )?.operation;
  if (!pool) return null;
  const peer = pool.peer === -1 ? 'its database' : survey.state.services[pool.peer].name;
  const use = poolUse(inquiry);
  const others = survey.state.operations.filter(
    (other) =>
      other.peer === pool.peer &&
      other.service !== service.id &&
      other.role === 'work' &&
      period.compare(other.requests.duration).during.count > 0,
  );
  const names = formatList([...new Set(others.map((other) => survey.state.services[other.service].name))]);
  const facts = [
    ...(use ? [supporting(inquiry, 'metrics', 'pool', 1, `the pool of ${service.name} had ${use}`)] : []),
    ...(names
      ? [
          supporting(
            inquiry,
            'spans',
            'queries of others',
            1,
            `queries to ${peer} from ${names} were as quick as usual`,
          ),
        ]
      : []),
  ];
  return {
    fault: 'pool',
    does: `has run out of connections in its own pool for ${peer}${use ? `, with ${use}` : ''}${names ? `, while queries from ${names} are fine` : ''}`,
    next: `Restart ${service.name} to free the pool, then look for a path that takes a connection and never gives it back.`,
    facts,
  };
};

export const repeatedCalls: Explainer = ({ blames: [blame], survey }) => {
  if (blame?.route !== 'repeats') return null;
  const callee = survey.state.services[blame.other as number].name;
  const { value, usual } = blame.fact;
  const statement = blame.operation?.statement;
  return {
    fault: 'latency',
    does: `makes ${formatValue(value, '')} ${statement ? 'queries' : 'calls'} to ${callee} for each request, usually ${formatValue(usual ?? 0, '')}${statement ? `: an N+1 of ${quoted(statement)}` : ''}`,
    next: `Fetch those in one ${statement ? 'query' : 'call'}, not one for each item.`,
  };
};

export const slowNetwork: Explainer = ({ blames: [blame], service }) => {
  if (blame?.route !== 'network') return null;
  const isTime = blame.part === 'added_time';
  return {
    fault: isTime ? 'network' : 'errors',
    does: `${isTime ? 'is slow to reach or be reached, though its own work is not' : 'cannot reach what it calls'}: ${blame.fact.text}`,
    next: `Check the network, proxy and CPU limits of the node that runs ${service.name}, or move it to another node.`,
  };
};
