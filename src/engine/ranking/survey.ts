import { CallGraph } from '../call-graph.js';
import { compareText } from '../robust.js';
import type { State } from '../state.js';
import { behaviourFindings } from './behaviour-findings.js';
import { failureFindings } from './failure-findings.js';
import type { Finding, Scene } from './finding.js';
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
  // Rounding stops the last bits of two equal strengths, such as one metric in two units, from deciding their order.
  for (const finding of findings) finding.strength = Math.round(finding.strength * 1e6) / 1e6;
  findings.sort((a, b) => b.strength - a.strength || compareText(a.fact.text, b.fact.text) || a.since - b.since);
  const findingsOf: Finding[][] = state.services.map(() => []);
  for (const finding of findings) findingsOf[finding.service].push(finding);
  return { ...scene, findings, findingsOf };
}
