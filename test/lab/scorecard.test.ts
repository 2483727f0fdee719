import { expect, it } from 'vitest';
import { describeScorecard, score } from '../../lab/scorecard.js';

const MINUTE = 60_000;
const faults = ['cart', 'redis', 'orders'].map((culprit, place) => {
  const onset = (10 + 4 * place) * MINUTE;
  return { fault: `fault ${place}`, culprits: [culprit], onset, end: onset + MINUTE };
});
const thread = (minute: number, ...culprits: string[]) => ({ opened: minute * MINUTE, culprits });
const scored = (...threads) => score([{ start: 0, end: 22 * MINUTE, faults, threads }]);

it('a thread for each fault, soon and right, meets the targets that so short a recording can show', () => {
  const text = describeScorecard(scored(thread(10.25, 'cart'), thread(14.1, 'redis'), thread(18.5, 'orders')));
  expect(text).toContain('False threads: 0 in 16 minutes of normal life (target 0 in two hours: too short to tell)');
  expect(text).toContain('3 of 3 (target 18 in 20: met)');
  expect(text).toContain('median 15 s, at most 30 s (target median 20 s, at most 60 s: met)');
  expect(text).toContain('wrong: 0 (target 1 in 20 faults: met)');
});

it('a thread that swallows later faults counts only for the one that opened it', () => {
  const { outcomes } = scored(thread(10.25, 'cart', 'redis', 'orders'));
  expect(outcomes.map(({ delayMs }) => delayMs)).toEqual([15_000, null, null]);
});

it('a thread before a fault, or over a minute after it, is false even if it names the culprit', () => {
  const card = scored(thread(9.9, 'cart'), thread(12.1, 'cart'));
  expect(card.falseThreads).toHaveLength(2);
  expect(describeScorecard(card)).toMatch(/two hours: missed[\s\S]*0 of 3.*missed[\s\S]*thread: none.*missed/);
});

it('a thread that corrects itself has found the fault, and its first suspect was wrong', () => {
  const card = scored(thread(10.25, 'web', 'cart'), thread(15.5, 'web'), thread(18.2));
  expect(card.outcomes.map(({ delayMs }) => delayMs)).toEqual([15_000, null, null]);
  expect(describeScorecard(card)).toContain('wrong: 2 (target 1 in 20 faults: missed)');
});

it('recordings of normal life add up to the two hours', () => {
  const hour = { start: 0, end: 60 * MINUTE, faults: [], threads: [] };
  expect(describeScorecard(score([hour, hour]))).toBe(
    'False threads: 0 in 120 minutes of normal life (target 0 in two hours: met)',
  );
});
