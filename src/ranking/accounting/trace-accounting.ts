/** Accounts for harm along traces, where each millisecond and each failure has one owner. */

import { formatValue } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import type { Instance, Link, Operation, Requests, Service } from '../../engine/state.js';
import type { Calls } from '../call-ends.js';
import { CallEnds } from '../call-ends.js';
import { examplesOf, instanceField } from '../finding.js';
import type { Scene } from '../scene.js';
import { callPhrase, failedSentence, OWN_FAILURES, possessive, quoted, tookSentence, usualShare } from '../wording.js';
import type { Contribution } from './contribution.js';
import { periodFact } from './contribution.js';
import { OF_THE_WAIT, withHiddenWaits } from './hidden-waits.js';
import { sitesOf, worstOperation } from './operations.js';
import type { Change, Comparison } from './period.js';
import { addedFailures, addedTime, NO_CHANGE, type Period } from './period.js';
import { repeatedCalls, repeatedSteps } from './repeats.js';

/** Calls this much slower, on a logarithmic scale, explain a caller's empty pool or its timeouts. */
const SLOW_ENOUGH = 1;
/** A step that takes this much longer explains nothing, even where nothing else does. */
const UNFELT_MS = 0.25;
const PEER_IS_DOWN = /refused|reset|unreachable|ENOTFOUND|too many|starting up|shutting down|terminated/i;

interface Changed extends Calls {
  link: Link;
  change: Change;
}

export class TraceAccounting {
  /** The links of all instances, by the two services that they join. */
  private readonly edges: Pick<Changed, 'instance' | 'callee' | 'link'>[][];
  private readonly slow: Changed[];
  private readonly unanswered: Changed[];

  constructor(
    private readonly scene: Scene,
    private readonly period: Period,
    private readonly isSick: (service: number) => boolean,
  ) {
    const { instances, services } = scene.state;
    const links = instances.flatMap((instance) =>
      [...instance.links].map(([callee, link]) => ({ instance, callee, link })),
    );
    this.edges = [...groupBy(links, ({ instance, callee }) => instance.service * services.length + callee).values()];
    this.slow = this.changesOf('gap', addedTime);
    this.unanswered = this.changesOf('unanswered', addedFailures);
  }

  contributions(): Contribution[] {
    const traced = this.scene.state.services.filter(({ operations }) => operations.size > 0);
    return [
      ...traced.flatMap((service) => [
        ...withHiddenWaits(this.scene, this.period, service, [...this.ownTime(service), ...this.ownFailures(service)]),
        ...repeatedCalls(this.scene, this.period, service),
        ...repeatedSteps(this.scene, this.period, service),
      ]),
      ...this.ofCalls(this.slow, 'added_time'),
      ...this.ofCalls(this.unanswered, 'failed_requests'),
      ...this.abandonedCalls(),
    ];
  }

  private changesOf(
    measure: 'gap' | 'unanswered' | 'failures',
    changeIn: (comparison: Comparison) => Change,
  ): Changed[] {
    return this.edges.flatMap((edge) =>
      this.period.compareAll(edge.map(({ link }) => link[measure])).map((comparison, index) => {
        const change = changeIn(comparison);
        const { instance, callee, link } = edge[index];
        return { instance, callee, link, change, strength: change.strength, madeSince: () => comparison.during.count };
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
    return [...sitesOf(this.scene, service)].flatMap(([operation, same]) =>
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
          measure: OWN_FAILURES,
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

  /** Calls that the callee answered well and as soon as ever, but that the caller failed, as it does with too short a deadline. */
  private abandonedCalls(): Contribution[] {
    const { period, scene } = this;
    const { services } = scene.state;
    return this.changesOf('failures', addedFailures).flatMap(
      ({ instance, callee, link, change }, index): Contribution[] => {
        const { name, served } = services[callee];
        if (change.added <= 0 || served.failures.count === 0 || this.slow[index].strength >= SLOW_ENOUGH / 2) return [];
        const explained = this.unanswered[index].change.added + addedFailures(period.compare(served.failures)).added;
        if (explained > change.added / 4 || addedTime(period.compare(served.duration)).strength >= SLOW_ENOUGH / 4)
          return [];
        const calls = `${possessive(services[instance.service].name)} calls to ${name}`;
        const fact = periodFact(period, change, {
          signal: 'spans',
          measure: `failed calls to ${name}`,
          unit: 'share',
          text: `${failedSentence(calls, change.value, change.usual)}, though ${name} answered as usual`,
          related: [name],
          ...instanceField(instance),
          ...examplesOf(link.failures, period.since, period.until),
        });
        return [
          { service: instance.service, instance, part: 'failed_requests', route: 'own', amount: change.added, fact },
        ];
      },
    );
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
      const operation = worstOperation(this.scene, [link], (requests) => changeIn(requests).added);
      const ofOperation = operation ? changeIn(operation.requests) : NO_CHANGE;
      const hasSpans =
        ofOperation.added <= 0 && callee.served.failures.count + callee.served.failures.baseline.length > 0;
      const change = ofOperation.added > 0 ? ofOperation : calls.change;
      const isInTransit = isTime && hasSpans;
      const phrase =
        operation && ofOperation.added > 0
          ? callPhrase(state, operation)
          : isInTransit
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
      const common = { part, amount, operation, spentOn: isInTransit ? ('transit' as const) : undefined };
      const likely = ends.likelihoods(calls, period.since, this.isSick, !isTime);
      if (likely.callee >= likely.caller) {
        return [
          {
            ...common,
            service: callee.id,
            route: isInTransit ? 'network' : 'call',
            other: caller.id,
            fact: { ...fact, related: [caller.name] },
          },
        ];
      }
      return [
        {
          ...common,
          service: caller.id,
          instance,
          route: 'network',
          other: callee.id,
          fact: { ...fact, related: [callee.name], ...instanceField(instance) },
        },
      ];
    });
  }
}
