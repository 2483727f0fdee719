/** Findings from spans' error flags: failures that began in a service, that passed through it, and calls that got no answer. */
import type { Series } from '../../engine/series/series.js';
import type { Instance } from '../../engine/state.js';
import { examplesOf, type Finding, instanceOf, type Scene } from '../finding.js';
import { pooledStandIns, subjectOf, wholeHistory } from '../instances.js';
import { findShareShift, tallyOf } from '../statistics/share-shift.js';
import { shareStrength } from '../statistics/strength.js';
import { type CallEvidence, evidenceOfCalls } from './call-blame.js';
import { shareFinding } from './share-findings.js';

interface Failures {
  of(source: Instance): Series | undefined;
  /** Whether a callee's failure may be behind it. */
  inherited: boolean;
  measure: string;
  /** What follows the service's name, around the share. */
  phrase(share: string): string;
}

const INHERITED_WEIGHT = 0.5;

function failureFinding(scene: Scene, source: Instance, { of, inherited, measure, phrase }: Failures): Finding | null {
  const series = of(source);
  if (!series || series.sum === 0) return null;
  const siblings = pooledStandIns(scene, source, of);
  const reference = tallyOf(siblings ? wholeHistory(siblings) : series.baseline);
  const shift = findShareShift({ windows: series.windows, hits: null, reference }, 1);
  if (!shift) return null;
  return shareFinding(shift, {
    service: source.service,
    part: 'errors',
    fault: 'errors',
    strength: (inherited ? INHERITED_WEIGHT : 1) * shareStrength(shift, scene),
    explainedBy: inherited ? 'callees' : null,
    felt: inherited,
    againstSiblings: siblings !== null && siblings.count > 0,
    describe: (share) => ({
      lead: `${subjectOf(scene, source)} ${phrase(share)}`,
      signal: 'spans',
      measure,
      details: { ...instanceOf(source), ...examplesOf(series, shift.since, siblings ?? series) },
    }),
  });
}

const OWN: Failures = {
  of: ({ ownFailures }) => ownFailures,
  inherited: false,
  measure: 'failures that began here',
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
    scene.state.sources.map((source) => failureFinding(scene, source, failures)).filter((finding) => finding !== null),
  );
}

export function unansweredCalls(scene: Scene): CallEvidence[] {
  return evidenceOfCalls(scene, 'unanswered', (source, callee) => {
    const { name, observed } = scene.state.services[callee];
    return failureFinding(scene, source, {
      of: ({ links }) => links.get(callee)?.unanswered,
      inherited: false,
      measure: `failed calls to ${name}`,
      phrase: (share) => `got ${observed ? 'no answer' : 'an error'} from ${name} on ${share} of its calls`,
    });
  });
}
