/** `npm run train`: fits the classifier to the threads here, writes its weights, and prints how it does on unseen ones. */
import { writeFileSync } from 'node:fs';
import { chooseRoles } from '../src/summary/classifier/choose.js';
import { type Model, scoreThread, type Weights, weightsFile } from '../src/summary/classifier/classifier.js';
import { LABELS } from '../src/summary/classifier/labels.js';
import { ROLES } from '../src/summary/model.js';
import { readMessages, readThreads } from './corpus.js';
import { byFold, fit } from './fit.js';
import { type Outcome, printTallies } from './tally.js';

const FOLDS = 5;
/** A feature with no weight this large changes no choice, and would only make the file longer. */
const LEAST_WEIGHT = 0.02;

function table(weights: Weights): string {
  const rows = [...weights]
    .map(([name, row]) => ({ name, row: Array.from(row) }))
    .filter(({ row }) => row.some((weight) => Math.abs(weight) >= LEAST_WEIGHT))
    .map(({ name, row }) => [name, ...row.map((weight) => Number(weight.toFixed(2)))]);
  return [['feature', ...LABELS], ...rows].map((cells) => `${cells.join('\t')}\n`).join('');
}

const [threads, messages] = [readThreads(), readMessages()];
for (const [pass, weights] of Object.entries(fit(threads, messages))) {
  writeFileSync(weightsFile(pass as keyof Model), table(weights));
}

const outcomes = byFold(threads, FOLDS, (rest, fold) => {
  const model = fit(rest, messages);
  return fold.map(({ posts }) => {
    const accepted = ROLES.map((role) => [role, [...posts.keys()].filter((at) => posts[at].labels.includes(role))]);
    return { shown: chooseRoles(scoreThread(posts, model)), accepted: Object.fromEntries(accepted) } as Outcome<number>;
  });
});
const posts = threads.flatMap((thread) => thread.posts).length;
console.log(
  `${threads.length} threads of ${posts} messages, and ${messages.length} single messages, in ${FOLDS} folds`,
);
printTallies(outcomes);
