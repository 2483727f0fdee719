/** Tells a fault that is back from another fault of the same service, by what the diagnosis says of each. */
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Cause } from '../store/outages.js';

/** The share of their words that two diagnoses of one fault have in common. */
const ALIKE = 0.8;
/** A rollout is often recorded a little after its first instance serves. */
const AFTER_START_MS = 30_000;
const ROUTE = /`(?:GET|POST|PUT|PATCH|DELETE|HEAD) [^`]*`/g;

export function causeOf({ verdict: { fault, contenders }, diagnosis, deployments }: Snapshot, since: number): Cause {
  const change = deployments.findLast(
    ({ service, time }) => service === contenders[0] && time <= since + AFTER_START_MS,
  );
  const words = diagnosis?.what
    .replace(ROUTE, '')
    .toLowerCase()
    .match(/(?<![\p{L}\d])\p{L}{3,}(?![\p{L}\d])/gu);
  return { fault, words: [...new Set(words)].sort(), change: fault === 'deploy' ? change?.version : undefined };
}

export function isSameCause(a: Cause, b: Cause): boolean {
  const common = a.words.filter((word) => b.words.includes(word)).length;
  return a.fault === b.fault && a.change === b.change && common >= ALIKE * (a.words.length + b.words.length - common);
}
