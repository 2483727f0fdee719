/** Turns the engine's state into a snapshot: the ranking's verdict, and the observations beside it. */
import type { State } from '../engine/state.js';
import { TABLE_NAMES } from '../engine/tables.js';
import { withOpenTraces } from '../engine/traces/open-traces.js';
import type { ScorerName, Suspect } from '../ranking/result.js';
import { scoreClassically } from '../ranking/scoring/classic-scorer.js';
import { scoreByMagnitude } from '../ranking/scoring/default-scorer.js';
import { judge } from '../ranking/scoring/verdict.js';
import { survey } from '../ranking/survey.js';
import { buildHeatmap } from './heatmap.js';
import { deploymentsOf, impactOf, newLogsOf } from './observations.js';
import { runtimeOf } from './runtime.js';
import type { Snapshot } from './snapshot.js';

/** Counts the traces that are still open too, and leaves the state as it found it. */
export function takeSnapshot(state: State, scorer: ScorerName): Snapshot {
  return withOpenTraces(state, () => snapshotOf(state, scorer));
}

/** The default scorer's ranking as it would be if it had no such part. */
export function rankWithout(state: State, part: string): Suspect[] {
  return withOpenTraces(state, () => scoreByMagnitude(survey(state, part), part).ranking);
}

function snapshotOf(state: State, scorer: ScorerName): Snapshot {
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
