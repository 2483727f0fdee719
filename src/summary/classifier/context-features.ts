/**
 * Where a message stands in its thread, as named features. "That is fixed" is an all-clear after a rollback and small
 * talk before one, and a cause is known by the fix that follows it and takes up its words.
 */
import { LABELS, type Label, type Scores } from './labels.js';
import type { Wording } from './wording-features.js';

export type Features = Map<string, number>;

export interface Post {
  /** The thread that it is in, where posts are of a whole channel. */
  threadTs?: string;
  time: number;
  author: string;
  isApp: boolean;
  text: string;
}

/** A word in more of a thread's messages than this is its subject, and ties no two of them together. */
const MAX_SHARED_BY = 5;

function band(value: number, ...limits: number[]): number {
  return limits.filter((limit) => value >= limit).length;
}

/** For each topic word, the messages that have it. */
function usesOf(topics: Set<string>[]): Map<string, number[]> {
  const uses = new Map<string, number[]>();
  for (const [at, own] of topics.entries()) {
    for (const topic of own) (uses.get(topic) ?? uses.set(topic, []).get(topic))?.push(at);
  }
  return uses;
}

/** For each post, the one before it in its own thread or, failing that, in the channel. */
function neighbours(posts: Post[]): number[] {
  const latest = new Map<string | undefined, number>();
  return posts.map(({ threadTs }, at) => {
    const before = latest.get(threadTs) ?? at - 1;
    latest.set(threadTs, at);
    return before;
  });
}

/** A message by its words alone. Set beside the next view, it shows where a score rests on nothing but place. */
export function aloneFeatures({ features }: Wording): Features {
  return new Map([...features, ['alone', 2]]);
}

/** Each message's wording, its place, its author, and the traits of the messages beside it. */
export function placedFeatures(posts: Post[], wordings: Wording[]): Features[] {
  const lastRetraction = wordings.findLastIndex(({ traits }) => traits.has('retraction'));
  const answers = neighbours(posts);
  const answeredBy = neighbours(posts.toReversed())
    .map((at) => posts.length - 1 - at)
    .reverse();
  const uses = usesOf(wordings.map(({ topics }) => topics));
  return posts.map(({ time, author }, at) => {
    const { traits, topics } = wordings[at];
    const features = new Map(wordings[at].features);
    const previous = posts[answers[at]];
    const shared = [...topics].map((topic) => uses.get(topic) ?? []).filter(({ length }) => length <= MAX_SHARED_BY);
    const share = at / Math.max(1, posts.length - 1);
    const facts = [
      'placed',
      at < lastRetraction && 'retraction follows',
      `from start ${band(at, 1, 2, 3, 5)}`,
      `from end ${band(posts.length - 1 - at, 1, 2, 4, 6, 9)}`,
      `part ${band(share, 0.2, 0.4, 0.6, 0.8)}`,
      `pause ${previous ? band((time - previous.time) / 60_000, 2, 5, 10) : 'none'}`,
      author === posts[0].author && 'opened the thread',
      author === previous?.author && 'goes on',
    ];
    for (const fact of facts) if (fact) features.set(fact, 0.8);
    features.set('lateness', 2 * share - 1);
    features.set('taken up', Math.log1p(shared.filter((users) => users[0] === at && users.length > 1).length));
    features.set('takes up', Math.log1p(shared.filter((users) => users[0] < at).length));
    features.set('new words', Math.log1p(shared.filter((users) => users[0] === at).length));
    for (const trait of traits) {
      features.set(`${share > 0.66 ? 'late' : share > 0.25 ? 'midway' : 'early'} ${trait}`, 0.4);
    }
    for (const trait of wordings[answers[at]]?.traits ?? []) features.set(`answers ${trait}`, 0.1);
    for (const trait of wordings[answeredBy[at]]?.traits ?? []) features.set(`answered ${trait}`, 0.1);
    return features;
  });
}

function logOdds(probability: number): number {
  return Math.log((probability + 1e-4) / (1 - probability + 1e-4));
}

/** For each message, the highest of the values before it. */
function bestBefore(values: number[]): number[] {
  let best = 0;
  return values.map((value) => {
    const before = best;
    best = Math.max(best, value);
    return before;
  });
}

/** For the second pass: what the first made of each message, of its neighbours, and of all before and after it. */
export function storyFeatures(posts: Post[], alone: Scores[], scores: Scores[]): Features[] {
  const features = posts.map(
    ({ isApp }): Features =>
      new Map([
        ['bias', 3],
        ['app', Number(isApp)],
      ]),
  );
  const describe = (label: Label): void => {
    const own = scores.map((each) => each[label]);
    const [before, after] = [bestBefore(own), bestBefore(own.toReversed()).reverse()];
    for (const [at, each] of features.entries()) {
      each.set(`odds ${label}`, logOdds(own[at]) / 2);
      each.set(`alone ${label}`, logOdds(alone[at][label]) / 2);
      each.set(`is ${label}`, own[at]);
      each.set(`previous ${label}`, own[at - 1] ?? 0);
      each.set(`next ${label}`, own[at + 1] ?? 0);
      each.set(`earlier ${label}`, before[at]);
      each.set(`later ${label}`, after[at]);
      each.set(`best ${label}`, Number(own[at] >= Math.max(before[at], after[at])));
    }
  };
  LABELS.forEach(describe);
  return features;
}
