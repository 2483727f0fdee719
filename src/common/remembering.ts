import { interned } from './interned.js';

/**
 * The same function with a memory of its last `most` answers, for texts that logs repeat all day. It is given a copy
 * of the text, so its answer may hold parts of that. An answer of undefined is not remembered.
 */
export function remembering<Answer>(answerTo: (text: string) => Answer, most = 10_000): (text: string) => Answer {
  const known = new Map<string, Answer>();
  return (text) => {
    const remembered = known.get(text);
    if (remembered !== undefined) return remembered;
    const copy = interned(text);
    const answer = answerTo(copy);
    if (answer === undefined) return answer;
    if (known.size >= most) known.clear();
    known.set(copy, answer);
    return answer;
  };
}
