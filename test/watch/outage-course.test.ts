import { expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import type { Outage } from '../../src/store/outages.js';
import { historyBoundsAfter, nextTurn } from '../../src/watch/outage-course.js';
import { GUIDED } from '../support/bot.js';

const incident = await openIncident(GUIDED);
const broken = await snapshotAt(incident, incident.manifest.end);
const SIGHTS = {
  fine: { snapshot: await snapshotAt(incident, broken.start + 30_000), ongoing: false, shed: 0 },
  broken: { snapshot: broken, ongoing: true, shed: 0 },
  mended: { snapshot: broken, ongoing: false, shed: 0 },
  other: { snapshot: { ...broken, verdict: { ...broken.verdict, contenders: ['other'] } }, ongoing: true, shed: 0 },
};

/** Each step is a minute, what the engine sees, and perhaps an alert. */
function follow(steps: [number, keyof typeof SIGHTS, ('new' | 'firing')?][]) {
  let outage: Outage | undefined;
  const turns = steps.map(([minute, seen, alert]) => {
    const sight = SIGHTS[seen];
    const alerts = alert ? [{ text: 'Slow', firing: true, isNew: alert === 'new' }] : [];
    const now = broken.start + minute * 60_000;
    const next = nextTurn(outage, { workspace: 'T1', now, sight, confirmed: sight.ongoing, alerts, calmMs: 120_000 });
    outage = next?.[0] ?? outage;
    return next?.[1] ?? 'none';
  });
  return { turns: turns.join(' '), outage };
}

test('a service that flaps has one outage, and another service has its own', () => {
  const flapping = follow([
    [0, 'fine'],
    [1, 'broken'],
    [2, 'mended'],
    [3, 'broken'],
    [4, 'mended'],
    [6, 'mended'],
    [9, 'broken'],
  ]);
  expect(flapping.turns).toBe('none opened continued continued continued ended relapsed');
  expect(
    follow([
      [1, 'broken'],
      [2, 'mended'],
      [4, 'mended'],
      [5, 'other'],
    ]).turns,
  ).toBe('opened continued ended opened');
  expect(
    follow([
      [1, 'broken'],
      [2, 'mended'],
      [4, 'mended'],
      [30, 'broken'],
    ]).turns,
  ).toBe('opened continued ended opened');
});

test('the engine keeps its past during an outage, and forgets the outage afterwards', () => {
  expect(historyBoundsAfter(follow([[1, 'broken']]).outage)).toEqual({ hold: broken.start });
  expect(
    historyBoundsAfter(
      follow([
        [1, 'broken'],
        [2, 'mended'],
        [4, 'mended'],
      ]).outage,
    ),
  ).toEqual({ floor: broken.start + 120_000 });
});

test('an alert opens an outage that the engine does not see, and it is not called recovered', () => {
  const { turns, outage } = follow([
    [1, 'fine', 'new'],
    [2, 'fine', 'firing'],
    [10, 'fine', 'firing'],
    [17, 'fine', 'firing'],
    [18, 'fine', 'firing'],
  ]);
  expect([turns, outage?.ended?.how]).toEqual(['opened continued continued ended none', 'unexplained']);
});

test('an outage that never ends is let go, and is not called recovered', () => {
  expect(
    follow([
      [1, 'broken'],
      [121, 'broken'],
    ]).outage?.ended?.how,
  ).toBe('lasting');
});
