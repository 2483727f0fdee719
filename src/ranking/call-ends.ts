/** A slow or failing call has two ends. The fault is at the end whose other calls suffer too, or that is sick itself. */

import { compareText } from '../common/compare-text.js';
import type { Instance, State } from '../engine/state.js';

/** One instance's calls to one service. */
export interface Calls {
  instance: Instance;
  callee: number;
  /** How badly they suffer, or 0. */
  strength: number;
  /** How many were made from a time on. */
  madeSince(time: number): number;
}

/** With nothing to tell the ends apart, the callee is the likelier. */
const CALLER_HANDICAP = 0.85;
/** An end that is short of a resource, or has gone silent, is this much likelier. */
const SICK_END = 2;
/** It takes this many ordinary calls for an edge to be a full witness that all is well. */
const CALLS_TO_WITNESS = 3;
/** Every call to a database that thousands use would otherwise be compared with every other. */
const MAX_WITNESSES = 200;

/** How far the other calls at one end suffered like these, from 0 to 1. With no others it is a half. */
function agreement(others: Calls[], { strength }: Calls, since: number): number {
  let suffered = 0.5;
  let witnesses = 1;
  for (const other of others) {
    const voice = other.strength > 0 ? 1 : Math.min(1, other.madeSince(since) / CALLS_TO_WITNESS);
    witnesses += voice;
    suffered += voice * Math.min(1, other.strength / (strength / 2));
  }
  return suffered / witnesses;
}

export class CallEnds {
  private readonly witnesses: Calls[][];

  constructor(
    private readonly state: State,
    all: readonly Calls[],
  ) {
    const nameOf = (service: number): string => state.services[service].name;
    const touching: Calls[][] = state.services.map(() => []);
    const inOrder = all.toSorted(
      (a, b) =>
        compareText(nameOf(a.instance.service), nameOf(b.instance.service)) ||
        compareText(a.instance.name ?? '', b.instance.name ?? '') ||
        compareText(nameOf(a.callee), nameOf(b.callee)),
    );
    for (const calls of inOrder) {
      touching[calls.instance.service].push(calls);
      touching[calls.callee].push(calls);
    }
    this.witnesses = touching.map((each) =>
      each.filter((_, index) => index % Math.ceil(each.length / MAX_WITNESSES) === 0),
    );
  }

  /** How likely each end is, in proportion. */
  likelihoods(
    calls: Calls,
    since: number,
    isSick: (service: number) => boolean,
    areFailing: boolean,
  ): { caller: number; callee: number } {
    const { instance, callee, strength } = calls;
    const caller = instance.service;
    const likelihood = (end: number, others: Calls[]): number =>
      agreement(others, calls, since) * (isSick(end) ? SICK_END : 1);
    // The caller's other instances clear the callee if they are well, but if they suffer too they fit either end.
    const sameEdge = (other: Calls): boolean => other.instance.service === caller && other.callee === callee;
    // A database can have one table locked and serve the rest, so its other callers do not clear it.
    // And a service that refuses calls can still make them.
    const hasNoSpans = this.state.services[callee].kind !== 'service';
    const atCallee = this.witnesses[callee].filter((other) =>
      sameEdge(other)
        ? other.strength < strength / 4 && !areFailing
        : other.strength >= strength / 4 || !(hasNoSpans || (areFailing && other.callee !== callee)),
    );
    const atCaller = this.witnesses[caller].filter(
      (other) => !sameEdge(other) && (other.instance === instance || other.callee === caller),
    );
    return { caller: CALLER_HANDICAP * likelihood(caller, atCaller), callee: likelihood(callee, atCallee) };
  }
}
