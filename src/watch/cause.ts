/** Tells a fault that is back from another fault of the same service, by what the diagnosis says of each. */
import { shareInCommon, wordsOf } from '../ranking/diagnosis/likeness.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Cause } from '../store/outages.js';

/** The share of their words that two diagnoses of one fault have in common. */
const ALIKE = 0.8;
/** A rollout is often recorded a little after its first instance serves. */
const AFTER_START_MS = 30_000;

export function causeOf({ verdict: { fault, contenders }, diagnosis, deployments }: Snapshot, since: number): Cause {
  const change = deployments.findLast(
    ({ service, time }) => service === contenders[0] && time <= since + AFTER_START_MS,
  );
  return { fault, words: wordsOf(diagnosis?.what), change: fault === 'deploy' ? change?.version : undefined };
}

export function isSameCause(a: Cause, b: Cause): boolean {
  return a.fault === b.fault && a.change === b.change && shareInCommon(a.words, b.words) >= ALIKE;
}
