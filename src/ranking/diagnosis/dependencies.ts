/** Faults between a service and what it calls: a database, cache or outside host, a pool, the network. */

import { counted, formatList, formatValue } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { spacedWords } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { meansOf, windowsBetween } from '../../engine/series/series.js';
import type { Blame } from '../accounting/account.js';
import { addedTime, meanOf, together } from '../accounting/period.js';
import { SCORING } from '../parameters.js';
import { quoted, times } from '../wording.js';
import type { NewError } from './errors.js';
import { errorFact, errorPhrase, loggedErrors, spanErrors } from './errors.js';
import type { Explainer, Inquiry, Mechanism } from './inquiry.js';
import { aboutIt, supporting, valueAndUsual } from './inquiry.js';

const TIMES_OUT = /time[d ]?\s?out|deadline|aborted/i;
const REFUSES = /refused|ENOTFOUND|unreachable|reset|closed|max retries/i;
const RETRY_RATIO = 1.5;
/** Beside the largest share of the harm, one that is this small explains nothing. */
const SLIGHT = 0.1;
const LEAST_QUERIES = 3;

function reasonIn({ thrown }: NewError): string {
  return `${thrown.type} ${thrown.message}`;
}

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
    .filter((error) => REFUSES.test(error.thrown.message) || TIMES_OUT.test(reasonIn(error)));
  const all = [...ofSpans, ...logged];
  const telling = [/refused/i, TIMES_OUT].flatMap((words) => all.filter((error) => words.test(reasonIn(error))));
  return [...telling, ...all, ...spanErrors(inquiry, calls)];
}

/** Whether the database's other statements are as quick as ever. Null where too few ran to tell. */
function areOthersFine({ survey, period, service }: Inquiry, statement: string, addedMs: number): boolean | null {
  const added = survey.state.operations
    .filter((other) => other.peer === service.id && other.statement !== null && other.statement !== statement)
    .map(({ requests }) => period.compare(requests.duration))
    .filter(({ during, usual }) => during.count >= LEAST_QUERIES && usual.count > 0)
    .map(({ during, usual }) => Math.exp(meanOf(during)) - Math.exp(meanOf(usual)));
  return added.length === 0 ? null : added.some((ms) => ms < addedMs / 10);
}

function waitingStatement(inquiry: Inquiry, statement: string, slow: Blame, error: NewError | undefined): Mechanism {
  const { service, survey } = inquiry;
  const caller = survey.state.services[slow.other as number].name;
  const areFine = areOthersFine(inquiry, statement, slow.fact.value - (slow.fact.usual ?? 0));
  const others = areFine ? 'other queries are fine' : 'other queries are slow too';
  const waits = `keeps ${quoted(statement)} from ${caller} waiting for ${valueAndUsual(slow.fact)}`;
  return {
    fault: 'latency',
    does: `${areFine === null ? `is slow, and ${waits}` : `${waits}, ${areFine ? 'while' : 'and'} ${others}`}`,
    next: areFine
      ? 'Look for a session that holds a lock on its table, and end it. If there is none, check the plan of the query.'
      : `Look ${areFine === null ? 'for a lock on its table, and ' : ''}at the load, disk and network of ${service.name}.`,
    facts: [
      slow.fact,
      ...(error ? [errorFact(inquiry, caller, error)] : []),
      ...(areFine === null ? [] : [supporting(inquiry, 'spans', 'other queries', 1, `at ${service.name}, ${others}`)]),
    ],
  };
}

/** A database, cache, broker or outside host, which is seen only through its callers. */
export const failingDependency: Explainer = (inquiry) => {
  const { service, blames, survey } = inquiry;
  const ofCalls = blames.filter(({ route, share }) => route === 'call' && share >= SLIGHT * blames[0].share);
  if (ofCalls.length === 0 || (service.kind === 'service' && service.observed)) return null;
  const slow = ofCalls.find(({ part }) => part === 'added_time');
  // Where callers further up gave up waiting, the failures rest on the same fact as the wait.
  const failed = ofCalls.find(({ part, fact }) => part === 'failed_requests' && fact !== slow?.fact);
  const { fact, other, operation } = (failed ?? slow) as Blame;
  const caller = survey.state.services[other as number].name;
  const callers = [...new Set(ofCalls.map((blame) => survey.state.services[blame.other as number].name))];
  const [error] = failed ? errorsOfCalls(inquiry) : [];
  const reason = error ? reasonIn(error) : '';
  const isDown = REFUSES.test(reason);
  const isDatabase = service.kind === 'database' && !isDown;
  if (isDatabase && slow?.operation?.statement) return waitingStatement(inquiry, slow.operation.statement, slow, error);

  const facts = [fact, ...(error ? [errorFact(inquiry, formatList(callers), error)] : [])];
  const retries = failed ? retriesOf(inquiry) : 0;
  const isRetried = retries >= RETRY_RATIO && Number.isFinite(retries);
  if (isRetried) {
    const text = `${service.name} got ${times(retries)} the usual calls for each request`;
    facts.push(supporting(inquiry, 'spans', 'retries', retries, text));
  }
  const share = fact.unit === 'share' ? `${formatValue(fact.value, 'share')} of ` : '';
  const calls = isDatabase && operation?.statement ? `${quoted(operation.statement)} queries` : 'calls';
  const fails = isDown ? 'is down or out of reach, and fails' : TIMES_OUT.test(reason) ? 'times out on' : 'fails';
  const how = failed
    ? `${fails} ${share}${calls} from ${caller}${error ? ` with ${errorPhrase(error, false)}` : ''}`
    : `is slow${callers.length > 1 ? ` for ${counted(callers.length, 'caller')}` : ''}: calls from ${caller} take ${valueAndUsual(fact)}`;
  const next =
    service.kind === 'external'
      ? `Check the status of ${service.name} with its provider, and ${isRetried ? 'cut the retries and timeouts' : 'fail fast or fall back'} in ${formatList(callers)} until it recovers.`
      : isDown
        ? `Restart ${service.name} or fail over to its replica, and check that ${formatList(callers)} can reach it.`
        : `Look at the load and the log of ${service.name}.`;
  return {
    fault: failed ? 'errors' : 'latency',
    does: `${service.kind === 'cache' ? '(a cache) ' : ''}${how}${isRetried ? `, and retries multiply those calls ${times(retries)}` : ''}`,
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
  const blame = blames.find(
    ({ route, other, share }) => route === 'pool' && other === undefined && share >= SCORING.secondCulprit,
  );
  const pool = blame?.operation;
  if (!blame || !pool) return null;
  const peer = pool.peer === -1 ? 'its database' : survey.state.services[pool.peer].name;
  const use = poolUse(inquiry);
  const others = survey.state.operations.filter(
    (other) =>
      other.peer === pool.peer &&
      other.service !== service.id &&
      other.role === 'work' &&
      period.compare(other.requests.duration).during.count > 0,
  );
  const areFine = others.every(({ requests }) => addedTime(period.compare(requests.duration)).strength < 1);
  const names = areFine && formatList([...new Set(others.map((other) => survey.state.services[other.service].name))]);
  const facts = [
    blame.fact,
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

export const slowNetwork: Explainer = (inquiry) => {
  const { blames, service, survey } = inquiry;
  const [blame] = blames;
  if (blame?.route !== 'network') return null;
  const isTime = blame.part === 'added_time';
  const shown =
    blame.other !== undefined && blame.spentOn === 'transit'
      ? `calls between it and ${survey.state.services[blame.other].name} spend longer in transit, ${valueAndUsual(blame.fact)}`
      : aboutIt(inquiry, blame.fact);
  return {
    fault: isTime ? 'network' : 'errors',
    does: `${isTime ? 'is probably behind a slow network' : 'cannot reach what it calls'}: ${shown}`,
    next: `Check the network, proxy and CPU limits of the node that runs ${service.name}, or move it to another node.`,
    facts: [blame.fact],
  };
};
