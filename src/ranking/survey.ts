/** Runs every detector of oddities, and sorts what they find by suspect. */

import { behaviourFindings } from './detectors/behaviour-findings.js';
import { blameCalls } from './detectors/call-blame.js';
import { failureFindings, unansweredCalls } from './detectors/failure-findings.js';
import { logFindings } from './detectors/log-findings.js';
import { metricFindings } from './detectors/metric-findings.js';
import { silenceFindings } from './detectors/silence-findings.js';
import { timingFindings } from './detectors/timing-findings.js';
import { type Finding, firstOfTheStrong, strongestFirst, TROUBLE } from './finding.js';
import type { Scene } from './scene.js';

/** Everything abnormal at the cursor, before anyone is blamed for it. */
export interface Survey extends Scene {
  /** Strongest first. */
  findings: Finding[];
  /** The same, by service id. */
  findingsOf: Finding[][];
  /** The services that went wrong, by id. */
  troubled: Map<number, Finding>;
}

function surveyOf(scene: Scene, without?: string): Survey {
  const { state } = scene;
  const counts = ({ part, service }: Finding): boolean => part !== without && scene.isJudged(service);
  const timing = timingFindings(scene);
  const own = metricFindings(scene)
    .concat(timing.findings, failureFindings(scene), behaviourFindings(scene), logFindings(scene))
    .filter(counts);
  const known = [...own, ...silenceFindings(scene, own).filter(counts)];
  const ofCalls = [timing.calls, unansweredCalls(scene)].flatMap((calls) =>
    blameCalls(scene, calls, known).filter(counts),
  );
  const findings = [...known, ...ofCalls].sort(strongestFirst);
  const findingsOf: Finding[][] = state.services.map(() => []);
  for (const finding of findings) findingsOf[finding.service].push(finding);
  const troubled = new Map<number, Finding>();
  for (const { id } of scene.graph.services) {
    if (findingsOf[id][0]?.strength >= TROUBLE) troubled.set(id, firstOfTheStrong(findingsOf[id]) as Finding);
  }
  return { ...scene, findings, findingsOf, troubled };
}

/** A short recording's episodes all see the whole scene, and share its survey. */
const surveys = new WeakMap<Scene, Survey>();

/** `without` names a part whose evidence is left out, to measure what it adds. It is the same for each use of a scene. */
export function survey(scene: Scene, without?: string): Survey {
  const found = surveys.get(scene) ?? surveyOf(scene, without);
  surveys.set(scene, found);
  return found;
}
