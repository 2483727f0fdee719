import { expect, test } from 'vitest';
import { weighedByTelemetry } from '../../src/summary/classifier/telemetry-context.js';
import { splitActionItems, withoutBlame } from '../../src/summary/sentences.js';
import { summarize } from '../../src/summary/summarize.js';
import { heldOutOutcomes } from '../../training/held-out.js';
import { tally } from '../../training/tally.js';
import { ONSET, snapshotOf } from '../support/snapshots.js';

/** The messages shown in each role. These threads are model-written. */
function rolesIn(...said: string[]) {
  const messages = said.map((text, at) => ({
    ts: text,
    time: at * 180_000,
    author: `U${at % 3}`,
    isApp: text.startsWith('['),
    text,
    url: null,
  }));
  return summarize({ thread: { messages, complete: true, isReplay: false } }).thread!;
}

const OPENING = ['basket page is throwing 500s', 'looking', 'could be the database?', 'no, db is fine'];

test('everyday wording is understood, and quoted whole', () => {
  const cause = 'found it. the new price cache never evicts';
  expect(
    rolesIn(
      ...OPENING,
      'about 800 customers cant check out',
      cause,
      'turning the cache off',
      'customers are reporting that checkout works now',
      'no errors for 15 min, closing this',
      'ill put a size limit on it tomorrow',
    ),
  ).toEqual({
    first_report: [OPENING[0]],
    impact: ['about 800 customers cant check out'],
    cause: [cause],
    mitigation: ['turning the cache off'],
    all_clear: ['no errors for 15 min, closing this'],
    action_items: ['ill put a size limit on it tomorrow'],
  });
});

test.each(['Latency is back to normal', 'All clear', 'incident closed'])(
  '"%s" counts however much talk follows',
  (text) => {
    const talk = Array.from({ length: 40 }, (_, at) => `Checking dashboard ${at}`);
    expect(rolesIn(...OPENING, 'Rolled back to v1', text, ...talk).all_clear).toEqual([text]);
  },
);

test('a cause that disclaims blame is kept', () => {
  const cause = 'not blaming anyone but the root cause is the pool size change';
  expect(rolesIn(...OPENING, cause, 'reverting it').cause).toEqual([cause]);
});

test.each([
  [['ci was flaky, that is fixed']],
  [['staging is healthy again btw']],
  [['are we all clear now?']],
  [['should be resolved once the queue drains']],
  [['looks a bit better', 'ok', 'thanks']],
  [['all clear', 'spoke too soon, the 500s are back']],
  [['[RESOLVED] basket 5xx', 'nice', '[FIRING] basket 5xx 20%', 'hm']],
  [['the runbook says\n> declare all clear when it is back to normal']],
])('there is no all-clear in %j', (ending) => {
  expect(rolesIn(...OPENING, 'restarted the pods', ...ending).all_clear).toEqual([]);
});

test('naming the engine’s suspect makes a message likelier to be the cause', () => {
  const scores = { first_report: 0, impact: 0, cause: 0.25, mitigation: 0, all_clear: 0, action_items: 0, setback: 0 };
  const causeScore = (text: string) =>
    weighedByTelemetry(scores, { text, time: ONSET, author: 'U1', isApp: false }, snapshotOf()).cause;
  expect(['Cart.', 'cartography', 'search'].map(causeScore)).toEqual([0.5, 0.25, 0.25]);
});

test('only the words that blame a person are left out', () => {
  const blaming = [
    "It's the owner's fault",
    'who broke checkout',
    'you forgot the migration',
    'that was careless of them',
  ];
  expect(blaming.map(withoutBlame)).toEqual(Array(4).fill('[…]'));
  expect(withoutBlame('my fault, the script dropped the table')).toBe('[…], the script dropped the table');
  const blameless = [
    'segmentation fault in cart',
    'the deploy broke checkout',
    'not blaming anyone but it is the pool size',
    'git blame points at the retry change',
    'a stupid typo in the config',
    'the cache is to blame',
  ];
  expect(blameless.map(withoutBlame)).toEqual(blameless);
});

test('headed action items come from lines and lists, and never from pasted text', () => {
  const text = [
    'All clear. TODO add an alert',
    '*Action items:*',
    '• raise the limit',
    '2. write a runbook',
    'Thanks all',
    '- not an item',
    'Follow-ups: none',
    '> TODO: quoted',
    '```',
    'TODO: in code```',
    'TODO: canary cart',
  ].join('\n');
  expect(splitActionItems(text).actionItems).toEqual([
    'add an alert',
    'raise the limit',
    'write a runbook',
    'canary cart',
  ]);
});

test('on threads that it never learnt from, it finds 70%, is right in 85%, and gives no false all-clear', () => {
  const outcomes = heldOutOutcomes();
  const [all, allClears] = [tally(outcomes), tally(outcomes, ['all_clear'])];
  expect(all.found / all.toFind).toBeGreaterThan(0.7);
  expect(all.right / all.shown).toBeGreaterThan(0.85);
  expect(allClears.right).toBe(allClears.shown);
});
