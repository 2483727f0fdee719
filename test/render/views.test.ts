import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import type { TraceSpan } from '../../src/engine/traces/waterfall.js';
import { specToSvg, svgToPng } from '../../src/render/image.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { viewChart } from '../../src/render/views.js';
import type { Snapshot } from '../../src/snapshot/snapshot.js';
import { textsOf } from '../support/pictures.js';
import { fact, START, snapshotOf } from '../support/snapshots.js';
import { span } from '../support/traces.js';

const NEUTRAL = ['heatmap', 'map', 'runtime'] as const;
const numbered = (count: number, prefix = 'service-') => Array.from({ length: count }, (_, at) => `${prefix}${at}`);

function tracesOf(service: string, now: TraceSpan[], usual: TraceSpan[]) {
  return { service, exampleOf: null, trace: { id: 'now', spans: now }, usual: { id: 'usual', spans: usual } };
}

function calm(): Snapshot {
  const snapshot = snapshotOf(undefined, { onset: null, deployments: [], newLogs: [], calls: [] });
  snapshot.verdict = {
    kind: 'nothing-abnormal',
    contenders: [],
    fault: null,
    summary: 'Nothing is abnormal.',
    reason: null,
  };
  snapshot.ranking = snapshot.ranking.map((each) => ({
    ...each,
    score: 0,
    parts: { anomaly: 0 },
    state: 'healthy',
    since: null,
    facts: [],
  }));
  return snapshot;
}

const AWKWARD: Record<string, Snapshot> = {
  'no services': {
    ...calm(),
    cursor: START,
    ranking: [],
    heatmap: { start: START, windowMs: 1000, firstOpen: 0, revised: [], rows: [] },
  },
  'nothing abnormal and no calls': calm(),
  '150 services': snapshotOf(numbered(150)),
  '200-character names': snapshotOf(numbered(20, 'W'.repeat(198))),
  'markup, control characters and emoji': snapshotOf([
    '<script>alert(1)</script>',
    'a\u0000\u001b[31m\n\ud800b',
    '🔥👩‍👩‍👧 &amp; "\'',
    '__proto__',
    'constructor',
    '{{datum.x}}',
    '',
  ]),
};

describe.each(Object.entries(AWKWARD))('with %s', (_, snapshot) => {
  const names = snapshot.ranking.map(({ service }) => service);
  const spans = names.map((name, at) => span(name, names[at - 1] ?? null, at, 400 - at));
  const traces = names.length > 0 ? tracesOf(names[0], spans, spans.slice(0, 1)) : null;

  test.each([...VIEW_NAMES.map((view) => [view, false] as const), ...NEUTRAL.map((view) => [view, true] as const)])(
    '%s (neutral: %s) is a picture of page width in which text stays text',
    async (view, neutral) => {
      const { spec, title, altText } = viewChart(view, snapshot, { neutral, traces });
      const svg = await specToSvg(spec);
      expect(svg).not.toMatch(/<script|NaN|undefined|Infinity|\p{Cc}|\p{Cs}/u);
      const { format, width, height } = await sharp(await svgToPng(svg)).metadata();
      expect(format).toBe('png');
      expect(Math.abs(width - 1200)).toBeLessThan(30);
      expect(height).toBeLessThan(3600);
      const [page, ...sizes] = [...svg.matchAll(/(?:class="marks" width|font-size)="([\d.]+)/g)].map(([, size]) =>
        Number(size),
      );
      expect((Math.min(...sizes) * 390) / page, 'the smallest type on a phone').toBeGreaterThan(11);
      expect(title.length).toBeLessThanOrEqual(200);
      expect(altText.length).toBeGreaterThan(title.length + 10);
      expect(altText.length).toBeLessThanOrEqual(1000);
    },
  );
});

describe('neutral views', () => {
  test.each(NEUTRAL)('%s is the same with every finding taken away', (view) => {
    const snapshot = snapshotOf(numbered(60));
    const {
      verdict: _verdict,
      onset: _onset,
      ranking: _ranking,
      impact: _impact,
      ...observations
    } = structuredClone(snapshot);
    for (const deployment of observations.deployments) deployment.anomalyAt = null;
    expect(viewChart(view, observations as Snapshot, { neutral: true })).toEqual(
      viewChart(view, snapshot, { neutral: true }),
    );
  });

  test('the map is not coloured by a lone spike', () => {
    const snapshot = snapshotOf();
    const ads = snapshot.heatmap.rows[0];
    [ads.values[10], ads.deviations[10]] = [9000, 500];
    expect(viewChart('map', snapshot, { neutral: true })).toEqual(viewChart('map', snapshotOf(), { neutral: true }));
  });

  test('the heatmap is in alphabetical order, under a title that names no service', async () => {
    const names = ['pay', 'Zoo', 'ads', 'cart'];
    const chart = viewChart('heatmap', snapshotOf(names), { neutral: true });
    expect((await textsOf(chart)).filter((text) => names.includes(text))).toEqual(['ads', 'cart', 'pay', 'Zoo']);
    expect(chart.title).toBe('Services up to 14:04:00 UTC');
  });

  test.each(['heatmap', 'map'] as const)('%s does not say which measure the engine chose for a service', (view) => {
    for (const services of [undefined, numbered(30)]) {
      const [snapshot, remeasured] = [snapshotOf(services), snapshotOf(services)];
      for (const row of remeasured.heatmap.rows) Object.assign(row, { measure: 'memory', unit: 'bytes', usual: 1 });
      expect(viewChart(view, remeasured, { neutral: true })).toEqual(viewChart(view, snapshot, { neutral: true }));
    }
  });

  test.each(['scores', 'timeline', 'evidence', 'waterfall'] as const)('%s refuses', (view) => {
    expect(() => viewChart(view, snapshotOf(), { neutral: true })).toThrow('would give the answer away');
  });
});

test('the heatmap puts the best suspect first, marks deploy, onset and cursor, and counts the rest', async () => {
  const texts = await textsOf(viewChart('heatmap', snapshotOf(['zebra', ...numbered(49)])));
  expect(texts.indexOf('zebra')).toBeLessThan(texts.indexOf('service-0'));
  expect(texts).toEqual(
    expect.arrayContaining([
      'deploy',
      'onset 14:02:00',
      'cursor 14:04:00',
      expect.stringContaining('38 more services'),
    ]),
  );
});

test('score parts stack up to the score, with penalties left of zero and small parts merged', async () => {
  const snapshot = snapshotOf(['cart']);
  snapshot.ranking[0].parts = {
    ...Object.fromEntries(numbered(12, 'part_').map((part, at) => [part, at + 1])),
    contradiction: -8,
  };
  snapshot.ranking[0].score = 70;
  const chart = viewChart('scores', snapshot);
  const segments = (chart.spec as any).layer[0].data.values.map(({ from, to }: any) => [from, to]);
  expect(segments).toEqual([
    [0, 12],
    [12, 23],
    [23, 33],
    [33, 42],
    [42, 50],
    [50, 57],
    [57, 63],
    [63, 68],
    [0, -8],
    [68, 78],
  ]);
  expect(await textsOf(chart)).toEqual(
    expect.arrayContaining(['part 11', 'other parts', 'contradiction (penalty)', '70.00']),
  );
});

test('a close verdict is not titled as a culprit', () => {
  const snapshot = snapshotOf();
  snapshot.verdict = { ...snapshot.verdict, kind: 'too-close', contenders: ['cart', 'checkout'] };
  for (const view of ['heatmap', 'scores', 'map', 'timeline', 'evidence'] as const) {
    expect(viewChart(view, snapshot).title).toMatch(/^Too close to call: cart and checkout/);
  }
});

test('a large map keeps the path from the entry point to the culprit', async () => {
  const snapshot = snapshotOf(['cart', 'checkout', 'frontend', ...numbered(100)]);
  snapshot.calls.push({ caller: 'service-99', callee: 'frontend', count: 1, errors: 0 });
  expect(await textsOf(viewChart('map', snapshot))).toEqual(
    expect.arrayContaining(['cart', 'checkout', 'frontend', 'service-99']),
  );
});

test('the timeline is in time order, and a rollout is one event', () => {
  const snapshot = snapshotOf();
  snapshot.deployments.push({
    ...snapshot.deployments[0],
    time: snapshot.deployments[0].time + 1000,
    instance: 'second',
  });
  const { title, altText } = viewChart('timeline', snapshot);
  expect(title).toBe('cart went wrong at 14:02:00, 20 s after its deploy');
  expect(altText).toContain(
    'UTC. 14:01:40 cart v2 was deployed. 14:02:00 cart went wrong. 14:02:05 checkout suffered. 14:02:08 cart logged',
  );
});

test("the evidence graph takes any service's score apart, and names one that is unknown", async () => {
  const snapshot = snapshotOf();
  snapshot.ranking[1].facts.push(fact('checkout', { part: 'contradiction', text: 'its callers went first' }));
  expect(await textsOf(viewChart('evidence', snapshot, { service: 'checkout' }))).toEqual(
    expect.arrayContaining([
      'Why checkout ranks 2 of 5',
      '+2.00 anomaly',
      '−0.50 contradiction',
      'its callers went first',
    ]),
  );
  expect(() => viewChart('evidence', snapshot, { service: 'kart' })).toThrow('No service called "kart"');
});

describe('the waterfall', () => {
  const usual = [span('web', null, 0, 50), span('cart', 'web', 10, 40), span('store', 'cart', 20, 30)];
  const titleFor = (...now: TraceSpan[]) =>
    viewChart('waterfall', snapshotOf(), { traces: tracesOf('cart', now, usual) }).title;

  test('blames the step whose own time grew, not those that waited', () => {
    expect(titleFor(span('web', null, 0, 450), span('cart', 'web', 10, 440), span('store', 'cart', 20, 30))).toBe(
      'A request took 450 ms, usually 50 ms: cart added 400 ms',
    );
  });

  test('puts a delay on the wire between the two services, and does not blame a span that waited beside it', () => {
    const request = (delay: number) => [
      span('web', null, 0, 50 + delay),
      span('filter', 'web', 2, 44 + delay, { service: 'web' }),
      span('call', 'web', 3, 45 + delay, { service: 'web' }),
      span('cart', 'call', 10 + delay, 40 + delay),
    ];
    const { title, altText } = viewChart('waterfall', snapshotOf(), {
      traces: tracesOf('cart', request(900), request(0)),
    });
    expect(title).toBe('A request took 950 ms, usually 50 ms: 900 ms was lost between web and cart');
    expect(altText).toContain('web filter: 942 ms');
  });

  test('names a skipped step, and the deepest failure', () => {
    expect(titleFor(span('web', null, 0, 40), span('cart', 'web', 10, 30))).toBe(
      'A request through cart skipped a usual step: store',
    );
    expect(titleFor({ ...usual[0], error: true }, { ...usual[1], error: true }, usual[2])).toBe(
      'A request failed in cart',
    );
  });

  test('does not say that a request went through a service that it failed without', () => {
    expect(titleFor(span('web', null, 0, 5, { error: true }))).toBe(
      'A request failed, with none of its usual steps in cart',
    );
  });

  test('admits it when the spans show nothing', () => {
    expect(titleFor(...usual)).toBe('A request took 50 ms, usually 50 ms: its steps in cart look as usual');
  });

  test('keeps a short changed step among 300 longer ones', async () => {
    const busy = [span('web', null, 0, 100), ...numbered(300, 'x').map((id) => span(id, 'web', 1, 90))];
    const traces = tracesOf('cart', [...busy, span('cart', 'web', 91, 92, { error: true })], busy);
    expect(await textsOf(viewChart('waterfall', snapshotOf(), { traces }))).toEqual(
      expect.arrayContaining(['cart', 'failed']),
    );
  });

  test('says so when there are no spans', () => {
    expect(viewChart('waterfall', calm(), { traces: null }).title).toBe('There are no traces to draw');
  });
});

test('the runtime inspector gives counts, the watermark and checkpoints', () => {
  const checkpoints = [
    { cursor: START, bytes: 100 },
    { cursor: START + 60_000, bytes: 2048 },
  ];
  const { title, altText } = viewChart('runtime', snapshotOf(), { checkpoints });
  expect(title).toBe('Of 17,751 events, 3 came too late and 7 revised a window');
  expect(altText).toContain(
    'The watermark is at 14:03:58, 2 s behind. Checkpoints, newest first: 14:01:00 (2 KiB), 14:00:00 (100 B).',
  );
});
