import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CASES, FAULT_CASES } from '../../generator/cases/all.js';
import { simulateCase, writeCase } from '../../generator/cases/case.js';
import { readManifest } from '../../src/incident/manifest.js';

const simulate = (name, settings = {}) =>
  simulateCase(
    CASES.find((each) => each.name === name),
    { seed: 1, ...settings },
  );
const servedBy = ({ rows, labels }, during) =>
  rows.spans.filter(
    (span) => span.service === labels.culprits[0] && span.kind === 'server' && span.time >= labels.onset === during,
  );

test('no two cases share a name', () => {
  expect(new Set(CASES.map(({ name }) => name)).size).toBe(CASES.length);
});

test.each(CASES.map((each) => [each.name, each]))('%s is small, in range, and labelled only if a fault', (_, kind) => {
  const { rows, labels, start, end } = simulateCase(kind, { seed: 2 });
  const all = Object.values(rows).flat();
  expect(all.length).toBeGreaterThan(100);
  expect(all.length).toBeLessThan(40_000);
  expect(all.filter((row) => !(row.time >= start && row.time <= end))).toEqual([]);
  expect(rows.metrics.filter((row) => !Number.isFinite(row.value))).toEqual([]);
  expect(labels !== null).toBe(FAULT_CASES.includes(kind));
});

test('a seed gives the same rows each time, and another seed gives others', () => {
  const rowsOf = (seed) => JSON.stringify(simulate('bad-deploy', { seed, size: 30 }).rows);
  expect(rowsOf(1)).toBe(rowsOf(1));
  expect(rowsOf(1)).not.toBe(rowsOf(5));
});

test('size and strength mean what they say', () => {
  const simulated = simulate('errors-slight', { size: 1000, strength: 0.2 });
  const failedShare = (spans) => spans.filter((span) => span.error).length / spans.length;
  expect(servedBy(simulated, true).length / 1000).toBeCloseTo(1, 0.4);
  expect(failedShare(servedBy(simulated, true))).toBeCloseTo(0.2, 1);
  expect(failedShare(servedBy(simulated, false))).toBeLessThan(0.01);
});

test("a consumer's links lead to producers' spans, ever further back", () => {
  const { spans } = simulate('consumer-behind-links', { seed: 2 }).rows;
  const sent = new Map(spans.map((span) => [`${span.trace_id}:${span.span_id}`, span]));
  const waits = spans
    .filter((span) => span.kind === 'consumer')
    .map((span) => span.time - sent.get(JSON.parse(span.attributes).links).time);
  expect(waits[0]).toBeLessThan(1000);
  expect(waits.at(-1)).toBeGreaterThan(60_000);
});

test('a written case has its labels and mentions', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'cases-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const simulated = simulate('table-lock', { size: 30 });
  await writeCase(join(dir, 'case'), simulated);
  expect(await readManifest(join(dir, 'case'))).toMatchObject({ start: simulated.start, end: simulated.end });
  expect(JSON.parse(await readFile(join(dir, 'case', 'labels.json'), 'utf8'))).toMatchObject({
    culprits: ['postgresql'],
    mentions: [['INSERT']],
    onset: new Date(simulated.labels.onset).toISOString(),
  });
});
