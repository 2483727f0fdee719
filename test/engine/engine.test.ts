import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { Engine } from '../../src/engine/engine.js';
import { STATE_VERSION } from '../../src/engine/state.js';
import { TABLE_NAMES } from '../../src/engine/tables.js';
import { spanEnd } from '../../src/engine/time/run.js';
import { readManifest } from '../../src/incident/manifest.js';
import { takeSnapshot } from '../../src/snapshot/take-snapshot.js';
import {
  batchOf,
  call,
  engineOf,
  metric,
  offerAll,
  readRows,
  START,
  snapshotOf,
  type Tables,
  trace,
  traffic,
} from '../support/engine.js';
import { ROOT } from '../support/paths.js';

const knownAt = (row: any) => row.arrival_time ?? spanEnd(row.time, row.duration_ms ?? 0);
const mapTables = (tables: Tables, change: (rows: any[]) => any[]) =>
  Object.fromEntries(TABLE_NAMES.map((table) => [table, change(tables[table] ?? [])]));

// `finch` has arrival times, so its events come out of order and some come late.
describe.each(['guided', 'finch'])('on %s', (name) => {
  let tables: Tables;
  let start: number;
  let length: number;
  beforeAll(async () => {
    const dir = join(ROOT, 'incidents', name);
    const manifest = await readManifest(dir);
    [tables, start, length] = [await readRows(dir), manifest.start, manifest.end - manifest.start];
  });
  const share = fc.noBias(fc.integer({ min: 0, max: 1000 })).map((n) => n / 1000);
  const bytesAt = (engine: Engine, cursor: number) => {
    engine.advanceTo(cursor);
    return JSON.stringify([takeSnapshot(engine.state), takeSnapshot(engine.state, { scorer: 'classic' })]);
  };
  const straight = (cursor: number, rows = tables) => bytesAt(engineOf(rows, { start }), cursor);
  const few = { numRuns: 5 };

  it('gives the same bytes however rows are shuffled and batched', () => {
    fc.assert(
      fc.property(share, fc.integer({ min: 2, max: 9 }), fc.integer({ min: 1 }), (at, batches, salt) => {
        const engine = engineOf({}, { start });
        for (const table of TABLE_NAMES.toReversed()) {
          const shuffled = (tables[table] as any[])
            .map((row, i) => [Math.imul(i + salt, 2654435761) >>> 8, row])
            .sort((a, b) => a[0] - b[0]);
          for (let batch = 0; batch < batches; batch++) {
            engine.offer(
              table,
              batchOf(
                table,
                shuffled.filter(([key]) => key % batches === batch).map(([, row]) => row),
              ),
            );
          }
        }
        expect(bytesAt(engine, start + at * length)).toBe(straight(start + at * length));
      }),
      few,
    );
  });

  it('gives the same bytes after pausing, looking and restoring anywhere', () => {
    fc.assert(
      fc.property(
        fc.array(fc.tuple(share, fc.constantFrom('pause', 'look', 'restore')), { minLength: 3, maxLength: 6 }),
        (stops) => {
          let engine = engineOf(tables, { start });
          for (const [at, action] of stops.toSorted((a, b) => a[0] - b[0])) {
            engine.advanceTo(start + at * length);
            if (action !== 'pause') takeSnapshot(engine.state);
            if (action !== 'restore') continue;
            engine = Engine.restore(deserialize(engine.save(serialize)));
            offerAll(engine, tables);
          }
          expect(bytesAt(engine, start + length)).toBe(straight(start + length));
        },
      ),
      few,
    );
  });

  it('counts nothing after the cursor, and everything up to it', () => {
    fc.assert(
      fc.property(share, (at) => {
        const cursor = start + at * length;
        const cut = mapTables(tables, (rows) => rows.filter((row) => knownAt(row) <= cursor));
        const bytes = straight(cursor);
        expect(bytes).toBe(straight(cursor, cut));
        expect(JSON.parse(bytes)[0].runtime.events).toEqual(mapTables(cut, (rows) => rows.length as any));
      }),
      few,
    );
  });

  it('lists parts that sum to each score, each with a fact behind it', () => {
    for (const { ranking } of JSON.parse(straight(start + length))) {
      expect(ranking[0].score).toBeGreaterThan(0);
      for (const { score, parts, facts } of ranking) {
        expect(Object.values<number>(parts).reduce((a, b) => a + b)).toBeCloseTo(score, 9);
        expect(new Set(facts.map(({ part }: any) => part))).toEqual(
          new Set(Object.keys(parts).filter((part) => parts[part] !== 0)),
        );
        expect(Object.keys(parts)).toEqual(
          expect.arrayContaining([
            'anomaly',
            'precedence',
            'failed_traces',
            'critical_path',
            'downstream',
            'topology',
            'deploy',
            'logs',
            'contradiction',
          ]),
        );
      }
    }
  });
});

describe('the clock', () => {
  it('refuses to go back, and to restore another version', () => {
    const engine = engineOf({});
    engine.advanceTo(START + 5);
    expect(() => engine.advanceTo(START)).toThrow(/cannot go back/);
    expect(() => Engine.restore({ ...engine.save(structuredClone), version: STATE_VERSION + 1 })).toThrow(/version/);
  });

  it('knows a span when it ends, and counts a trace that is still open', () => {
    const spans = trace('a', START, {
      service: 'web',
      own: 1000,
      children: [call('web', { service: 'cart', own: 999 })],
    });
    expect(snapshotOf({ spans }, 1.999).runtime.events.spans).toBe(0);
    const { calls, runtime } = snapshotOf({ spans }, 2);
    expect(runtime.openTraces).toBe(1);
    expect(calls).toEqual([{ caller: 'web', callee: 'cart', count: 1, errors: 0 }]);
  });

  it('keeps its state the same size however long it runs', () => {
    const sizeAfter = (seconds: number) => {
      const engine = engineOf({
        metrics: metric('web', 'cpu', seconds, (second) => second % 7),
        spans: traffic(seconds, () => ({
          service: 'web',
          own: 5,
          children: [call('web', { service: 'cart', own: 9 })],
        })),
      });
      engine.advanceTo(START + seconds * 1000);
      return serialize(engine.state).length;
    };
    expect(sizeAfter(16 * 400)).toBeLessThan(1.2 * sizeAfter(400));
  });
});

describe('watermarks', () => {
  const steady = metric('web', 'cpu', 30, () => 5).map((row) => ({ ...row, arrival_time: row.time }));
  const straggler = (seconds: number) => ({
    time: START + seconds * 1000,
    arrival_time: START + 29_500,
    service: 'web',
    name: 'cpu',
    value: 500,
  });

  it('revises a window that has just closed, and shows that it did', () => {
    const { runtime, heatmap } = snapshotOf({ metrics: [...steady, straggler(26.5)] }, 30);
    expect([runtime.revised, runtime.late, heatmap.revised, heatmap.firstOpen]).toEqual([1, 0, [26], 25]);
    expect(heatmap.rows[0].values[26]).toBe(252.5);
  });

  it('counts a late event and changes nothing', () => {
    const { runtime, heatmap } = snapshotOf({ metrics: [...steady, straggler(10.5)] }, 30);
    expect([runtime.revised, runtime.late]).toEqual([0, 1]);
    expect(heatmap.rows).toEqual(snapshotOf({ metrics: steady }, 30).heatmap.rows);
  });

  it('widens to a sender that batches, so that none of its events is late', () => {
    // Two exporters of one instance flush every five seconds, half a period apart, so their batches overlap in time.
    const spans = traffic(60, () => ({ service: 'web', own: 5 })).map((span, i) => {
      const phase = (i % 2) * 2500;
      return { ...span, arrival_time: Math.ceil((span.time + 5 - phase) / 5000) * 5000 + phase };
    });
    const { runtime } = snapshotOf({ spans }, 70);
    expect(runtime.late).toBe(0);
    expect(runtime.partitions[0].allowanceMs).toBeGreaterThan(5000);
  });

  it('does not let an idle partition hold the others back', () => {
    const { runtime } = snapshotOf(
      { metrics: [...metric('web', 'cpu', 60, () => 5), ...metric('cron', 'cpu', 10, () => 5)] },
      59,
    );
    expect(runtime.partitions.map(({ service, idle }) => [service, idle])).toEqual([
      ['cron', true],
      ['web', false],
    ]);
    expect(runtime.watermark).toBe(START + 57_000);
  });
});

describe('traces', () => {
  const span = { time: START, trace_id: 'a', operation: 'get' };
  const callsOf = (spans: any[]) =>
    snapshotOf({ spans }, 1).calls.map(({ caller, callee, count }) => `${caller}>${callee}:${count}`);

  it('joins the client and server halves of one id', () => {
    const halves = [
      { ...span, service: 'web', span_id: '1', kind: 'server', duration_ms: 90 },
      { ...span, service: 'web', span_id: '2', parent_id: '1', kind: 'client', duration_ms: 80 },
      { ...span, service: 'cart', span_id: '2', parent_id: '1', kind: 'server', duration_ms: 70 },
      { ...span, service: 'stock', span_id: '3', parent_id: '2', kind: 'server', duration_ms: 60 },
    ];
    expect(callsOf(halves)).toEqual(['cart>stock:1', 'web>cart:1']);
  });

  it('counts a duplicate once, and survives orphans, cycles and a child that outlasts its parent', () => {
    const child = { ...span, service: 'cart', span_id: '2', parent_id: '1', duration_ms: 700 };
    const spans = [
      { ...span, service: 'web', span_id: '1', parent_id: '0000000000000000', duration_ms: 90 },
      child,
      child,
      { ...span, service: 'lost', span_id: '3', parent_id: 'nowhere', duration_ms: Number.NaN },
      { ...span, service: 'loop', span_id: '4', parent_id: '5', kind: 'server', duration_ms: -1 },
      { ...span, service: 'loop', span_id: '5', parent_id: '4', kind: 'server', duration_ms: 1 },
    ];
    expect(callsOf(spans)).toEqual(['web>cart:1']);
  });

  it('takes a chain of 50,000 spans without running out of stack', () => {
    const spans = Array.from({ length: 50_000 }, (_, i) => ({
      ...span,
      service: `s${i % 2}`,
      span_id: `${i + 1}`,
      parent_id: i ? `${i}` : null,
      duration_ms: 900 - i / 100,
    }));
    expect(snapshotOf({ spans }, 1).calls.map(({ count }) => Math.round(count / 100))).toEqual([250, 250]);
  });
});
