import { CallGraph } from '../call-graph.js';

import type { State } from '../state.js';
import { behaviourFindings } from './behaviour-findings.js';
import { blameCalls } from './call-blame.js';
import type { Trouble } from './circumstances.js';
import { failureFindings, unansweredCalls } from './failure-findings.js';
import { type Finding, overlap, type Scene, strongestFirst, TROUBLE } from './finding.js';
import { findStandIns } from './instances.js';
import { logFindings } from './log-findings.js';
import { metricFindings } from './metric-findings.js';
import { silenceFindings } from './silence-findings.js';
import { slowCalls, timingFindings } from './timing-findings.js';

/** Everything abnormal at the cursor, before anyone is blamed for it. */
export interface Survey extends Scene {
  /** Strongest first. */
  findings: Finding[];
  /** The same, by service id. */
  findingsOf: Finding[][];
  /** The services that went wrong, by id. */
  troubled: Map<number, Trouble>;
}

/** When a service's strongest finding began, or earlier if a finding nearly as strong runs into it. */
function troubleOf(findings: readonly Finding[]): Trouble | undefined {
  const [strongest] = findings;
  if (!strongest || strongest.strength < TROUBLE) return undefined;
  const strong = findings.filter(
    (finding) => finding.strength >= strongest.strength / 2.5 && overlap(finding, strongest),
  );
  const seen = strong.filter(({ fromStart }) => !fromStart);
  return (seen.length > 0 ? seen : strong).reduce((first, finding) => (finding.since < first.since ? finding : first));
}

export function survey(state: State): Survey {
  const now = Math.max(state.start, ...state.services.map(({ lastSeen }) => lastSeen).filter(Number.isFinite));
  const scene: Scene = { state, graph: new CallGraph(state), now, standIns: findStandIns(state) };
  const own = [metricFindings, timingFindings, failureFindings, behaviourFindings, logFindings].flatMap((find) =>
    find(scene),
  );
  const known = [...own, ...silenceFindings(scene, own)];
  const findings = [
    ...known,
    ...[slowCalls, unansweredCalls].flatMap((find) => blameCalls(scene, find(scene), known)),
  ].sort(strongestFirst);
  const findingsOf: Finding[][] = state.services.map(() => []);
  for (const finding of findings) findingsOf[finding.service].push(finding);
  const troubled = new Map<number, Trouble>();
  for (const { id } of scene.graph.services) {
    const trouble = troubleOf(findingsOf[id]);
    if (trouble) troubled.set(id, trouble);
  }
  return { ...scene, findings, findingsOf, troubled };
}
