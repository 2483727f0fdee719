import { examplesOf, type Finding, type Scene } from './finding.js';
import { logGroupsOf, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';
import { sharesOfEvents, tallyOf } from './share-shift.js';

const EXCEPTION_WEIGHT = 1;
const ERROR_WEIGHT = 0.85;
/** A new line at an ordinary level is as likely to be a feature as a fault. */
const ORDINARY_WEIGHT = 0.3;

/** Kinds of line that became a much larger share of a service's log. This needs no traces. */
export function logFindings(scene: Scene): Finding[] {
  const { state } = scene;
  return state.services.flatMap((service) =>
    logGroupsOf(state, service).flatMap(({ first, lines }) => {
      if (lines.count === 0) return [];
      const reference = { trials: tallyOf(service.lines.baseline).trials, hits: tallyOf(lines.baseline).trials };
      const finding = shareFinding(scene, {
        service: service.id,
        part: 'logs',
        fault: first.isError || first.exception ? 'errors' : 'behaviour',
        // A caller logs its callee's failure too.
        inherited: true,
        felt: false,
        shares: sharesOfEvents(service.lines.windows, lines.windows, reference),
        direction: 1,
        weight: first.exception ? EXCEPTION_WEIGHT : first.isError ? ERROR_WEIGHT : ORDINARY_WEIGHT,
        describe: ({ since }, share) => ({
          lead: `${service.name} logged ${nameOfLog(state, first)} in ${share} of its lines`,
          signal: 'logs',
          measure: `log line ${nameOfLog(state, first)}`,
          logLine: first.example,
          ...examplesOf(lines, since),
        }),
      });
      return finding ?? [];
    }),
  );
}
