/** Harm to single requests, as spans and access logs show it. */

import type { Series } from '../../engine/series/series.js';
import { cadenceOf } from '../../engine/series/series.js';
import type { Instance, Operation, Requests, Service } from '../../engine/state.js';
import type { Change } from '../accounting/period.js';
import { addedFailures, addedTime, type Period } from '../accounting/period.js';
import { examplesOf, instanceField } from '../finding.js';
import { pooledStandIns, wholeHistory } from '../instances.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { analysed } from '../statistics/analysed.js';
import type { Rise } from '../statistics/rises.js';
import { levelRises, OF_LOGARITHMS, shareRises } from '../statistics/rises.js';
import { callPhrase, failedSentence, possessive, quoted, tookSentence } from '../wording.js';
import type { Harm } from './harm.js';
import { endOf, gravityOfFailures, gravityOfWaiting, isGraveWait, lengthOf, withoutHabits } from './harm.js';

/** Something that requests are made to, or a part of their time. */
interface Subject {
  service: number;
  signal: 'spans' | 'logs';
  served: boolean;
  /** Such as `GET /cart at web`. */
  phrase: string;
  /** How a sentence about its failures names the requests. */
  requests: string;
  measure: string;
  related: string[];
  instance?: Instance;
}

function harmOf(scene: Scene, subject: Subject, series: Series, rise: Rise, kind: 'errors' | 'latency'): Harm {
  const { service, signal, served, phrase, requests, measure, related, instance } = subject;
  const { since, level: value, usual } = rise;
  const cadence = cadenceOf(series.windows, series.count);
  const until = endOf(rise, cadence, scene);
  const isErrors = kind === 'errors';
  const unit = isErrors ? 'share' : 'ms';
  const text = isErrors ? failedSentence(requests, value, usual) : tookSentence(phrase, value, usual, unit);
  const details = { ...(instance && instanceField(instance)), ...examplesOf(series, since, until) };
  return {
    service,
    kind,
    since,
    until,
    vagueness: cadence,
    gravity: isErrors ? gravityOfFailures(value - usual) : gravityOfWaiting(value / usual, value - usual),
    served,
    fromStart: rise.fromStart && series.baseline.length > 0,
    fact: {
      signal,
      measure: `${isErrors ? 'failed' : 'time of'} ${measure}`,
      time: since,
      until,
      value,
      usual,
      unit,
      text,
      related,
      ...details,
    },
    plot: { windows: series.windows, logarithmic: !isErrors, spread: isErrors ? Math.max(0.01, usual / 3) : usual / 6 },
  };
}

function failing(scene: Scene, subject: Subject, series: Series): Harm[] {
  if (series.sum < HARM.leastFailures) return [];
  return analysed(series, 'rises', () => shareRises(series.windows, series.baseline))
    .filter(
      (rise) => rise.count * (rise.level - rise.usual) >= HARM.leastFailures && lengthOf(rise) >= HARM.failingForMs,
    )
    .map((rise) => harmOf(scene, subject, series, rise, 'errors'));
}

function waiting(
  scene: Scene,
  subject: Subject,
  series: Series,
  ratio: number,
  siblings: Series | null = null,
): Harm[] {
  if (series.count < HARM.leastSlowRequests) return [];
  const find = (reference: number[]): Rise[] =>
    withoutHabits(
      levelRises(series.windows, reference, { scale: OF_LOGARITHMS, ratio, added: HARM.leastAddedMs, cadence: 0 }),
      ({ level, usual }) => (level >= HARM.unbearableRatio * usual ? HARM.bearablePeriodMs : 0),
    );
  const rises = siblings ? find(wholeHistory(siblings)) : analysed(series, 'rises', () => find(series.baseline));
  const matters = (rise: Rise): boolean => {
    const isGrave = isGraveWait(rise.level, rise.usual);
    const isMany =
      rise.count >= Math.max(HARM.leastSlowRequests, HARM.slowRequests / Math.log(rise.level / rise.usual) ** 2);
    return isMany && lengthOf(rise) >= (isGrave ? HARM.failingForMs : HARM.slowForMs);
  };
  return rises.filter(matters).map((rise) => harmOf(scene, subject, series, rise, 'latency'));
}

function toRequests(scene: Scene, subject: Subject, { failures, duration }: Requests): Harm[] {
  return [...failing(scene, subject, failures), ...waiting(scene, subject, duration, HARM.latencyRatio)];
}

function toService(scene: Scene, { id: service, name, served, logged }: Service): Harm[] {
  const requests = `requests to ${name}`;
  const subject = { service, served: true, phrase: requests, requests, measure: 'requests', related: [] };
  // The time of all requests together moves with their mix, so where routes are known, only theirs counts.
  return served.failures.count > 0
    ? failing(scene, { ...subject, signal: 'spans' }, served.failures)
    : toRequests(scene, { ...subject, signal: 'logs' }, logged);
}

function subjectOfOperation(scene: Scene, operation: Operation): Subject | null {
  const { services } = scene.state;
  const { name, served } = services[operation.service];
  const { role, peer, requests } = operation;
  if (requests.failures.count === 0 || (role === 'logged' && served.failures.count > 0)) return null;
  const isCall = role === 'logged' ? false : operation.runs.count === 0 && (peer !== -1 || operation.address !== null);
  const phrase = isCall ? callPhrase(scene.state, operation) : `${quoted(operation.name)} at ${name}`;
  const atPeer = isCall && peer !== -1 && role !== 'pool';
  return {
    service: atPeer ? peer : operation.service,
    signal: role === 'logged' ? 'logs' : 'spans',
    served: !isCall || atPeer,
    phrase,
    requests: isCall ? phrase : `${quoted(operation.name)} requests to ${name}`,
    measure: atPeer ? `calls from ${name}` : operation.name,
    related: atPeer ? [name] : [],
  };
}

function toOperation(scene: Scene, operation: Operation): Harm[] {
  const subject = subjectOfOperation(scene, operation);
  return subject ? toRequests(scene, subject, operation.requests) : [];
}

/** Once it is known when to look, far less is beyond chance. This is what the given services' requests met then. */
export function harmDuring(scene: Scene, period: Period, isWanted: (service: number) => boolean): Harm[] {
  const { since, until } = period;
  return scene.state.operations.flatMap((operation) => {
    const subject = isWanted(operation.service) && subjectOfOperation(scene, operation);
    if (!subject || subject.service !== operation.service || !subject.served) return [];
    const { duration, failures } = operation.requests;
    const [slow, failed] = [addedTime(period.compare(duration)), addedFailures(period.compare(failures))];
    const riseOf = ({ value, usual }: Change): Rise => ({
      since,
      last: until ?? scene.now,
      until,
      level: value,
      usual,
      count: 0,
      fromStart: false,
    });
    const isSlow =
      slow.strength >= Math.log(HARM.latencyRatio) / 3 &&
      slow.value >= Math.max(HARM.latencyRatio * slow.usual, slow.usual + HARM.leastAddedMs);
    return [
      ...(isSlow ? [harmOf(scene, subject, duration, riseOf(slow), 'latency')] : []),
      ...(failed.added >= HARM.leastFailures / 2 && failed.value - failed.usual >= HARM.leastFailedShare
        ? [harmOf(scene, subject, failures, riseOf(failed), 'errors')]
        : []),
    ];
  });
}

/** One bad replica among many hardly moves the whole, and neither does a service's own time under a slow callee. */
function toInstance(scene: Scene, instance: Instance): Harm[] {
  const { services, operations } = scene.state;
  const { id: service, name, instances } = services[instance.service];
  const part = (phrase: string, measure: string, related: string[] = []): Subject => ({
    service,
    signal: 'spans',
    served: false,
    phrase,
    requests: phrase,
    measure,
    related,
    instance,
  });
  const harms =
    instances.size > 1
      ? failing(scene, part(`requests to one instance of ${name}`, 'requests'), instance.failures)
      : [];
  for (const { operation, selfTime } of instance.sites.values()) {
    const siblings = pooledStandIns(scene, instance, ({ sites }) => sites.get(operation)?.selfTime);
    const { name: step, kind } = operations[operation];
    // A call with no callee that we know of is judged as a whole, or is outside any request.
    if (kind === 'client' || kind === 'producer') continue;
    harms.push(
      ...waiting(
        scene,
        part(`${possessive(name)} own work in ${quoted(step)}`, `own work in ${step}`),
        selfTime,
        HARM.partRatio,
        siblings,
      ),
    );
  }
  for (const [callee, { gap, unanswered }] of instance.links) {
    const other = services[callee];
    if (other.served.failures.count + other.served.failures.baseline.length === 0) continue;
    const network = part(`the network between ${name} and ${other.name}`, `the network to ${other.name}`, [other.name]);
    harms.push(...waiting(scene, network, gap, HARM.partRatio));
    const calls = part(`${possessive(name)} calls to ${other.name}`, `calls from ${name}`, [name]);
    harms.push(...failing(scene, { ...calls, service: callee, served: true, instance: undefined }, unanswered));
  }
  return harms;
}

export function requestHarm(scene: Scene): Harm[] {
  const { services, operations, instances } = scene.state;
  return [
    ...services.flatMap((service) => toService(scene, service)),
    ...operations.flatMap((operation) => toOperation(scene, operation)),
    ...instances.flatMap((instance) => toInstance(scene, instance)),
  ];
}
