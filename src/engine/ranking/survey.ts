import { CallGraph } from '../call-graph.js';

import type { State } from '../state.js';
import { behaviourFindings } from './behaviour-findings.js';
import { failureFindings } from './failure-findings.js';
import { type Finding, type Scene, strongestFirst } from './finding.js';
import { findNewSources } from './instances.js';
import { logFindings } from './log-findings.js';
import { metricFindings } from './metric-findings.js';
import { silenceFindings } from './silence-findings.js';
import { timingFindings } from './timing-findings.js';

/** Everything abnormal at the cursor, before anyone is blamed for it. */
export interface Survey extends Scene {
  /** Strongest first. */
  findings: Finding[];
  /** The same, by service id. */
  findingsOf: Finding[][];
}

export function survey(state: State): Survey {
  const now = Math.max(state.start, ...state.services.map(({ lastSeen }) => lastSeen).filter(Number.isFinite));
  const scene: Scene = { state, graph: new CallGraph(state), now, newSources: findNewSources(state) };
  const measured = [metricFindings, timingFindings, failureFindings, behaviourFindings, logFindings].flatMap((find) =>
    find(scene),
  );
  const findings = [...measured, ...silenceFindings(scene, measured)];
  findings.sort(strongestFirst);
  const findingsOf: Finding[][] = state.services.map(() => []);
  for (const finding of findings) findingsOf[finding.service].push(finding);
  return { ...scene, findings, findingsOf };
}
