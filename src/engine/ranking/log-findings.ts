import { examplesOf, type Finding, type Scene } from './finding.js';
import { logGroupsOf, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';
import { breaksTheRule, findShareShift, sharesOfEvents, tallyOf } from './share-shift.js';
import { shareStrength } from './strength.js';

const ERROR_WEIGHT = 0.85;
/** A new line at an ordinary level is as likely to be a feature as a fault. */
const ORDINARY_WEIGHT = 0.3;
const MOST_FOR_ORDINARY = 0.8;

/** Kinds of line that became a much larger share of a service's log. This needs no traces. */
export function logFindings(scene: Scene): Finding[] {
  const { state } = scene;
  return state.services.flatMap((service) =>
    logGroupsOf(state, service).flatMap(({ first, lines }) => {
      if (lines.count === 0) return [];
      const reference = { trials: tallyOf(service.lines.baseline).trials, hits: tallyOf(lines.baseline).trials };
      const shift = findShareShift(sharesOfEvents(service.lines.windows, lines.windows, reference), 1);
      // An ordinary line's share also grows when other lines stop, which says nothing about this one.
      if (!shift || (!first.isError && !breaksTheRule(shift))) return [];

      const strength = shareStrength(shift, scene);
      const finding = shareFinding(shift, {
        service: service.id,
        part: 'logs',
        fault: first.isError ? 'errors' : 'behaviour',
        strength: first.isError
          ? strength * (first.exception ? 1 : ERROR_WEIGHT)
          : Math.min(MOST_FOR_ORDINARY, ORDINARY_WEIGHT * strength),
        // A caller logs its callee's failure too.
        explainedBy: 'callees',
        felt: false,
        describe: (share) => ({
          lead: `${service.name} logged ${nameOfLog(state, first)} in ${share} of its lines`,
          signal: 'logs',
          measure: `log line ${nameOfLog(state, first)}`,
          logLine: first.example,
          ...examplesOf(lines, shift.since),
        }),
      });
      return finding ?? [];
    }),
  );
}
