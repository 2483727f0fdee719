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
import { shareRises } from '../statistics/count-rises.js';
import { levelRises } from '../statistics/level-rises.js';
import type { Rise } from '../statistics/rises.js';
import { AS_STORED } from '../statistics/scale.js';
import { type Allowance, FOR_LOGARITHMS, risesIn } from '../statistics/settled.js';
import { callPhrase, failedSentence, possessive, quoted, tookSentence } from '../wording.js';
import type { Harm } from './harm.js';
import {
  endOf,
  gravityOfFailures,
  gravityOfWaiting,
  isGraveWait,
  lengthOf,
  slowRequestsNeeded,
  withoutHabits,
} from './harm.js';

const FOR_FAILURES: Allowance = { amount: HARM.leastFailedShare / 2, share: 0 };

/** Something that requests are made to, or a part of their time. */
interface Subject {
  service: number;
  signal: 'spans' | 'logs';
  served: boolean;
  operation?: string;
  /** Such as `GET /cart at web`. */
  phrase: string;
  /** How a sentence about its failures names the requests. */
  requests: string;
  measure: string;
  related: string[];
  instance?: Instance;
}

function harmOf(scene: Scene, subject: Subject, series: Series, rise: Rise, kind: 'errors' | 'latency'): Harm {
  const { service, signal, served, operation, phrase, requests, measure, related, instance } = subject;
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
    operation,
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

function failuresIn(series: Series): Rise[] {
  if (series.sum < HARM.leastFailures) return [];
  return risesIn(series, FOR_FAILURES, ({ windows, baseline }) => shareRises(windows, baseline)).filter(
    (rise) => rise.count * (rise.level - rise.usual) >= HARM.leastFailures && lengthOf(rise) >= HARM.failingForMs,
  );
}

function isFelt(rise: Rise): boolean {
  const leastMs = isGraveWait(rise.level, rise.usual) ? HARM.failingForMs : HARM.slowForMs;
  return rise.count >= slowRequestsNeeded(rise) && lengthOf(rise) >= leastMs;
}

function waitsIn(series: Series, ratio: number, siblings: Series | null = null): Rise[] {
  if (series.count < HARM.leastSlowRequests) return [];
  const find = ({ windows, baseline }: Series, reference = baseline): Rise[] =>
    withoutHabits(
      levelRises(windows, reference, { scale: AS_STORED, ratio, added: HARM.leastAddedMs, cadence: 0 }),
      ({ level, usual }) => (level >= HARM.unbearableRatio * usual ? HARM.bearablePeriodMs : 0),
    );
  return (siblings ? find(series, wholeHistory(siblings)) : risesIn(series, FOR_LOGARITHMS, find)).filter(isFelt);
}

/** Collects harm. Nearly every series has none, so what it measures is put into words only when it has. */
class Search {
  readonly harms: Harm[] = [];

  constructor(readonly scene: Scene) {}

  failing(series: Series, subject: () => Subject): void {
    for (const rise of failuresIn(series)) this.harms.push(harmOf(this.scene, subject(), series, rise, 'errors'));
  }

  waiting(series: Series, ratio: number, subject: () => Subject, siblings?: Series | null): void {
    for (const rise of waitsIn(series, ratio, siblings))
      this.harms.push(harmOf(this.scene, subject(), series, rise, 'latency'));
  }

  both({ failures, duration }: Requests, subject: () => Subject): void {
    this.failing(failures, subject);
    this.waiting(duration, HARM.latencyRatio, subject);
  }
}

function searchService(search: Search, { id: service, name, served, logged }: Service): void {
  const signal = served.failures.count > 0 ? 'spans' : 'logs';
  const subject = (): Subject => {
    const requests = `requests to ${name}`;
    return { service, signal, served: true, phrase: requests, requests, measure: 'requests', related: [] };
  };
  // The time of all requests together moves with their mix, so where routes are known, only theirs counts.
  if (signal === 'spans') search.failing(served.failures, subject);
  else search.both(logged, subject);
}

/** Lines of an access log tell of the same requests as the service's spans, and less exactly. */
function isMeasured({ state }: Scene, { requests, role, service }: Operation): boolean {
  return requests.failures.count > 0 && !(role === 'logged' && state.services[service].served.failures.count > 0);
}

function subjectOfOperation(scene: Scene, operation: Operation): Subject {
  const { services } = scene.state;
  const { name } = services[operation.service];
  const { role, peer } = operation;
  const isCall = role === 'logged' ? false : operation.runs.count === 0 && (peer !== -1 || operation.address !== null);
  const phrase = isCall ? callPhrase(scene.state, operation) : `${quoted(operation.name)} at ${name}`;
  const atPeer = isCall && peer !== -1 && role !== 'pool';
  return {
    service: atPeer ? peer : operation.service,
    signal: role === 'logged' ? 'logs' : 'spans',
    served: !isCall || atPeer,
    operation: !isCall ? operation.name : role === 'pool' ? undefined : (operation.statement ?? undefined),
    phrase,
    requests: isCall ? phrase : `${quoted(operation.name)} requests to ${name}`,
    measure: atPeer ? `calls from ${name}` : operation.name,
    related: atPeer ? [name] : [],
  };
}

/** Once it is known when to look, far less is beyond chance. This is what the given services' requests met then. */
export function harmDuring(scene: Scene, period: Period, isWanted: (service: number) => boolean): Harm[] {
  const { since, until } = period;
  return scene.state.operations.flatMap((operation) => {
    const subject = isWanted(operation.service) && isMeasured(scene, operation) && subjectOfOperation(scene, operation);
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
function searchInstance(search: Search, instance: Instance): void {
  const { scene } = search;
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
  if (instances.size > 1)
    search.failing(instance.failures, () => part(`requests to one instance of ${name}`, 'requests'));
  for (const { operation, selfTime } of instance.sites.values()) {
    const { name: step, kind } = operations[operation];
    // A call with no callee that we know of is judged as a whole, or is outside any request.
    if (kind === 'client' || kind === 'producer') continue;
    search.waiting(
      selfTime,
      HARM.partRatio,
      () => ({ operation: step, ...part(`${possessive(name)} own work in ${quoted(step)}`, `own work in ${step}`) }),
      pooledStandIns(scene, instance, ({ sites }) => sites.get(operation)?.selfTime),
    );
  }
  for (const [callee, { gap, unanswered }] of instance.links) {
    const other = services[callee];
    if (other.served.failures.count + other.served.failures.baseline.length === 0) continue;
    search.waiting(gap, HARM.partRatio, () =>
      part(`the network between ${name} and ${other.name}`, `the network to ${other.name}`, [other.name]),
    );
    search.failing(unanswered, () => ({
      ...part(`${possessive(name)} calls to ${other.name}`, `calls from ${name}`, [name]),
      service: callee,
      served: true,
      instance: undefined,
    }));
  }
}

export function requestHarm(scene: Scene): Harm[] {
  const { services, operations, instances } = scene.state;
  const search = new Search(scene);
  for (const service of services) searchService(search, service);
  for (const operation of operations)
    if (isMeasured(scene, operation)) search.both(operation.requests, () => subjectOfOperation(scene, operation));
  for (const instance of instances) searchInstance(search, instance);
  return search.harms;
}
