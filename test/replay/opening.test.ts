import { expect, test } from 'vitest';
import { presentEvidence } from '../../src/replay/evidence.js';
import { nothingAnnounced } from '../../src/replay/narration.js';
import { openingOf } from '../../src/replay/opening.js';
import { fact, ONSET, snapshotOf } from '../support/snapshots.js';

/** With no call graph every service is one that users call, so the impact is at the culprit. */
const snapshot = snapshotOf(['search', 'cartservice', 'order-api', 'db', 'payments'], {
  calls: [],
  impact: {
    service: 'search',
    fact: fact('search', { measure: 'latency_ms', text: 'search latency_ms 1.51 s, usually 50 ms' }),
    since: ONSET,
    recoveredAt: null,
  },
});

test.each([
  undefined,
  'search is slow',
  'SearchHighLatency',
  'Cart p99',
  '[FIRING] orders: 5xx',
  'DB down',
  'payment_errors',
])('the opening names no service when the alert is %s', (alert) =>
  expect(openingOf(snapshot, alert).pager).toBe('Something is slow.'),
);

test('an alert that names no service is kept', () => {
  expect(openingOf(snapshot, 'Customers report slow pages.').pager).toBe('Customers report slow pages.');
});

test('neither the menu nor the evidence follows the ranking', () => {
  const manifest = { format: 1, title: 'search broke', start: snapshot.start, end: snapshot.cursor };
  const shown = (each: typeof snapshot) => [
    openingOf(each, undefined),
    presentEvidence(nothingAnnounced(), each, manifest),
  ];
  const reversed = {
    ...snapshot,
    ranking: snapshot.ranking.toReversed(),
    heatmap: { ...snapshot.heatmap, rows: snapshot.heatmap.rows.toReversed() },
  };
  expect(JSON.stringify(shown(snapshot))).toContain('usually');
  expect(JSON.stringify(shown(snapshot))).not.toContain('search broke');
  expect(shown(reversed)).toEqual(shown(snapshot));
});
