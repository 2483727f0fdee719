/** The second question: where does the harm come from? What a part adds is its own harm, less what it inherits. */
import type { Instance, Operation } from '../../engine/state.js';
import type { Plot } from '../finding.js';
import type { Fact } from '../result.js';
import type { Change, Period } from './period.js';

/** The parts of the score that are a share of an episode's harm. */
export const HARM_PARTS = ['added_time', 'failed_requests', 'lost_work', 'new_errors'] as const;
export type HarmPart = (typeof HARM_PARTS)[number];

/** How the harm comes about, as far as the accounting can tell. */
export type Route = 'own' | 'network' | 'call' | 'pool' | 'repeats' | 'queue' | 'stopped' | 'host';

export interface Contribution {
  service: number;
  /** Where it is one instance's. */
  instance?: Instance;
  part: HarmPart;
  route: Route;
  /** Milliseconds, failures or the like. Only amounts from one kind of accounting can be compared. */
  amount: number;
  operation?: Operation;
  /** At the other end of the calls, where it is about calls. */
  other?: number;
  /** Where the time went, if the route does not say: into more runs of `operation`, or between a call and its answer's span. */
  spentOn?: 'repeated-step' | 'transit';
  fact: Omit<Fact, 'part'>;
  /** Where the fact is of one of the service's own metrics. */
  plot?: Plot;
}

/** A contribution as a share of its part of the harm, from 0 to 1. */
export type Share = Contribution & { share: number };

export function asShares(contributions: readonly Contribution[], weight = 1): Share[] {
  const totals = new Map<HarmPart, number>();
  for (const { part, amount } of contributions) totals.set(part, (totals.get(part) ?? 0) + amount);
  return contributions
    .filter(({ amount }) => amount > 0)
    .map((each) => ({ ...each, share: (weight * each.amount) / (totals.get(each.part) as number) }));
}

/** A fact about a whole period. */
export function periodFact(
  { since, until }: Period,
  { value, usual }: Pick<Change, 'value' | 'usual'>,
  fact: Pick<Fact, 'signal' | 'measure' | 'unit' | 'text'> & Partial<Fact>,
): Omit<Fact, 'part'> {
  return { time: since, until, value, usual, related: [], ...fact };
}
