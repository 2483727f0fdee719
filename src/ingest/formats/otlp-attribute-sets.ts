/** A metric's points have the same attributes in every export, and those of other metrics and pods are often alike. */
import { type Json, objectsOf } from '../json.js';
import { attributesOf, plainValue } from './otlp-common.js';

const MAX_STEPS = 50_000;
/** Sets come round in turn, so a full memory is kept until it has failed this often. */
const MAX_MISSES = 20 * MAX_STEPS;
const LONGEST_TEXT = 200;

/** Keys and values in turn lead from the first step to their set. */
interface Step {
  next: Map<unknown, Step> | undefined;
  attributes: Json | undefined;
}

const byKey = (a: Json, b: Json): number => (String(a.key) < String(b.key) ? -1 : 1);

/** Senders need not keep their attributes in one order, but a series must keep one identity. */
function sortedAttributes(pairs: Json[]): Json {
  const isSorted = pairs.every((pair, at) => at === 0 || byKey(pairs[at - 1], pair) < 0);
  return attributesOf(isSorted ? pairs : pairs.toSorted(byKey));
}

export class AttributeSets {
  private first: Step = { next: undefined, attributes: undefined };
  private steps = 0;
  private misses = 0;

  /** Mostly the same object for the same pairs, so it must not be changed. */
  of(list: unknown): Readonly<Json> {
    const pairs = objectsOf(list);
    let step: Step | undefined = this.first;
    for (let at = 0; step && at < pairs.length; at++) {
      step = this.after(step, pairs[at].key);
      step &&= this.after(step, plainValue(pairs[at].value));
    }
    if (!step) return sortedAttributes(pairs);
    step.attributes ??= sortedAttributes(pairs);
    return step.attributes;
  }

  private after(step: Step, part: unknown): Step | undefined {
    const known = step.next?.get(part);
    if (known || typeof part === 'object' || (typeof part === 'string' && part.length > LONGEST_TEXT)) return known;
    if (this.steps === MAX_STEPS) {
      if (++this.misses === MAX_MISSES) Object.assign(this, new AttributeSets());
      return undefined;
    }
    const added = { next: undefined, attributes: undefined };
    step.next = (step.next ?? new Map()).set(part, added);
    this.steps++;
    return added;
  }
}
