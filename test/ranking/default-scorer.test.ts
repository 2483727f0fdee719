import { describe, expect, it } from 'vitest';
import { call, metric, type Node, START, snapshotOf, traffic, wobble } from '../support/engine.js';

const steady =
  (level: number, salt = 0) =>
  (second: number) =>
    level * wobble(second, salt);
const from60 =
  (before: number, after: number, salt = 0) =>
  (second: number) =>
    (second < 60 ? before : after) * wobble(second, salt);
const calm = ['a', 'b', 'c'].flatMap((service, i) => metric(service, 'cpu', 120, steady(10, i)));

/** web calls cart and search; cart calls stock, then its database. */
function shop(
  change: (second: number) => {
    stock?: Partial<Node>;
    cart?: Partial<Node>;
    network?: number;
    db?: number;
  } = () => ({}),
) {
  return traffic(120, (second, i) => {
    const { stock, cart, network = 1, db = 2 } = second >= 60 ? change(second) : {};
    const query = {
      service: 'cart',
      operation: 'SELECT',
      kind: 'client',
      own: db * wobble(i),
      attributes: '{"db.system":"postgresql"}',
    };
    const children = [call('cart', { service: 'stock', own: 4 * wobble(i), ...stock }, network * wobble(i)), query];
    const error = Boolean(stock?.error);
    return {
      service: 'web',
      own: 3 * wobble(i),
      error,
      children: [
        call('web', { service: 'cart', own: 5 * wobble(i), error, children, ...cart }),
        call('web', { service: 'search', own: 8 * wobble(i) }),
      ],
    };
  });
}

describe('from metrics', () => {
  it('names the service, the fault, the onset and the values', () => {
    const { verdict, onset, ranking, signals } = snapshotOf(
      { metrics: [...calm, ...metric('cart', 'cpu', 120, (second) => (second < 60 ? 6 : 94), { unit: '%' })] },
      120,
    );
    expect(verdict).toMatchObject({
      kind: 'culprit',
      contenders: ['cart'],
      fault: 'cpu',
      reason: 'No other service went wrong.',
    });
    expect(onset).toBe(START + 60_000);
    expect(ranking[0].facts[0]).toMatchObject({ text: "cart's CPU use rose to 94%, usually 6%", value: 94, usual: 6 });
    expect(signals.missing).toEqual(['deployments', 'logs', 'spans']);
  });

  it('admits a tie, and says what would break it', () => {
    const { verdict } = snapshotOf(
      { metrics: [...calm, ...['x', 'y'].flatMap((service) => metric(service, 'cpu', 120, from60(6, 94)))] },
      120,
    );
    expect(verdict).toMatchObject({ kind: 'too-close', contenders: ['x', 'y'] });
    expect(verdict.reason).toMatch(/Traces would show/);
  });

  it('has no verdict with no history', () => {
    expect(snapshotOf({}, 120).verdict.kind).toBe('not-enough-data');
    expect(snapshotOf({ metrics: calm }, 2).verdict.kind).toBe('not-enough-data');
  });

  it('takes neither a gap, a late start, a lone spike nor a zero latency for a fault', () => {
    const metrics = [
      ...calm,
      ...metric('gappy', 'cpu', 120, (second) => (second > 40 && second < 90 ? null : 10)),
      ...metric('gone', 'cpu', 50, steady(10)),
      ...metric('late', 'cpu', 120, (second) => (second < 70 ? null : 80)),
      ...metric('spiky', 'cpu', 120, (second) => (second === 80 ? 90 : 10 * wobble(second))),
      ...metric('idle', 'latency', 120, from60(0, 30)),
    ];
    const { verdict, onset, heatmap } = snapshotOf({ metrics }, 120);
    expect([verdict.kind, onset]).toEqual(['nothing-abnormal', null]);
    expect(verdict.reason).toMatch(/Data is missing from gone and was missing from gappy/);
    expect(heatmap.rows.find(({ service }) => service === 'gappy')!.values[15]).toBeNull();
  });

  it.each([
    ['declared', { kind: 'counter' }],
    ['undeclared', {}],
  ])('reads a %s counter as a rate, across a reset', (_, extra) => {
    const total = (second: number) => 20 * (second < 70 ? second + 500 : second - 70);
    const { verdict, heatmap } = snapshotOf({ metrics: metric('web', 'jobs', 120, total, extra) }, 119);
    expect(verdict.kind).toBe('nothing-abnormal');
    expect(new Set(heatmap.rows[0].values)).toEqual(new Set([20]));
  });

  it('prefers the largest ratio to the most milliseconds, and to a little CPU elsewhere', () => {
    const metrics = [
      ...metric('web', 'latency', 120, from60(200, 500)),
      ...metric('cart', 'latency', 120, from60(20, 120)),
      ...metric('batch', 'latency', 120, steady(50)),
      ...metric('batch', 'cpu', 120, from60(10, 25)),
    ];
    expect(snapshotOf({ metrics }, 120).ranking[0].service).toBe('cart');
  });

  it('finds a fault from the first sample in a baseline whose memory has drifted', () => {
    const fleet = (memory: number, latency: number) => ({
      metrics: [...metric('a', 'memory', 120, steady(memory)), ...metric('b', 'latency', 120, steady(latency))],
    });
    expect(snapshotOf(fleet(900, 400), 120, { baseline: fleet(400, 20) }).verdict).toMatchObject({
      kind: 'culprit',
      contenders: ['b'],
    });
    expect(snapshotOf(fleet(900, 20), 120, { baseline: fleet(400, 20) }).verdict.kind).toBe('nothing-abnormal');
  });

  it.each([
    ['seen starting', 40],
    ['from before the recording', 0],
  ])('finds one sick instance in a rollout %s', (_, begins) => {
    const rollout = (service: string, sick: number) =>
      [0, 1, 2, 3, 4, 5].flatMap((n) =>
        metric(
          service,
          'latency',
          120,
          (second) => (n > 0 && second < begins ? null : (n === sick ? 300 : 20) * wobble(second, n)),
          { instance: `${service}-${n}` },
        ),
      );
    const deployments = ['cart', 'search'].map((service, i) => ({
      time: START + (begins - 5 + i) * 1000,
      service,
      version: 'v2',
    }));
    const snapshot = snapshotOf({ metrics: [...rollout('cart', 3), ...rollout('search', -1)], deployments }, 120);
    expect(snapshot.verdict).toMatchObject({ kind: 'culprit', contenders: ['cart'], fault: 'deploy' });
    expect(snapshot.ranking[0].facts.find(({ part }) => part === 'instances')).toMatchObject({ instance: 'cart-3' });
    expect(snapshot.diagnosis!.what).toMatch(/only on the instance `cart-3`/);
    expect(snapshot.deployments.map(({ anomalyAt }) => anomalyAt)).toEqual([START + begins * 1000, null]);
  });

  it('blames a silent service only when its caller suffers', () => {
    const metrics = [...calm, ...metric('cart', 'cpu', 60, steady(10)), ...metric('web', 'errors', 120, from60(0, 30))];
    expect(snapshotOf({ metrics }, 120, { calls: [['web', 'cart']] }).verdict.contenders).toEqual(['cart']);
    expect(snapshotOf({ metrics }, 120, { calls: [['web', 'a']] }).verdict.contenders).toEqual(['web']);
  });
});

describe('from traces', () => {
  it('finds nothing in a healthy shop, and lists its database as a suspect', () => {
    const { verdict, ranking } = snapshotOf({ spans: shop() }, 120);
    expect(verdict.kind).toBe('nothing-abnormal');
    expect(ranking.filter(({ inferred }) => inferred).map(({ service }) => service)).toEqual(['postgresql']);
  });

  it.each([
    ['own time', () => ({ stock: { own: 150 } }), 'stock', 'self_time', 'latency'],
    ['the network', () => ({ network: 150 }), 'stock', 'network', 'network'],
    ['a database', () => ({ db: 150 }), 'postgresql', 'network', 'latency'],
    ['an error', () => ({ stock: { error: true } }), 'stock', 'errors', 'errors'],
    ['an early return', () => ({ cart: { children: [] } }), 'cart', 'behaviour', 'behaviour'],
  ])('finds a fault in %s, with an example trace', (_, change, service, part, fault) => {
    const { verdict, ranking, onset } = snapshotOf({ spans: shop(change) }, 120);
    expect(verdict).toMatchObject({ kind: 'culprit', contenders: [service], fault });
    expect(Math.abs(onset! - START - 60_000)).toBeLessThan(1000);
    const [fact] = ranking[0].facts;
    expect(ranking[0].parts[part]).toBeGreaterThan(1);
    expect(Number(fact.traceId!.slice(1))).toBeGreaterThanOrEqual(240);
    expect(Number(fact.usualTraceId!.slice(1))).toBeLessThan(240);
  });

  it('says why the callers lost, what users felt, and when it ended', () => {
    const { verdict, ranking, impact } = snapshotOf(
      { spans: shop((second) => (second < 100 ? { stock: { own: 200 } } : {})) },
      120,
    );
    expect(verdict.reason).toMatch(/cart and web suffered too, but they depend on stock\./);
    expect(ranking.find(({ service }) => service === 'web')!.parts.contradiction).toBeLessThan(0);
    expect(impact).toMatchObject({ service: 'web', recoveredAt: expect.closeTo(START + 100_000, -2) });
  });

  it('blames a caller that fails the calls which its callee answers as usual', () => {
    const spans = traffic(120, (second, i) => {
      const error = second >= 60;
      const toStock = { ...call('cart', { service: 'stock', own: 4 * wobble(i) }), error };
      return {
        service: 'web',
        own: 3,
        error,
        children: [call('web', { service: 'cart', own: 5, error, children: [toStock] })],
      };
    });
    const { verdict, ranking } = snapshotOf({ spans }, 120);
    expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['cart'] });
    expect(ranking[0].facts[0].text).toMatch(/calls to stock failed, usually none, though stock answered as usual/);
  });

  it("does not blame the caller when only its callee's spans go missing", () => {
    const spans = shop().filter(({ service, time }) => service !== 'stock' || time < START + 60_000);
    expect(snapshotOf({ spans }, 120).verdict.kind).toBe('nothing-abnormal');
  });
});

it('finds a new exception in logs alone', () => {
  const logs = ['web', 'cart'].flatMap((service) =>
    Array.from({ length: 480 }, (_, i) => ({
      time: START + i * 250,
      service,
      message:
        service === 'cart' && i >= 240 && i % 2
          ? `java.lang.IllegalStateException: basket ${i}\n\tat shop.Cart.add(Cart.java:12)`
          : `served request ${i}`,
    })),
  );
  const { verdict, newLogs } = snapshotOf({ logs }, 120);
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['cart'], fault: 'errors' });
  expect(newLogs).toMatchObject([
    { service: 'cart', count: 120, firstSeen: START + 60_250, exception: { type: 'java.lang.IllegalStateException' } },
  ]);
});
