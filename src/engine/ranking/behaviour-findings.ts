/** Exceptions and early returns move no metric. They show as steps of an operation that vanish or appear. */
import { poolSeries, type Series } from '../series.js';
import type { Fact } from '../snapshot.js';
import type { Operation, State } from '../state.js';
import { stepOf } from '../trace-measures.js';
import type { Finding, Scene } from './finding.js';
import type { Direction } from './level-shift.js';
import { groupBy, groupKey, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';
import { sharesOfEvents, tallyOf } from './share-shift.js';

const VANISHED_WEIGHT = 1;
const APPEARED_WEIGHT = 0.7;

function describeStep(
  state: State,
  operation: Operation,
  key: number,
): { verb: string; object: string; fact: Pick<Fact, 'signal' | 'related' | 'logLine'> } {
  const { what, id } = stepOf(key);
  if (what === 'log') {
    const kind = state.logKinds[id];
    return {
      verb: 'logged',
      object: nameOfLog(state, kind),
      fact: { signal: 'logs', related: [], logLine: kind.example },
    };
  }
  const step = state.operations[id];
  if (step.service === operation.service)
    return { verb: 'ran', object: step.name, fact: { signal: 'spans', related: [] } };
  const callee = state.services[step.service].name;
  return { verb: 'called', object: `${callee} ${step.name}`, fact: { signal: 'spans', related: [callee] } };
}

/** The operation's latest run shows a vanished step only if the step was not in it. */
function examplesOfStep(runs: Series, step: Series, direction: Direction): Pick<Fact, 'traceId' | 'usualTraceId'> {
  const [traceId, usualTraceId] = direction > 0 ? [step.lastTrace, runs.firstTrace] : [runs.lastTrace, step.firstTrace];
  const shows = direction > 0 || traceId !== step.lastTrace;
  return { ...(traceId && shows ? { traceId } : {}), ...(usualTraceId ? { usualTraceId } : {}) };
}

function findingsOf(scene: Scene, operation: Operation): Finding[] {
  const { state } = scene;
  const { runs } = operation;
  const baselineRuns = tallyOf(runs.baseline).trials;
  const steps = groupBy(operation.steps, ([key]) => {
    const { what, id } = stepOf(key);
    return what === 'log' ? `log ${groupKey(state, state.logKinds[id])}` : id;
  });
  const findings: Finding[] = [];
  for (const members of steps.values()) {
    const step = poolSeries(members.map(([, series]) => series));
    const reference = { trials: baselineRuns, hits: Math.min(baselineRuns, tallyOf(step.baseline).trials) };
    if (step.count === runs.count && reference.hits === baselineRuns) continue;
    const shares = sharesOfEvents(runs.windows, step.windows, reference);
    for (const direction of [-1, 1] as const) {
      const finding = shareFinding(scene, {
        service: operation.service,
        part: 'behaviour',
        fault: 'behaviour',
        // A caller takes another path when its callee gives it a different answer.
        inherited: true,
        felt: false,
        shares,
        direction,
        weight: direction < 0 ? VANISHED_WEIGHT : APPEARED_WEIGHT,
        describe(_, share) {
          const { verb, object, fact } = describeStep(state, operation, members[0][0]);
          return {
            lead: `${state.services[operation.service].name} ${operation.name} ${verb} ${object} in ${share} of requests`,
            measure: `${operation.name} ${verb} ${object}`,
            ...fact,
            ...examplesOfStep(runs, step, direction),
          };
        },
      });
      if (finding) findings.push(finding);
    }
  }
  return findings;
}

export function behaviourFindings(scene: Scene): Finding[] {
  return scene.state.operations
    .filter(({ runs }) => runs.count > 0)
    .flatMap((operation) => findingsOf(scene, operation));
}
