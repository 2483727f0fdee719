/**
 * Exceptions and early returns move no metric. They show as steps of an operation that vanish or appear.
 * What matters is whether the operation now takes a path that it never took. If it only takes its known paths in
 * other proportions, it is being sent different requests, and the change is its caller's.
 */
import { groupBy } from '../group-by.js';
import { poolSeries, type Series, totalsBetween } from '../series.js';
import type { Fact } from '../snapshot.js';
import type { Operation, State } from '../state.js';
import { idOfStep, isLogStep } from '../trace-measures.js';
import { type BehaviourChange, blameBehaviour } from './behaviour-blame.js';
import { type Finding, type Scene, strongestFirst } from './finding.js';
import type { Direction } from './level-shift.js';
import { groupKey, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';
import {
  breaksTheRule,
  compareTallies,
  findShareShift,
  type ShareShift,
  sharesOfEvents,
  TIMES_MORE_COMMON,
  tallyOf,
} from './share-shift.js';
import { ORDINARY_SURPRISE, shareStrength } from './strength.js';

const KNOWN_PATHS_WEIGHT = 0.3;
/** A new call or an ordinary new line is more often a feature, or a service that has just started, than a fault. */
const MOST_FOR_AN_ADDITION = 0.8;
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
  if (step.service === operation.service) return { deed: `ran ${step.name}`, signal: 'spans', related: [] };
  const callee = state.services[step.service].name;
  return { deed: `called ${callee} ${step.name}`, signal: 'spans', related: [callee] };
}

/** The operation's latest run shows a vanished step only if the step was not in it. */
function examplesOfStep(runs: Series, step: Series, direction: Direction): Pick<Fact, 'traceId' | 'usualTraceId'> {
  const [traceId, usualTraceId] = direction > 0 ? [step.lastTrace, runs.firstTrace] : [runs.lastTrace, step.firstTrace];
  const shows = direction > 0 || traceId !== step.lastTrace;
  return { ...(traceId && shows ? { traceId } : {}), ...(usualTraceId ? { usualTraceId } : {}) };
}

function stepChanges(state: State, { runs, steps }: Operation): StepChange[] {
  const baselineRuns = tallyOf(runs.baseline).trials;
  const grouped = groupBy(steps, ([key]) => {
    const id = idOfStep(key);
    return isLogStep(key) ? `log ${groupKey(state, state.logKinds[id])}` : id;
  });
  return [...grouped.values()].flatMap((members) => {
    const [[key]] = members;
    const step = poolSeries(members.map(([, series]) => series));
    const reference = { trials: baselineRuns, hits: Math.min(baselineRuns, tallyOf(step.baseline).trials) };
    if (step.count === runs.count && reference.hits === baselineRuns) return [];
    const shares = sharesOfEvents(runs.windows, step.windows, reference);
    // An error that stops is good news.
    const directions: Direction[] = isErrorStep(state, key) ? [1] : [-1, 1];
    return directions
      .flatMap((direction) => findShareShift(shares, direction) ?? [])
      .map((shift) => ({ key, step, shift }));
  });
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
  const compared = compareTallies(during, usual, 1);
  const [lastCallee] = [...endings].find(([callee, runs]) => callee !== -1 && runs > during.hits / 2) ?? [null];
  // The paths were chosen for being new, so they cannot be surer than the step that drew our attention.
  return { shift: { ...shift, ...compared, surprise: Math.min(compared.surprise, shift.surprise) }, lastCallee };
}

function changeOf(scene: Scene, operation: Operation, { key, step, shift }: StepChange): BehaviourChange | null {
  const { state } = scene;
  const paths = newPaths(operation, shift);
  const ofStep = shareStrength(shift, scene);
  const novel = Math.max(breaksTheRule(shift) ? ofStep : 0, shareStrength(paths.shift, scene));
  const reshuffled = KNOWN_PATHS_WEIGHT * ofStep;
  const limit = shift.direction > 0 && !isErrorStep(state, key) ? MOST_FOR_AN_ADDITION : Number.POSITIVE_INFINITY;
  const finding = shareFinding(shift, {
    service: operation.service,
    part: 'behaviour',
    fault: 'behaviour',
    strength: Math.min(limit, Math.max(novel, reshuffled)),
    explainedBy: novel >= reshuffled ? 'callees' : 'callers',
    felt: false,
    describe(share) {
      const { deed, ...fact } = describeStep(state, operation, key);
      return {
        lead: `${state.services[operation.service].name} ${deed} in ${share} of ${operation.name} requests`,
        measure: `requests that ${deed}`,
        ...fact,
        ...examplesOfStep(operation.runs, step, shift.direction),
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
      stepChanges(scene.state, operation)
        .flatMap((change) => (change.shift.surprise > ORDINARY_SURPRISE && changeOf(scene, operation, change)) || [])
        .sort((a, b) => strongestFirst(a.finding, b.finding))
        .slice(0, STEPS_REPORTED),
    );
  return blameBehaviour(scene, changes);
}
