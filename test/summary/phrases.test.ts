import { expect, test } from 'vitest';
import { actsOf } from '../../src/summary/phrases.js';
import { isBlame, splitMessage } from '../../src/summary/sentences.js';

// Model-written and model-labelled.
const SENTENCES = {
  noticed: [
    'Seeing a spike in 500s on checkout',
    'anyone else getting timeouts from the API?',
    '[FIRING:1] HighErrorRate checkout',
    'checkout is down',
    'Got paged for p99 latency',
    'Login is not working',
    'Checkout is throwing exceptions',
  ],
  investigating: ['On it', 'looking into it', 'ack', "I'm taking a look"],
  impact: ["Customers can't pay", 'This is affecting about 20% of users', 'Impact: 300 orders lost'],
  suspected: ['I suspect the cart deploy', 'Could be the database', 'The errors line up with the 14:02 release'],
  cause: ['Root cause: connection pool exhausted', 'It was caused by the new cache', 'Found it, a missing index'],
  decided: [
    "Let's roll back",
    'Let’s roll it back now',
    'Decision: fail over to the replica',
    'We decided not to roll back',
    "I'm going to restart the pods",
    'Declaring a SEV2',
  ],
  'rolling-back': [
    'Rolling back cart to v1',
    'ok rolling it back',
    'Reverting now',
    'Rollback started',
    'Rollback in progress',
  ],
  'rolled-back': ['Rolled back to v41', 'Rollback complete.', 'rollback of cart is done', 'I reverted the config'],
  mitigation: ['Restarted the cart pods', 'Scaled up to 12 replicas', 'I disabled the flag', 'Failed over to eu-west'],
  recovering: ['Latency is coming down', 'Error rate is dropping'],
  resolved: [
    'Resolved.',
    'All clear',
    'latency has returned to normal',
    'incident closed',
    'Error rate is back to normal',
    'No more errors, marking this resolved',
    'cart has recovered',
    '[RESOLVED] HighErrorRate',
    "We're back up",
    'After the rollback everything is back to normal',
  ],
  ongoing: [
    'Still seeing errors',
    'Not resolved yet',
    "That didn't help",
    'Spoke too soon',
    'errors are back',
    "It isn't fixed",
  ],
};

test.each(Object.entries(SENTENCES))('%s', (act, sentences) => {
  expect(sentences.filter((sentence) => actsOf(sentence)[0] !== act)).toEqual([]);
});

test('questions, plans, denials and other times claim nothing', () => {
  const claims = ['decided', 'rolling-back', 'rolled-back', 'mitigation', 'resolved', 'cause'];
  const sentences = [
    'Should we roll back?',
    'should we roll back',
    'is it resolved',
    'Has anyone rolled back yet?',
    "We haven't rolled back",
    'Nothing was reverted',
    "I'll post here once it is resolved",
    'If that fails, we will roll back',
    "We'll roll back if it gets worse",
    'This should be fixed soon',
    'Hopefully it is resolved',
    'Maybe it was caused by the cache',
    'Last time we rolled back and it recovered',
    'Last week we rolled back v2',
    'The host name resolved to the old address',
    'Partially recovered',
    'Errors are back up',
    'Rolling back would lose the migration',
    'Rolling back is not an option',
    'The pod restarted by itself',
    'We are thinking about rolling back',
    'Root cause is still unknown',
    'Unresolved',
    'Back up the database first',
    'Rollback failed',
    'the alert resolved itself but errors continue',
    'I resolved the ticket about docs',
    'this is fixed in v3',
    'waiting for the all clear',
    "please don't restart anything",
  ];
  expect(sentences.filter((sentence) => actsOf(sentence).some((act) => claims.includes(act)))).toEqual([]);
  expect(['No errors here', 'lunch anyone?', 'scroll down', 'no customer impact'].flatMap(actsOf)).toEqual([]);
});

test('blame is recognised, and a fault in a system is not blame', () => {
  expect(["It's the owner's fault", 'who broke checkout', 'you forgot the migration'].map(isBlame)).toEqual([
    true,
    true,
    true,
  ]);
  expect(['segmentation fault in cart', 'the deploy broke checkout'].map(isBlame)).toEqual([false, false]);
});

test('action items come from headings, lists and promises, and never from pasted text', () => {
  const text = [
    'All clear. We should add an alert on pool size.',
    '*Action items:*',
    '• raise the limit',
    '2. write a runbook',
    'Thanks all',
    '- not an item',
    'TODO: canary cart',
    '> TODO: quoted',
    '```TODO: in code\nrolled back```',
  ].join('\n');
  expect(splitMessage(text)).toEqual({
    actionItems: ['We should add an alert on pool size.', 'raise the limit', 'write a runbook', 'canary cart'],
    sentences: ['All clear.', 'Thanks all', '- not an item'],
  });
});
