import { buildHeatmap } from './heatmap.js';
import { deploymentsOf, impactOf, newLogsOf } from './observations.js';

import { scoreClassically } from './ranking/classic-scorer.js';
import { scoreByMagnitude } from './ranking/default-scorer.js';
import { survey } from './ranking/survey.js';
import { judge } from './ranking/verdict.js';
import { runtimeOf } from './runtime.js';
import type { ScorerName, Snapshot } from './snapshot.js';
import type { State } from './state.js';
import { TABLE_NAMES } from './tables.js';

export function takeSnapshot(state: State, scorer: ScorerName): Snapshot {
  const cursor = Number.isFinite(state.cursor) ? state.cursor : state.start;
  const found = survey(state);
  const signals = {
    present: TABLE_NAMES.filter((table) => state.events[table] > 0).sort(),
    missing: TABLE_NAMES.filter((table) => state.events[table] === 0).sort(),
  };
  const scoring = scorer === 'classic' ? scoreClassically(found) : scoreByMagnitude(found);
  const verdict = judge(state, scoring, signals.missing);
  const runtime = runtimeOf(state);
  const began = scoring.ranking
    .filter(({ service }) => verdict.contenders.includes(service))
    .flatMap(({ since }) => since ?? []);
  return {
    start: state.start,
    cursor,
    signals,
    verdict,
    onset: began[0] ?? null,
    ranking: scoring.ranking,
    heatmap: buildHeatmap(found, cursor, runtime.watermark),
    calls: found.graph.calls,
    deployments: deploymentsOf(found),
    newLogs: newLogsOf(found),
    impact: impactOf(found),
    runtime,
  };
}
