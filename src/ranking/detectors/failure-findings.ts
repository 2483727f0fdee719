/** Findings from spans' error flags: failures that began in a service, that passed through it, and calls that got no answer. */
import type { Series } from '../../engine/series/series.js';
import type { Instance } from '../../engine/state.js';
import { examplesOf, type Finding, instanceField } from '../finding.js';
import { pooledStandIns, subjectOf, wholeHistory } from '../instances.js';
import type { Scene } from '../scene.js';
import { findShareShift, tallyOf } from '../statistics/share-shift.js';
import { shareStrength } from '../statistics/strength.js';
import { OWN_FAILURES } from '../wording.js';
import { type CallEvidence, evidenceOfCalls } from './call-blame.js';
import { shareFinding } from './share-findings.js';

interface Failures {
  of(instance: Instance): Series | undefined;
  /** Whether a callee's failure may be behind it. */
  inherited: boolean;
  measure: string;
  /** What follows the service's name, around the share. */
  phrase(share: string): string;
}

const INHERITED_WEIGHT = 0.5;

function failureFinding(
  scene: Scene,
  instance: Instance,
  { of, inherited, measure, phrase }: Failures,
): Finding | null {
  const whole = of(instance);
  if (!whole || whole.sum === 0) return null;
  const series = scene.view(whole);
  const siblings = pooledStandIns(scene, instance, of);
  const reference = tallyOf(siblings ? wholeHistory(siblings) : series.baseline);
  const shift = findShareShift({ windows: series.windows, hits: null, reference }, 1);
  if (!shift) return null;
  return shareFinding(shift, {
    service: instance.service,
    part: 'errors',
    fault: 'errors',
    strength: (inherited ? INHERITED_WEIGHT : 1) * shareStrength(shift, scene),
    explainedBy: inherited ? 'callees' : null,
    againstSiblings: siblings !== null && siblings.count > 0,
    describe: (share) => ({
      lead: `${subjectOf(scene, instance)} ${phrase(share)}`,
      signal: 'spans',
      measure,
      details: { ...instanceField(instance), ...examplesOf(series, shift.since, shift.until, siblings ?? series) },
    }),
  });
}

const OWN: Failures = {
  of: ({ ownFailures }) => ownFailures,
  inherited: false,
  measure: OWN_FAILURES,
  phrase: (share) => `was the first to fail in ${share} of its requests`,
};
const ANY: Failures = {
  of: ({ failures }) => failures,
  inherited: true,
  measure: 'failed requests',
  phrase: (share) => `failed ${share} of its requests`,
};

export function failureFindings(scene: Scene): Finding[] {
  return [OWN, ANY].flatMap((failures) =>
    scene.state.instances
      .map((instance) => failureFinding(scene, instance, failures))
      .filter((finding) => finding !== null),
  );
}

export function unansweredCalls(scene: Scene): CallEvidence[] {
  return evidenceOfCalls(scene, 'unanswered', (instance, callee) => {
    const { name, observed, kind } = scene.state.services[callee];
    return failureFinding(scene, instance, {
      of: ({ links }) => links.get(callee)?.unanswered,
      inherited: false,
      measure: `failed calls to ${name}`,
      phrase: (share) =>
        `got ${observed && kind === 'service' ? 'no answer' : 'an error'} from ${name} on ${share} of its calls`,
    });
  });
}
