import { expect, test } from 'vitest';
import { specToSvg } from '../../src/render/image.js';
import { seriesChart } from '../../src/render/series.js';
import { textsOf } from '../support/pictures.js';
import { START } from '../support/snapshots.js';

const line = (name: string, values: (number | null)[]) => ({
  name,
  points: values.map((value, at) => ({ time: START + at * 1000, value })),
});

test('the title names the peak, the axes have units, and lines past six are counted', async () => {
  const lines = Array.from({ length: 9 }, (_, at) => line(`pod ${at}`, [0, (at + 1) * 2 ** 20, 5]));
  const chart = seriesChart({ measure: 'memory', unit: 'bytes', lines }, 'oak');
  expect(chart.title).toBe('pod 8 reached 9 MiB at 14:00:01');
  expect(await textsOf(chart)).toEqual(
    expect.arrayContaining([
      'oak',
      'memory',
      '10 MiB',
      'Time (UTC), 2026-03-02',
      'Not shown: 3 more lines, reaching 3 MiB at most.',
    ]),
  );
});

test('a one-sample spike among 200,000 samples is drawn', () => {
  const values = Array.from({ length: 200_000 }, (_, at) => (at === 123_457 ? 777 : at % 7));
  const json = JSON.stringify(seriesChart({ measure: 'n', lines: [line('a', values)] }, 'oak').spec);
  expect(json).toContain('"value":777');
  expect(json.length).toBeLessThan(100_000);
});

test('a gap breaks the line, and the order of the points does not matter', async () => {
  const { name, points } = line('a', [1, 2, null, 3, 4]);
  const chart = seriesChart({ measure: 'n', lines: [{ name, points }] }, 'oak');
  expect(await specToSvg(chart.spec)).toMatch(/d="M[^"ML]+L[^"ML]+M[^"ML]+L[^"ML]+"/);
  expect(seriesChart({ measure: 'n', lines: [{ name, points: points.toReversed() }] }, 'oak')).toEqual(chart);
});

test.each([[[5]], [[0, 0]], [[-3, -1e-9]], [[Number.NaN, 1, Infinity]], [[1e-12, 2e-12]], [[1e300, -1e300]]])(
  '%j can be drawn',
  async (values) => {
    const svg = await specToSvg(seriesChart({ measure: 'n', lines: [line('a', values)] }, 'oak').spec);
    expect(svg).toContain('Time (UTC)');
    expect(svg).not.toMatch(/NaN|Infinity|undefined/);
  },
);

test('no values gives a picture that says so', () => {
  expect(seriesChart({ measure: 'errors', lines: [line('a', [null])] }, 'oak').altText).toBe(
    'errors. There are no values to draw. Source: oak.',
  );
});

test('lines with the same values do not hide each other', async () => {
  const { spec } = seriesChart({ measure: 'n', lines: ['a', 'b', 'c'].map((name) => line(name, [0, 9, 4])) }, 'oak');
  const widths = (await specToSvg(spec)).matchAll(/<path d="M[^"]+L[^"]+L[^"]+" stroke="[^"]+" stroke-width="(\d+)"/g);
  expect([...widths].map(([, width]) => width)).toEqual(['12', '7', '2']);
});

test.each([
  [10, 'Mar 08'],
  [1500, 'Jan 2028'],
])('%i days are told by date', async (days, tick) => {
  const points = [0, days].map((day) => ({ time: START + day * 86_400_000, value: 1 }));
  const chart = seriesChart({ measure: 'n', lines: [{ name: 'a', points }] }, 'oak');
  expect(chart.title).toBe('a reached 1 at 2026-03-02 14:00');
  expect(await textsOf(chart)).toContain(tick);
});
