import { expect, test } from 'vitest';
import { Engine } from '../../src/engine/engine.js';
import { SeriesBudget } from '../../src/watch/series-budget.js';

const START = Date.parse('2026-03-02T10:00:00Z');
const MINUTE = 60_000;
const range = (from: number, count: number) => Array.from({ length: count }, (_, n) => from + n);
const widgets = (count: number) => range(0, count).map((n) => `widget_${n}`);

/** Each of the pods of a minute sends every metric twice in it. */
function play(minutes: number, names: string[], podsAt: (minute: number) => number[]) {
  const engine = Engine.create({ start: START });
  const budget = new SeriesBudget();
  const shedByMinute: number[] = [];
  for (let minute = 0; minute < minutes; minute += 0.5) {
    const time = START + minute * MINUTE;
    const wanted = names.filter((name) => !budget.shed.has(name));
    const rows = podsAt(minute).flatMap((pod) => wanted.map((name) => ({ pod, name })));
    engine.offer('metrics', {
      length: rows.length,
      time: new Float64Array(rows.length).fill(time),
      value: new Float64Array(rows.length).fill(1),
      service: rows.map(({ pod }) => `service-${pod % 10}`),
      instance: rows.map(({ pod }) => `pod-${pod}`),
      name: rows.map(({ name }) => name),
      kind: rows.map(() => 'gauge'),
    });
    engine.advanceTo(time + 1000);
    budget.enforce(engine.state);
    expect(engine.state.metricCount).toBeLessThanOrEqual(20_000);
    shedByMinute[Math.floor(minute)] = budget.shed.size;
  }
  const metricsOn = (pod: number) => [
    ...engine.state.instances.find(({ name }) => name === `pod-${pod}`)!.metrics.keys(),
  ];
  return { shedByMinute, metricsOn };
}

test('pods that have stopped give up their place, but for what may explain why', () => {
  // 15,000 series at any time, and all of the pods are replaced in ten minutes.
  const names = [...widgets(149), 'memory_bytes'];
  const { shedByMinute, metricsOn } = play(13, names, (minute) => range(10 * minute, 100));
  expect(Math.max(...shedByMinute)).toBe(0);
  expect(metricsOn(0)).toEqual([]);
  expect(metricsOn(60)).toEqual(['memory_bytes']);
  expect(metricsOn(200)).toHaveLength(150);
});

test('metrics that were given up during a rolling deploy come back after it', () => {
  const { shedByMinute, metricsOn } = play(8, widgets(150), (minute) => range(minute < 1 ? 0 : 100, 100));
  expect([shedByMinute[1], shedByMinute[7]]).toEqual([50, 0]);
  expect(metricsOn(100)).toHaveLength(150);
});

test('a fleet that is too large keeps the same metrics', () => {
  const { shedByMinute } = play(12, widgets(250), () => range(0, 100));
  expect(new Set(shedByMinute)).toEqual(new Set([50]));
});
