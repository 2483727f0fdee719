/**
 * Exceptions and early returns move no metric. They show as steps of an operation that vanish or appear.
 * What matters is whether the operation now takes a path that it never took. If it only takes its known paths in
 * other proportions, it is being sent different requests, and the change is its caller's.
 */
import { groupBy } from '../../common/group-by.js';
import { poolSeries, type Series, totalsBetween } from '../../engine/series/series.js';
import type { Operation, State } from '../../engine/state.js';
import { idOfStep, isLogStep } from '../../engine/traces/trace-measures.js';
import { type Finding, strongestFirst } from '../finding.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import type { Direction } from '../statistics/level-shift.js';
import {
  breaksTheRule,
  effectBetween,
  findShareShift,
  type ShareShift,
  surpriseBetween,
  TIMES_MORE_COMMON,
  tallyOf,
} from '../statistics/share-shift.js';
import { ORDINARY_SURPRISE, shareStrength } from '../statistics/strength.js';
import { quoted } from '../wording.js';
import { type BehaviourChange, blameBehaviour } from './behaviour-blame.js';
import { groupKey, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';

const KNOWN_PATHS_WEIGHT = 0.3;
/** A new call or an ordinary new line is more often a feature, or a service that has just started, than a fault. */
const MAX_FOR_AN_ADDITION = 0.8;
const STEPS_REPORTED = 3;

interface StepChange {
  key: number;
  step: Series;
  shift: ShareShift;
}

function isErrorStep(state: State, key: number): boolean {
  const id = idOfStep(key);
  return isLogStep(key) && state.logKinds[id].isError;
}

/** Whether a request had to open a connection says only how warm the pool was. */
function opensConnection({ operations }: State, key: number): boolean {
  return !isLogStep(key) && operations[idOfStep(key)].name.endsWith('connect');
}

function describeStep(
  state: State,
  operation: Operation,
  key: number,
): { deed: string } & Pick<Fact, 'signal' | 'related' | 'logLine'> {
  const id = idOfStep(key);
  if (isLogStep(key)) {
    const kind = state.logKinds[id];
    return { deed: `logged ${nameOfLog(state, kind)}`, signal: 'logs', related: [], logLine: kind.example };
  }
  const step = state.operations[id];
  if (step.service === operation.service) return { deed: `ran ${quoted(step.name)}`, signal: 'spans', related: [] };
  const callee = state.services[step.service].name;
  return { deed: `called ${quoted(step.name)} at ${callee}`, signal: 'spans', related: [callee] };
}

/** The operation's latest run shows a vanished step only if the step was not in it. */
function examplesOfStep(runs: Series, step: Series, direction: Direction): Pick<Fact, 'traceId' | 'usualTraceId'> {
  const [traceId, usualTraceId] = direction > 0 ? [step.lastTrace, runs.firstTrace] : [runs.lastTrace, step.firstTrace];
  const shows = direction > 0 || traceId !== step.lastTrace;
  return { ...(traceId && shows ? { traceId } : {}), ...(usualTraceId ? { usualTraceId } : {}) };
}

function stepChanges({ state, view }: Scene, { runs: allRuns, steps }: Operation): StepChange[] {
  const runs = view(allRuns);
  const baselineRuns = tallyOf(runs.baseline).trials;
  // Operations are negative here, to keep them apart from groups of log lines.
  const grouped = groupBy(
    [...steps.keys()].filter((key) => !opensConnection(state, key)),
    (key) => (isLogStep(key) ? groupKey(state, state.logKinds[idOfStep(key)]) : -1 - key),
  );
  const changes: StepChange[] = [];
  for (const keys of grouped.values()) {
    const [key] = keys;
    const step = poolSeries(keys.map((member) => view(steps.get(member) as Series)));
    const reference = { trials: baselineRuns, hits: Math.min(baselineRuns, tallyOf(step.baseline).trials) };
    if (step.count === runs.count && reference.hits === baselineRuns) continue;
    const shares = { windows: runs.windows, hits: step.windows, reference };
    // An error that stops is good news.
    for (const shift of [isErrorStep(state, key) ? null : findShareShift(shares, -1), findShareShift(shares, 1)]) {
      if (shift && shift.surprise > ORDINARY_SURPRISE) changes.push({ key, step, shift });
    }
  }
  return changes;
}

/** The same stretch as a shift in the share of runs that took a new path, and whom most of those called last. */
function newPaths({ paths }: Operation, shift: ShareShift): { shift: ShareShift; lastCallee: number | null } {
  const during = { trials: shift.during.trials, hits: 0 };
  const usual = { trials: shift.usual.trials, hits: 0 };
  const endings = new Map<number, number>();
  for (const { runs, lastCallee } of paths.values()) {
    const before =
      tallyOf(runs.baseline).trials + totalsBetween(runs.windows, Number.NEGATIVE_INFINITY, shift.since).count;
    const after = totalsBetween(runs.windows, shift.since, shift.until ?? Number.POSITIVE_INFINITY).count;
    const isNew = after / during.trials >= (TIMES_MORE_COMMON * before) / usual.trials;
    // Paths seen only once say how often normal times bring a new one (Good and Turing's estimate).
    if (isNew || before === 1) usual.hits += before;
    if (!isNew) continue;
    during.hits = Math.min(during.trials, during.hits + after);
    endings.set(lastCallee, (endings.get(lastCallee) ?? 0) + after);
  }

  const [lastCallee] = [...endings].find(([callee, runs]) => callee !== -1 && runs > during.hits / 2) ?? [null];
  // The paths were chosen for being new, so they cannot be surer than the step that drew our attention.
  const surprise = Math.min(surpriseBetween(during, usual), shift.surprise);
  return { shift: { ...shift, during, usual, surprise, effect: effectBetween(during, usual) }, lastCallee };
}

function changeOf(scene: Scene, operation: Operation, { key, step, shift }: StepChange): BehaviourChange | null {
  const { state } = scene;
  const paths = newPaths(operation, shift);
  const ofStep = shareStrength(shift, scene);
  const novel = Math.max(breaksTheRule(shift) ? ofStep : 0, shareStrength(paths.shift, scene));
  const reshuffled = KNOWN_PATHS_WEIGHT * ofStep;
  const limit = shift.direction > 0 && !isErrorStep(state, key) ? MAX_FOR_AN_ADDITION : Number.POSITIVE_INFINITY;
  const finding = shareFinding(shift, {
    service: operation.service,
    part: 'behaviour',
    fault: 'behaviour',
    strength: Math.min(limit, Math.max(novel, reshuffled)),
    explainedBy: novel >= reshuffled ? 'callees' : 'callers',
    describe(share) {
      const { deed, signal, related, logLine } = describeStep(state, operation, key);
      const examples = examplesOfStep(operation.runs, step, shift.direction);
      return {
        lead: `${state.services[operation.service].name} ${deed} in ${share} of ${quoted(operation.name)} requests`,
        measure: `requests that ${deed}`,
        signal,
        related,
        details: logLine === undefined ? examples : { logLine, ...examples },
      };
    },
  });
  return (
    finding && {
      finding,
      lastCallee: novel >= reshuffled && shift.direction < 0 && !isLogStep(key) ? paths.lastCallee : null,
    }
  );
}

export function behaviourFindings(scene: Scene): Finding[] {
  const changes = scene.state.operations
    .filter(({ runs }) => runs.count > 0)
    .flatMap((operation) =>
      stepChanges(scene, operation)
        .map((change) => changeOf(scene, operation, change))
        .filter((change) => change !== null)
        .sort((a, b) => strongestFirst(a.finding, b.finding))
        .slice(0, STEPS_REPORTED),
    );
  return blameBehaviour(scene, changes);
}
