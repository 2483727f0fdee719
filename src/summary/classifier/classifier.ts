/**
 * Scores every message of a thread for every label, by logistic regression in two passes: the first reads each message
 * in its place, and the second sets that against the rest of the story. `npm run train` writes the weights.
 */
import { readFileSync } from 'node:fs';
import { aloneFeatures, type Features, type Post, placedFeatures, storyFeatures } from './context-features.js';
import { LABELS, type Scores } from './labels.js';
import { type Wording, wordingOf } from './wording-features.js';

const LEAST_ALL_CLEAR_ALONE = 0.2;
const PLAIN_ALL_CLEAR = 0.85;

/** For each feature, a weight for each of `LABELS`. */
export type Weights = Map<string, ArrayLike<number>>;

export interface Model {
  message: Weights;
  story: Weights;
}

export function weightsFile(pass: keyof Model): URL {
  return new URL(`../../../assets/summary/${pass}-weights.tsv`, import.meta.url);
}

function readWeights(pass: keyof Model): Weights {
  const [, ...rows] = readFileSync(weightsFile(pass), 'utf8').trimEnd().split(/\r?\n/);
  return new Map(rows.map((row) => row.split('\t')).map(([name, ...weights]) => [name, weights.map(Number)]));
}

let shipped: Model | undefined;

function shippedModel(): Model {
  shipped ??= { message: readWeights('message'), story: readWeights('story') };
  return shipped;
}

function predict(weights: Weights, features: Features): Scores {
  const sums = LABELS.map(() => 0);
  for (const [name, value] of features) {
    const row = weights.get(name);
    if (row) for (let label = 0; label < sums.length; label++) sums[label] += row[label] * value;
  }
  return Object.fromEntries(LABELS.map((label, at) => [label, 1 / (1 + Math.exp(-sums[at]))])) as Scores;
}

/** What the second pass reads, given the weights of the first. */
export function firstPass(
  posts: Post[],
  weights: Weights,
  wordings: Wording[],
): { alone: Scores[]; story: Features[] } {
  const alone = wordings.map((wording) => predict(weights, aloneFeatures(wording)));
  const placed = placedFeatures(posts, wordings).map((features) => predict(weights, features));
  return { alone, story: storyFeatures(posts, alone, placed) };
}

export function scoreThread(posts: Post[], model: Model = shippedModel()): Scores[] {
  const wordings = posts.map(wordingOf);
  const { alone, story } = firstPass(posts, model.message, wordings);
  return story.map((features, at) => {
    const scores = predict(model.story, features);
    const [words, { isApp }] = [alone[at], posts[at]];
    // Most threads end well, so place alone would make an all-clear of any last cheerful remark.
    const saysSo = words.all_clear >= LEAST_ALL_CLEAR_ALONE && !wordings[at].traits.has('ends asking');
    // A person's plain "all clear" or "spoke too soon" counts wherever it stands. An alert may clear and fire again.
    const allClear =
      isApp || words.all_clear < PLAIN_ALL_CLEAR ? scores.all_clear : Math.max(scores.all_clear, words.all_clear);
    return { ...scores, setback: Math.max(scores.setback, words.setback), all_clear: saysSo ? allClear : 0 };
  });
}
