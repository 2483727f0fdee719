import type { Service } from '../../engine/state.js';
import { examplesOf, type Finding, type Scene } from '../finding.js';
import { breaksTheRule, findShareShift, tallyOf } from '../statistics/share-shift.js';
import { shareStrength } from '../statistics/strength.js';
import { type LogGroup, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';

const ERROR_WEIGHT = 0.85;
/** A new line at an ordinary level is as likely to be a feature as a fault. */
const ORDINARY_WEIGHT = 0.3;
const MAX_FOR_ORDINARY = 0.8;

function findingOf(scene: Scene, service: Service, { first, lines }: LogGroup): Finding | null {
  if (lines.count === 0) return null;
  const reference = { trials: tallyOf(service.lines.baseline).trials, hits: tallyOf(lines.baseline).trials };
  const shift = findShareShift({ windows: service.lines.windows, hits: lines.windows, reference }, 1);
  // An ordinary line's share also grows when other lines stop, which says nothing about this one.
  if (!shift || (!first.isError && !breaksTheRule(shift))) return null;
  const strength = shareStrength(shift, scene);
  return shareFinding(shift, {
    service: service.id,
    part: 'logs',
    fault: first.isError ? 'errors' : 'behaviour',
    strength: first.isError
      ? strength * (first.exception ? 1 : ERROR_WEIGHT)
      : Math.min(MAX_FOR_ORDINARY, ORDINARY_WEIGHT * strength),
    // A caller logs its callee's failure too.
    explainedBy: 'callees',
    felt: false,
    describe(share) {
      const name = nameOfLog(scene.state, first);
      return {
        lead: `${service.name} logged ${name} in ${share} of its lines`,
        signal: 'logs',
        measure: `log line ${name}`,
        details: { logLine: first.example, ...examplesOf(lines, shift.since) },
      };
    },
  });
}

/** Kinds of line that became a much larger share of a service's log. This needs no traces. */
export function logFindings(scene: Scene): Finding[] {
  return scene.state.services.flatMap((service) =>
    scene.logGroups[service.id].map((group) => findingOf(scene, service, group)).filter((finding) => finding !== null),
  );
}
