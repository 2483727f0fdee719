/** Fits the classifier's weights. Nothing is left to chance, so the same threads give the same weights. */
import { memoized } from '../src/common/memoized.js';
import { firstPass, type Model, type Weights } from '../src/summary/classifier/classifier.js';
import { aloneFeatures, type Features, placedFeatures } from '../src/summary/classifier/context-features.js';
import { LABELS, type Label } from '../src/summary/classifier/labels.js';
import { type Wording, wordingOf } from '../src/summary/classifier/wording-features.js';
import type { LabelledMessage, LabelledPost, LabelledThread } from './corpus.js';

interface Example {
  features: Features;
  labels: Label[];
}

const EPOCHS = 12;
const FIRST_RATE = 0.04;
/** The share of each weight that an epoch takes away, which keeps rare words from being learnt by heart. */
const DECAY = 0.12;
/** A feature of fewer messages than this says more about those messages than about threads. */
const MIN_USES = 5;
const INNER_FOLDS = 5;
/** A prime, so that stepping by it visits every example once, in an order that mixes the threads. */
const STRIDE = 104_729;

/** Logistic regression for each label, by stochastic gradient descent. */
function regress(examples: Example[], firstRate: number): Weights {
  const uses = new Map<string, number>();
  for (const { features } of examples) for (const name of features.keys()) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = [...uses.keys()].filter((name) => (uses.get(name) as number) >= MIN_USES).sort();
  const width = LABELS.length;
  const offsets = new Map(names.map((name, at) => [name, at * width]));
  const rows = examples.map(({ features, labels }) => {
    const known = [...features].filter(([name]) => offsets.has(name));
    return {
      places: Int32Array.from(known, ([name]) => offsets.get(name) as number),
      values: Float64Array.from(known, ([, value]) => value),
      targets: LABELS.map((label) => Number(labels.includes(label))),
    };
  });
  const weights = new Float64Array(names.length * width);
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const left = 1 - epoch / EPOCHS;
    for (let at = 0; at < weights.length; at++) weights[at] *= 1 - DECAY * left;
    for (let step = 0; step < rows.length; step++) {
      const { places, values, targets } = rows[((step + epoch) * STRIDE) % rows.length];
      for (let label = 0; label < width; label++) {
        let sum = 0;
        for (let at = 0; at < places.length; at++) sum += weights[places[at] + label] * values[at];
        const change = firstRate * left * (targets[label] - 1 / (1 + Math.exp(-sum)));
        for (let at = 0; at < places.length; at++) weights[places[at] + label] += change * values[at];
      }
    }
  }
  return new Map([...offsets].map(([name, offset]) => [name, weights.subarray(offset, offset + width)]));
}

/** Splits the items into folds, and gives each fold to `use` with all the other items. */
export function byFold<Item, Result>(
  items: Item[],
  folds: number,
  use: (rest: Item[], fold: Item[]) => Result[],
): Result[] {
  return Array.from({ length: folds }, (_, fold) =>
    use(
      items.filter((_, at) => at % folds !== fold),
      items.filter((_, at) => at % folds === fold),
    ),
  ).flat();
}

/**
 * The thread as written, and as it would read had it been cut off, never been declared over, or begun amid other talk,
 * as in a channel. Nearly every thread opens with the trouble and ends well, and the classifier would learn that too.
 */
function variantsOf({ posts }: LabelledThread, at: number, chatter: LabelledMessage[]): LabelledPost[][] {
  const isAllClear = ({ labels }: LabelledPost): boolean => labels.includes('all_clear');
  const preamble = Array.from({ length: 1 + (at % 5) }, (_, line) => ({
    ...chatter[((at * 5 + line) * STRIDE) % chatter.length],
    time: (line - 6) * 300_000,
    author: String(line),
  }));
  const unfinished =
    at % 2 && posts.some(isAllClear)
      ? posts.slice(0, posts.findIndex(isAllClear))
      : posts.filter((post) => !isAllClear(post));
  return [posts, at % 3 ? unfinished : [...preamble, ...unfinished]];
}

function examplesOf(posts: LabelledMessage[], features: Features[]): Example[] {
  return posts.map(({ labels }, at) => ({ labels, features: features[at] }));
}

export function fit(threads: LabelledThread[], messages: LabelledMessage[]): Model {
  const wording = memoized(wordingOf);
  const wordings = (posts: LabelledMessage[]): Wording[] => posts.map(wording);
  const alone = (posts: LabelledMessage[]): Example[] => examplesOf(posts, wordings(posts).map(aloneFeatures));
  const chatter = messages.filter(({ labels }) => labels.length === 0);
  const read = threads.map((thread, at) => {
    const variants = variantsOf(thread, at, chatter);
    const placed = variants.flatMap((posts) => examplesOf(posts, placedFeatures(posts, wordings(posts))));
    return { variants, examples: [...alone(thread.posts), ...placed] };
  });
  const loose = alone(messages);
  const messageWeights = (some: typeof read): Weights =>
    regress([...loose, ...loose, ...loose, ...some.flatMap(({ examples }) => examples)], FIRST_RATE);
  // The second pass must learn how the first errs on threads that are new to it.
  const stories = byFold(read, INNER_FOLDS, (rest, fold) => {
    const weights = messageWeights(rest);
    return fold
      .flatMap(({ variants }) => variants)
      .flatMap((posts) => examplesOf(posts, firstPass(posts, weights, wordings(posts)).story));
  });
  return { message: messageWeights(read), story: regress(stories, FIRST_RATE / 4) };
}
