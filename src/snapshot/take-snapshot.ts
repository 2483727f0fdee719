/** Turns the engine's state into a snapshot: the ranking's verdict, and the observations beside it. */

import type { State } from '../engine/state.js';
import { missingSignals } from '../engine/state.js';
import { TABLE_NAMES } from '../engine/tables.js';
import { withOpenTraces } from '../engine/traces/open-traces.js';
import type { RankOptions } from '../ranking/rank.js';
import { rank } from '../ranking/rank.js';
import { buildHeatmap } from './heatmap.js';
import { deploymentsOf, newLogsOf } from './observations.js';
import { runtimeOf } from './runtime.js';
import type { Snapshot } from './snapshot.js';

export interface SnapshotOptions extends RankOptions {
  /** What is known to be missing from the telemetry, as sentences. */
  gaps?: string[];
}

/** Counts the traces that are still open too, and leaves the state as it found it. */
export function takeSnapshot(state: State, options: SnapshotOptions = {}): Snapshot {
  return withOpenTraces(state, () => snapshotOf(state, options));
}

function snapshotOf(state: State, options: SnapshotOptions): Snapshot {
  const cursor = Number.isFinite(state.cursor) ? state.cursor : state.start;
  const { judgement, verdict, diagnosis, episodes, onset, ranking, impact } = rank(state, options);
  const { survey } = judgement;
  const missing = missingSignals(state);
  const runtime = runtimeOf(state);
  verdict.notes.push(...(options.gaps ?? []));
  return {
    start: state.start,
    cursor,
    signals: { present: TABLE_NAMES.filter((table) => !missing.includes(table)).sort(), missing },
    verdict,
    diagnosis,
    episodes,
    onset,
    ranking,
    heatmap: buildHeatmap(judgement, cursor, runtime.watermark),
    calls: survey.graph.calls,
    deployments: deploymentsOf(judgement),
    newLogs: newLogsOf(survey),
    impact,
    runtime,
  };
}
