/** Accounts for harm along traces, where each millisecond and each failure has one owner. */

import { formatValue } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import type { Totals } from '../../engine/series/series.js';
import type { Instance, Link, Operation, Requests, Service, Site } from '../../engine/state.js';
import type { Calls } from '../call-ends.js';
import { CallEnds } from '../call-ends.js';
import { examplesOf, instanceField } from '../finding.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { callPhrase, failedSentence, possessive, quoted, tookSentence, usualShare } from '../wording.js';
import type { Contribution } from './contribution.js';
import { periodFact } from './contribution.js';
import type { Change, Comparison } from './period.js';
import { addedFailures, addedTime, meanOf, NO_CHANGE, type Period, together } from './period.js';

/** It takes this many times the usual calls for each request, and this many more, to be a loop of queries. */
const [REPEATS_RATIO, LEAST_REPEATS] = [2.5, 2];
/** Calls this much slower, on a logarithmic scale, explain a caller's empty pool or its timeouts. */
const SLOW_ENOUGH = 1;
/** A pool has few connections, so queries that drain it take at least this share of the wait for one. */
const OF_THE_WAIT = 0.02;
/** A step that takes this much longer explains nothing, even where nothing else does. */
const UNFELT_MS = 0.25;
const PEER_IS_DOWN = /refused|reset|unreachable|ENOTFOUND|too many|starting up|shutting down|terminated/i;

interface Changed extends Calls {
  link: Link;
  change: Change;
}

/** For the times that something is done in each request. */
function isLoop({ value, usual }: Pick<Change, 'value' | 'usual'>): boolean {
  return value >= Math.max(REPEATS_RATIO * usual, usual + LEAST_REPEATS);
}

export class TraceAccounting {
  private readonly slow: Changed[];
  private readonly unanswered: Changed[];

  constructor(
    private readonly scene: Scene,
    private readonly period: Period,
    private readonly isSick: (service: number) => boolean,
  ) {
    this.slow = this.changesOf('gap', addedTime);
    this.unanswered = this.changesOf('unanswered', addedFailures);
  }

  contributions(): Contribution[] {
    const { services } = this.scene.state;
    return [
      ...services.flatMap((service) => [
        ...this.ownTime(service),
        ...this.ownFailures(service),
        ...this.repeats(service),
        ...this.repeatedSteps(service),
      ]),
      ...this.ofCalls(this.slow, 'added_time'),
      ...this.ofCalls(this.unanswered, 'failed_requests'),
    ];
  }

  private changesOf(measure: 'gap' | 'unanswered', changeIn: (comparison: Comparison) => Change): Changed[] {
    const all = this.scene.state.instances.flatMap((instance) =>
      [...instance.links].map(([callee, link]) => ({ instance, callee, link })),
    );
    return [...groupBy(all, ({ instance, callee }) => `${instance.service} ${callee}`).values()].flatMap((edge) =>
      this.period.compareAll(edge.map(({ link }) => link[measure])).map((comparison, index) => {
        const change = changeIn(comparison);
        return { ...edge[index], change, strength: change.strength, madeSince: () => comparison.during.count };
      }),
    );
  }

  /** A pool runs dry when its database is slow or down. If the database answers as usual, the caller has leaked it. */
  private isDrainedByPeer(instance: Instance, pool: Operation): boolean {
    const suffers = (calls: Changed): boolean =>
      calls.instance === instance && calls.callee === pool.peer && calls.strength >= SLOW_ENOUGH;
    const refused = [...pool.errors.values()].some(
      ({ thrown, spans }) => PEER_IS_DOWN.test(thrown.message) && this.period.compare(spans).during.count > 0,
    );
    const waited = addedTime(this.period.compare(pool.requests.duration)).value;
    return (
      pool.peer !== -1 &&
      (refused ||
        this.slow.some((calls) => suffers(calls) && calls.change.value >= OF_THE_WAIT * waited) ||
        this.unanswered.some(suffers))
    );
  }

  private ownTime(service: Service): Contribution[] {
    const { state } = this.scene;
    return [...this.sitesOf(service)].flatMap(([operation, same]) =>
      this.period.compareAll(same.map(({ selfTime }) => selfTime)).flatMap((comparison, index): Contribution[] => {
        const change = addedTime(comparison);
        if (change.added <= 0 || change.value - change.usual < UNFELT_MS) return [];
        const instance = state.instances[same[index].instance];
        const isCall = operation.role === 'pool' || (operation.kind === 'client' && operation.address !== null);
        const phrase = isCall
          ? callPhrase(state, operation)
          : `${possessive(service.name)} own work in ${quoted(operation.name)}`;
        const text = tookSentence(phrase, change.value, change.usual, 'ms');
        const examples = examplesOf(same[index].selfTime, this.period.since, this.period.until);
        const fact = periodFact(this.period, change, {
          signal: 'spans',
          measure: `own time in ${operation.name}`,
          unit: 'ms',
          text,
          ...examples,
        });
        const common = { part: 'added_time', amount: change.added, operation } as const;
        if (operation.role === 'pool' && this.isDrainedByPeer(instance, operation))
          return [{ ...common, service: operation.peer, route: 'pool', other: service.id, fact }];
        return [
          {
            ...common,
            service: service.id,
            instance,
            route: operation.role === 'pool' ? 'pool' : 'own',
            fact: { ...fact, ...instanceField(instance) },
          },
        ];
      }),
    );
  }

  private ownFailures(service: Service): Contribution[] {
    const instances = [...service.instances.values()];
    const pool = [...service.operations.values()].find(
      ({ role, requests }) => role === 'pool' && addedFailures(this.period.compare(requests.failures)).added > 0,
    );
    return this.period
      .compareAll(instances.map(({ ownFailures }) => ownFailures))
      .flatMap((comparison, index): Contribution[] => {
        const change = addedFailures(comparison);
        if (change.added <= 0) return [];
        const instance = instances[index];
        const text = `${service.name} was the first to fail in ${formatValue(change.value, 'share')} of its requests, usually ${usualShare(change.usual)}`;
        const examples = examplesOf(instance.ownFailures, this.period.since, this.period.until);
        const fact = periodFact(this.period, change, {
          signal: 'spans',
          measure: 'failures that began here',
          unit: 'share',
          text,
          ...examples,
        });
        const common = { part: 'failed_requests', amount: change.added, operation: pool } as const;
        if (!pool || !this.isDrainedByPeer(instance, pool))
          return [
            {
              ...common,
              service: service.id,
              instance,
              route: pool ? 'pool' : 'own',
              fact: { ...fact, ...instanceField(instance) },
            },
          ];
        const waits = addedFailures(this.period.compare(pool.requests.failures));
        const failed = {
          ...fact,
          value: waits.value,
          usual: waits.usual,
          measure: 'failed waits for a connection',
          text: failedSentence(callPhrase(this.scene.state, pool), waits.value, waits.usual),
        };
        return [{ ...common, service: pool.peer, route: 'pool', other: service.id, fact: failed }];
      });
  }

  /** Each call is as quick as ever, but the caller makes many more of them. */
  private repeats(service: Service): Contribution[] {
    const { state } = this.scene;
    const served = this.period.compare(service.served.failures);
    const links = [...service.instances.values()]
      .flatMap((instance) => [...instance.links])
      .filter(([, { isAsync }]) => !isAsync);
    return [...groupBy(links, ([callee]) => state.services[callee])].flatMap(([callee, same]): Contribution[] => {
      const totalsOf = (measure: 'failures' | 'gap', side: keyof Comparison): Totals =>
        together(same.map(([, link]) => this.period.compare(link[measure])[side]));
      const calls = totalsOf('failures', 'during');
      const change = {
        value: calls.count / served.during.count,
        usual: totalsOf('failures', 'usual').count / served.usual.count,
      };
      // Calls that fail are retried, which is the callee's doing.
      if (!isLoop(change) || served.during.count < HARM.leastSlowRequests || meanOf(calls) > 0.2) return [];
      const each =
        Math.exp(meanOf(totalsOf('gap', 'during'))) +
        (Math.exp(meanOf(this.period.compare(callee.served.duration).during)) || 0);
      const text = `${service.name} called ${callee.name} ${formatValue(change.value, '')} times for each request, usually ${formatValue(change.usual, '')}`;
      const fact = periodFact(this.period, change, {
        signal: 'spans',
        measure: `calls to ${callee.name} for each request`,
        unit: '',
        text,
        related: [callee.name],
      });
      const operation = this.worstOperation(
        same.map(([, link]) => link),
        (requests) => this.period.compare(requests.failures).during.count,
      );
      return [
        {
          service: service.id,
          part: 'added_time',
          route: 'repeats',
          amount: (change.value - change.usual) * served.during.count * each || 0,
          other: callee.id,
          operation,
          fact,
        },
      ];
    });
  }

  /** The same for a step of the service's own. */
  private repeatedSteps(service: Service): Contribution[] {
    const served = this.period.compare(service.served.failures);
    if (served.during.count < HARM.leastSlowRequests) return [];
    return [...this.sitesOf(service)].flatMap(([operation, same]): Contribution[] => {
      if (operation.kind === 'client' || operation.role !== 'work') return [];
      const comparisons = same.map(({ selfTime }) => this.period.compare(selfTime));
      const [during, usual] = (['during', 'usual'] as const).map((side) =>
        together(comparisons.map((each) => each[side])),
      );
      const change = { value: during.count / served.during.count, usual: usual.count / served.usual.count };
      if (!isLoop(change) || usual.count === 0) return [];
      const [value, before] = [change.value, change.usual].map((times) => formatValue(times, ''));
      const fact = periodFact(this.period, change, {
        signal: 'spans',
        measure: `runs of ${operation.name} for each request`,
        unit: '',
        text: `${service.name} ran ${quoted(operation.name)} ${value} times for each request, usually ${before}`,
      });
      const amount = (change.value - change.usual) * served.during.count * Math.exp(meanOf(usual));
      return [{ service: service.id, part: 'added_time', route: 'own', amount, operation, fact }];
    });
  }

  private sitesOf({ instances }: Service): Map<Operation, Site[]> {
    const sites = [...instances.values()].flatMap((instance) => [...instance.sites.values()]);
    return groupBy(sites, ({ operation }) => this.scene.state.operations[operation]);
  }

  private worstOperation(links: Link[], badness: (requests: Requests) => number): Operation | undefined {
    const operations = links.flatMap((link) =>
      [...link.operations.keys()].map((id) => this.scene.state.operations[id]),
    );
    return operations
      .map((operation) => ({ operation, bad: badness(operation.requests) }))
      .sort((a, b) => b.bad - a.bad)[0]?.operation;
  }

  private ofCalls(all: Changed[], part: 'added_time' | 'failed_requests'): Contribution[] {
    if (!all.some(({ strength }) => strength > 0)) return [];
    const { state } = this.scene;
    const { period } = this;
    const ends = new CallEnds(state, all);
    const isTime = part === 'added_time';
    const changeIn = ({ duration, failures }: Requests): Change =>
      isTime ? addedTime(period.compare(duration)) : addedFailures(period.compare(failures));
    return all.flatMap((calls): Contribution[] => {
      const { instance, link } = calls;
      if (calls.change.added <= 0) return [];
      const [caller, callee] = [state.services[instance.service], state.services[calls.callee]];
      const operation = this.worstOperation([link], (requests) => changeIn(requests).added);
      const ofOperation = operation ? changeIn(operation.requests) : NO_CHANGE;
      const hasSpans =
        ofOperation.added <= 0 && callee.served.failures.count + callee.served.failures.baseline.length > 0;
      const change = ofOperation.added > 0 ? ofOperation : calls.change;
      const phrase =
        operation && ofOperation.added > 0
          ? callPhrase(state, operation)
          : isTime && hasSpans
            ? `the network between ${caller.name} and ${callee.name}`
            : `${possessive(caller.name)} calls to ${callee.name}`;
      const text = isTime
        ? tookSentence(phrase, change.value, change.usual, 'ms')
        : failedSentence(phrase, change.value, change.usual);
      const examples = examplesOf(isTime ? link.gap : link.unanswered, period.since, period.until);
      const fact = periodFact(period, change, {
        signal: 'spans',
        measure: `${isTime ? 'time of' : 'failed'} calls from ${caller.name} to ${callee.name}`,
        unit: isTime ? 'ms' : 'share',
        text,
        ...examples,
      });
      // A callee that is slow has not answered yet. Its time says whose fault that is.
      const isLate = !isTime && addedTime(period.compare(callee.served.duration)).strength >= SLOW_ENOUGH;
      const amount = Math.max(calls.change.added, ofOperation.added / caller.instances.size) * (isLate ? 0.1 : 1);
      const route = isTime && hasSpans ? 'network' : 'call';
      const likely = ends.likelihoods(calls, period.since, this.isSick, !isTime);
      if (likely.callee >= likely.caller) {
        return [
          {
            service: callee.id,
            part,
            route,
            amount,
            operation,
            other: caller.id,
            fact: { ...fact, related: [caller.name] },
          },
        ];
      }
      return [
        {
          service: caller.id,
          instance,
          part,
          route: 'network',
          amount,
          operation,
          other: callee.id,
          fact: { ...fact, related: [callee.name], ...instanceField(instance) },
        },
      ];
    });
  }
}
