/** Changed behaviour spreads both ways along a call: a caller sends other requests, and a callee gives other answers. */
import { groupBy } from '../../common/group-by.js';
import { type Finding, overlap, strongestFirst } from '../finding.js';
import type { Scene } from '../scene.js';

/** A finding about an operation, with the service that its new paths called last, if most agree on one. */
export interface BehaviourChange {
  finding: Finding;
  lastCallee: number | null;
}

/** Two changes this close in time are taken to be one. */
const TOGETHER_MS = 10_000;
/** One caller that gives up after a call may have done so for reasons of its own. Two doing so point at the callee. */
const ONE_WITNESS = 0.4;

function together(a: Finding, b: Finding): boolean {
  return overlap(a, b) && Math.abs(a.since - b.since) <= TOGETHER_MS + a.vagueness + b.vagueness;
}

/** A service that only takes its known paths in other proportions is evidence against a caller that changed with it. */
function passUp({ graph, state }: Scene, finding: Finding, all: Finding[]): Finding[] {
  if (finding.explainedBy !== 'callers') return [];
  const sender = all.find(
    (other) => graph.callers[finding.service].includes(other.service) && together(other, finding),
  );
  if (!sender) return [];
  const text = `${state.services[sender.service].name} sends different requests: ${finding.fact.text}`;
  const related = [state.services[finding.service].name];
  return [
    {
      ...finding,
      service: sender.service,
      plot: undefined,
      explainedBy: 'callees',
      fact: { ...finding.fact, text, related },
    },
  ];
}

/** A request that now ends right after a call may have been given a bad answer, which leaves no trace in the callee. */
function passDown({ state }: Scene, changes: BehaviourChange[]): Finding[] {
  return [...groupBy(changes, ({ lastCallee }) => lastCallee)].flatMap(([callee, witnesses]) => {
    if (callee === null) return [];
    const findings = witnesses.map(({ finding }) => finding).sort(strongestFirst);
    const [first] = findings;
    const second = findings.find((other) => other.service !== first.service && overlap(other, first));
    const related = [first, ...(second ? [second] : [])].map(({ service }) => state.services[service].name);
    const text = `${related.join(' and ')} now stop${second ? '' : 's'} after calling ${state.services[callee].name}: ${first.fact.text}`;
    const strength = Math.min(first.strength, ONE_WITNESS * first.strength + (second?.strength ?? 0));
    return [
      {
        ...first,
        service: callee,
        strength,
        bystander: !second,
        fact: { ...first.fact, measure: `${first.fact.measure} at ${related[0]}`, text, related },
      },
    ];
  });
}

export function blameBehaviour(scene: Scene, changes: BehaviourChange[]): Finding[] {
  const findings = changes.map(({ finding }) => finding).sort(strongestFirst);
  return [...findings, ...findings.flatMap((finding) => passUp(scene, finding, findings)), ...passDown(scene, changes)];
}
