import { describe, expect, it } from 'vitest';
import { FAULT_CASES } from '../../generator/cases/all.js';
import { simulateCase } from '../../generator/cases/case.js';
import { HARMLESS } from '../../generator/cases/harmless.js';
import { unmentionedIn } from '../../src/evaluation/trial.js';
import { snapshotOf } from '../support/engine.js';
import '../support/slow.js';

function play(kind: any, seed: number) {
  const { start, end, rows, baseline, labels } = simulateCase(kind, { seed });
  return { name: kind.name, labels: labels!, snapshot: snapshotOf(rows, (end - start) / 1000, { start, baseline }) };
}

const named = (name: string, seed = 1) =>
  play(
    [...FAULT_CASES, ...HARMLESS].find((kind) => kind.name === name),
    seed,
  );

// The cases have real noise, so a few are missed whatever the seed. docs/accuracy.md has the rates over many seeds.
it('names the culprit of nine simulated faults in ten, with the words that matter', () => {
  const played = FAULT_CASES.map((kind, index) => play(kind, 11 + index));
  const missed = played.filter(
    ({ labels, snapshot }) =>
      snapshot.verdict.kind !== 'culprit' ||
      !labels.culprits.includes(snapshot.ranking[0].service) ||
      unmentionedIn(snapshot, labels.mentions).length > 0,
  );
  expect(missed.map(({ name }) => name).slice(played.length / 10)).toEqual([]);
}, 600_000);

it('blames nobody for a harmless change', () => {
  const alarms = HARMLESS.map((kind, index) => play(kind, 11 + index)).filter(
    ({ snapshot }) => snapshot.verdict.contenders.length > 0,
  );
  expect(alarms.map(({ name }) => name)).toEqual([]);
});

describe('the account of an incident', () => {
  it('keeps the edges of five bad minutes in two hours, after they are over', () => {
    const { labels, snapshot } = named('outage-mid-export');
    const [{ start, end, culprits }] = snapshot.episodes.filter(({ isJudged }) => isJudged);
    expect(culprits).toEqual(labels.culprits);
    expect(Math.abs(start - labels.onset)).toBeLessThan(10_000);
    expect(Math.abs(end! - labels.onset - 300_000)).toBeLessThan(40_000);
    expect(snapshot.diagnosis!.what).not.toMatch(/surge/);
  });

  it('names both of two faults', () => {
    const { labels, snapshot } = named('two-faults');
    expect(snapshot.verdict.contenders.toSorted()).toEqual(labels.culprits.toSorted());
    expect(snapshot.diagnosis!.harm).toMatch(/to payments failed.* at reviews took/);
  });

  it.each([
    ['slow-host', 'host'],
    ['one-of-two-databases', 'database'],
    ['outside-host-namesake', 'external'],
    ['cache-down', 'cache'],
  ])('gives the kind of the culprit of %s', (name, kind) => {
    const { labels, snapshot } = named(name);
    expect(snapshot.ranking[0]).toMatchObject({ service: labels.culprits[0], kind });
  });

  it('says that a clock is off, and that traffic rose', () => {
    expect(named('culprit-clock-fast').snapshot.verdict.notes).toEqual([expect.stringMatching(/is 10 s fast/)]);
    expect(named('traffic-served').snapshot.verdict).toMatchObject({
      contenders: [],
      notes: [expect.stringMatching(/^Traffic to gateway rose/)],
    });
  });

  it('lists staging under its own names, and does not judge it', () => {
    const { ranking, episodes } = named('staging-trouble').snapshot;
    expect(ranking.filter(({ service }) => service.endsWith(' (staging)')).map(({ score }) => score)).toContain(0);
    expect(episodes).toEqual([]);
  });
});
