/** `npm run train:measure`: scores the held-out threads, or else the Slack exports given, each with its `NAME.labels.json`. */
import { readFile } from 'node:fs/promises';
import { readThreadFile } from '../src/cli/thread-file.js';
import { summarize } from '../src/summary/summarize.js';
import { heldOutOutcomes } from './held-out.js';
import { type Outcome, printTallies } from './tally.js';

const outcomes: Outcome<string>[] = [];
for (const path of process.argv.slice(2).filter((each) => !each.endsWith('.labels.json'))) {
  const { thread: shown } = summarize({ thread: await readThreadFile(path) });
  const accepted = JSON.parse(await readFile(path.replace(/\.json$/, '.labels.json'), 'utf8'));
  if (shown) outcomes.push({ shown, accepted });
}
printTallies(process.argv.length > 2 ? outcomes : heldOutOutcomes());
