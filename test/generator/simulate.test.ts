import { describe, expect, it } from 'vitest';
import { Draft, type Outline } from '../../generator/draft.js';
import type { Fault, FaultKind } from '../../generator/faults.js';
import { buildFleet, sum } from '../../generator/fleet.js';
import { Random } from '../../generator/random.js';
import type { Rows } from '../../generator/recording.js';
import type { Scenario } from '../../generator/scenario.js';
import { simulate } from '../../generator/simulate.js';
import { TABLE_NAMES } from '../../src/engine/tables.js';

const ONSET = 30_000;

/** web calls api and side; api calls store; store calls postgresql. */
function chain(outline: Partial<Outline> = {}) {
  const random = new Random('chain');
  const calls = [
    ['web', 'api'],
    ['web', 'side'],
    ['api', 'store'],
    ['store', 'postgresql'],
  ] as const;
  const fleet = buildFleet(random, ['web', 'api', 'side', 'store', 'postgresql'], calls, {
    mostReplicas: 1,
    plain: true,
  });
  for (const service of fleet) service.errorRate = 0;
  const signals = { spans: true, logs: true, traceSize: 6000, style: 'plain' as const };
  const draft = new Draft(random, { fleet, durationMs: 60_000, sampleMs: 2000, ...signals, ...outline });
  Object.assign(draft.scenario, { start: 0, noise: 0.3, namesInstances: true, smoothingMs: 0 });
  return { draft, scenario: draft.scenario, named: (name: string) => fleet.find((service) => service.name === name)! };
}

function record(scenario: Scenario) {
  const chunks = [...simulate(scenario)];
  return Object.fromEntries(TABLE_NAMES.map((table) => [table, chunks.flatMap((rows): any[] => rows[table])])) as Rows;
}

function broken(kind: FaultKind, name: string, details: Partial<Fault> = {}) {
  const { draft, scenario, named } = chain();
  draft.strike(kind, { service: named(name), from: ONSET, rampMs: 1000, strength: 1, ...details });
  const rows = record(scenario);
  const after = <T extends { time: number; service: string }>(table: T[], service: string) =>
    table.filter((row) => row.service === service && row.time > ONSET + 2000);
  /** A metric's mean after the onset, over its mean before. */
  const growth = (service: string, metric: string) => {
    const series = rows.metrics.filter((row) => row.service === service && row.name === metric);
    const mean = (part: typeof series) => sum(part, (row) => row.value) / part.length;
    return mean(after(series, service)) / mean(series.filter((row) => row.time <= ONSET));
  };
  return { ...rows, after, growth };
}

describe('a recording', () => {
  it('has each table in order of time, with nothing after the end', () => {
    const rows = record(chain().scenario);
    for (const table of ['metrics', 'spans', 'logs'] as const) {
      const times = rows[table].map((row) => row.time);
      expect(times.length).toBeGreaterThan(100);
      expect(times).toEqual(times.toSorted((a, b) => a - b));
      expect(times.at(-1)).toBeLessThanOrEqual(60_000);
    }
  });

  it('nests every span in its parent, and ties every log line to a span of its service', () => {
    const { spans, logs } = record(chain().scenario);
    const byId = new Map(spans.map((span) => [span.span_id, span]));
    expect(byId.size).toBe(spans.length);
    for (const span of spans.filter((each) => each.parent_id && each.time < 55_000)) {
      const parent = byId.get(span.parent_id!)!;
      expect([parent.trace_id, parent.kind]).toEqual([span.trace_id, span.kind === 'server' ? 'client' : 'server']);
      expect(span.time).toBeGreaterThanOrEqual(parent.time);
      expect(span.time + span.duration_ms).toBeLessThanOrEqual(parent.time + parent.duration_ms + 0.03);
    }
    for (const log of logs.filter((each) => each.time < 55_000))
      expect(byId.get(log.span_id!)!.service).toBe(log.service);
  });

  it('leaves out gaps, and services that have not started', () => {
    const { scenario, named } = chain();
    scenario.gaps.push({ table: 'metrics', service: named('api'), from: 10_000, until: 20_000 });
    scenario.lateStarts.set(named('side'), 40_000);
    const { metrics, spans } = record(scenario);
    const inGap = metrics.filter((row) => row.time >= 10_000 && row.time < 20_000);
    expect(new Set(inGap.map((row) => row.service))).toEqual(new Set(['web', 'store']));
    expect(spans.find((span) => span.service === 'side')!.time).toBeGreaterThan(40_000);
    expect(spans.filter((span) => span.error)).toEqual([]);
  });

  it('has counters that fall only at a restart', () => {
    const { scenario, named } = chain({ style: 'counters' });
    scenario.changes.push({ service: named('api'), at: 20_000, kind: 'restart' });
    const totals = record(scenario).metrics.filter(
      (row) => row.service === 'api' && row.name === 'http_requests_total',
    );
    const falls = totals.filter((row, index) => index > 0 && row.value < totals[index - 1].value);
    expect(falls.map((row) => row.time)).toEqual([22_000]);
  });
});

describe('a fault', () => {
  it('of CPU shows in one service, and slows its callers but not the rest', () => {
    const { growth } = broken('cpu', 'store');
    expect(growth('store', 'cpu')).toBeGreaterThan(3);
    expect(growth('api', 'cpu')).toBeLessThan(1.3);
    expect(growth('api', 'latency_p50')).toBeGreaterThan(1.3);
    expect(growth('side', 'latency_p50')).toBeLessThan(1.3);
  });

  it('of the network delays the caller while the server span stays short', () => {
    const { growth } = broken('network', 'side');
    expect(growth('side', 'latency_p50')).toBeLessThan(1.3);
    expect(growth('web', 'latency_p90')).toBeGreaterThan(2);
  });

  it('that throws leaves stack traces in one service and errors in its callers', () => {
    const { logs, spans } = broken('exception', 'store');
    const services = (rows: { service: string }[]) => new Set(rows.map((row) => row.service));
    expect(services(logs.filter((log) => log.message.includes('\n')))).toEqual(new Set(['store']));
    expect(services(spans.filter((span) => span.error))).toEqual(new Set(['web', 'api', 'store']));
  });

  it('that returns early loses calls and log lines, with no error', () => {
    const { spans, logs, after } = broken('early-return', 'api');
    expect(after(spans, 'api').length).toBeGreaterThan(50);
    expect([after(spans, 'store'), after(logs, 'api'), spans.filter((span) => span.error)]).toEqual([[], [], []]);
  });

  it('in a database shows only through its callers', () => {
    const { spans, metrics, after, growth } = broken('slow', 'postgresql');
    expect([...spans, ...metrics].filter((row) => row.service === 'postgresql')).toEqual([]);
    const queries = after(spans, 'store').filter((span) => span.attributes === '{"db.system":"postgresql"}');
    expect(Math.min(...queries.map((span) => span.duration_ms))).toBeGreaterThan(30);
    expect(growth('store', 'latency_p50')).toBeGreaterThan(3);
  });

  it('that crashes a service silences it, and its caller is refused', () => {
    const { spans, metrics, logs, after } = broken('crash', 'store');
    expect([...after(spans, 'store'), ...after(metrics, 'store'), ...after(logs, 'store')]).toEqual([]);
    expect(after(logs, 'api')[0].message).toBe('call to store failed: connection refused');
  });

  it('can strike one new instance in five', () => {
    const { draft, scenario, named } = chain();
    named('store').replicas = 5;
    const fault = draft.strike('exception', { service: named('store'), from: ONSET, only: 'first-new' });
    draft.blameChange(fault, 'rolling');
    const { spans, deployments } = record(scenario);
    const own = spans.filter((span) => span.service === 'store');
    expect(new Set(own.map((span) => span.instance)).size).toBe(10);
    const sick = new Set(own.filter((span) => span.error).map((span) => span.instance));
    expect(sick.size).toBe(1);
    expect(own.find((span) => sick.has(span.instance))!.time).toBeGreaterThan(deployments[0].time);
  });
});
