/**
 * Weighs each message against the telemetry of the same incident. The training threads have no telemetry, so these
 * factors are set by reason and not learnt. They only tip a close call, apart from an all-clear that the data denies.
 */
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Post } from './context-features.js';
import type { Scores } from './labels.js';

const SUPPORTED_ODDS = 3;
const RECOVERY_LAG_MS = 120_000;
/** A fix takes about this long to show. */
const FIX_TO_RECOVERY_MS = 300_000;

/** Whether the impact went on well after `time`. The engine calls a recovery only once it has held, hence the lag. */
export function impactOutlasts({ impact, start, cursor }: Snapshot, time: number): boolean {
  if (!impact) return false;
  return time < (impact.recoveredAt ?? cursor) - Math.min(RECOVERY_LAG_MS, (cursor - start) / 10);
}

function raised(probability: number, isSupported: boolean): number {
  return isSupported ? (probability * SUPPORTED_ODDS) / (1 + probability * (SUPPORTED_ODDS - 1)) : probability;
}

export function weighedByTelemetry(scores: Scores, { text, time }: Post, snapshot: Snapshot): Scores {
  const { verdict, deployments, impact } = snapshot;
  const words = new Set(text.toLowerCase().match(/[\p{L}\p{N}]+(?:[._-][\p{L}\p{N}]+)*/gu));
  const suspectDeploys = deployments.filter(({ service }) => verdict.contenders.includes(service));
  const namesSuspect = [...verdict.contenders, ...suspectDeploys.map(({ version }) => version)].some((name) =>
    words.has(name.toLowerCase()),
  );
  const untilRecovery = (impact?.recoveredAt ?? Number.POSITIVE_INFINITY) - time;
  return {
    ...scores,
    cause: raised(scores.cause, namesSuspect),
    mitigation: raised(scores.mitigation, namesSuspect && untilRecovery >= 0 && untilRecovery <= FIX_TO_RECOVERY_MS),
    all_clear: impactOutlasts(snapshot, time) ? 0 : raised(scores.all_clear, untilRecovery <= 0),
  };
}
