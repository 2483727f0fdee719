/** Summarises the threads that are kept out of training, as `report --thread` would. */
import { ROLES } from '../src/summary/model.js';
import { summarize } from '../src/summary/summarize.js';
import { readThreads } from './corpus.js';
import type { Outcome } from './tally.js';

export function heldOutOutcomes(): Outcome<string>[] {
  return readThreads('held-out').map(({ posts }) => {
    const messages = posts.map((post, at) => ({ ...post, ts: String(at), url: null }));
    const accepted = ROLES.map((role) => [
      role,
      messages.filter(({ labels }) => labels.includes(role)).map(({ ts }) => ts),
    ]);
    const { thread: shown } = summarize({ thread: { messages, complete: true, isReplay: false } });
    return { shown, accepted: Object.fromEntries(accepted) } as Outcome<string>;
  });
}
