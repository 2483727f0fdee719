import type { Fact, Suspect } from '../../src/ranking/result.js';
import type { Snapshot } from '../../src/snapshot/snapshot.js';

export const START = Date.UTC(2026, 2, 2, 14, 0, 0);
export const ONSET = START + 120_000;
const WINDOW_MS = 5000;
const COLUMNS = 48;

export function fact(service: string, fields: Partial<Fact> = {}): Fact {
  const text = `${service} CPU 94%, usually 6%`;
  return {
    part: 'anomaly',
    signal: 'metrics',
    measure: 'CPU',
    time: ONSET,
    until: null,
    value: 0.94,
    usual: 0.06,
    unit: 'share',
    text,
    related: [],
    ...fields,
  };
}

function suspect(service: string, rank: number, names: string[]): Suspect {
  const parts = { anomaly: 4 / (rank + 1), deploy: rank === 0 ? 1 : 0, logs: 0, contradiction: rank === 1 ? -0.5 : 0 };
  const state = rank === 0 ? 'abnormal' : rank < 3 ? 'affected' : 'healthy';
  return {
    service,
    kind: 'service',
    harm: null,
    parts,
    score: parts.anomaly + parts.deploy + parts.contradiction,
    state,
    since: state === 'healthy' ? null : ONSET + rank * WINDOW_MS,
    inferred: false,
    facts: state === 'healthy' ? [] : [fact(service, { related: names.slice(rank + 1, 3) })],
  };
}

/** A made-up snapshot in which the first service broke after a deploy, and the next two, which call it, suffered. */
export function snapshotOf(
  names = ['cart', 'checkout', 'frontend', 'ads', 'search'],
  fields: Partial<Snapshot> = {},
): Snapshot {
  const cursor = START + COLUMNS * WINDOW_MS;
  const [culprit] = names;
  const rows = names.map((service, rank) => {
    const deviations = Array.from({ length: COLUMNS }, (_, column) =>
      column === 5 ? null : rank < 3 && column >= 24 + rank ? (2 * (column - 22)) / (rank + 1) : column % 3,
    );
    const values = deviations.map((deviation) => (deviation === null ? null : 20 + 2 * deviation));
    return { service, measure: 'p99 latency', unit: 'ms', usual: 20, values, deviations };
  });
  return {
    start: START,
    cursor,
    signals: { present: ['deployments', 'metrics', 'spans', 'logs'], missing: [] },
    verdict: {
      kind: 'culprit',
      contenders: [culprit],
      fault: 'cpu',
      summary: `${culprit} is the likely culprit.`,
      reason: null,
      notes: [],
    },
    diagnosis: null,
    episodes: [],
    onset: ONSET,
    ranking: names.map((service, rank) => suspect(service, rank, names)),
    heatmap: {
      start: START,
      windowMs: WINDOW_MS,
      firstOpen: COLUMNS - 1,
      revised: [7],
      rows: rows.toSorted((a, b) => (a.service < b.service ? -1 : 1)),
    },
    calls: names
      .slice(1)
      .map((name, index) =>
        index < 2
          ? { caller: name, callee: names[index], count: 900, errors: 45 }
          : { caller: names[Math.max(2, index >> 1)], callee: name, count: 300, errors: 0 },
      ),
    deployments: [
      {
        time: ONSET - 20_000,
        service: culprit,
        version: 'v2',
        instance: null,
        author: null,
        url: null,
        anomalyAt: ONSET,
      },
    ],
    newLogs: [
      {
        service: culprit,
        template: `${culprit} ran out of <*>`,
        example: `${culprit} ran out of threads`,
        firstSeen: ONSET + 8000,
        count: 31,
        isError: true,
        exception: null,
      },
    ],
    impact: null,
    runtime: {
      events: { deployments: 1, metrics: 4800, spans: 12_000, logs: 950 },
      late: 3,
      revised: 7,
      duplicates: 2,
      openTraces: 4,
      watermark: cursor - 2000,
      partitions: names.map((service, rank) => ({
        signal: 'spans',
        service,
        instance: null,
        watermark: cursor - 2000 + rank,
        allowanceMs: 2000,
        idle: false,
        late: rank === 0 ? 3 : 0,
        revised: rank === 0 ? 7 : 0,
      })),
    },
    ...fields,
  };
}
