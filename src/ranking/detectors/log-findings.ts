/** Kinds of line that became a much larger share of a service's log, and warnings that normal times never had. */

import { counted } from '../../common/format.js';
import { STRIDE } from '../../engine/series/layout.js';
import type { Service } from '../../engine/state.js';
import { examplesOf, type Finding } from '../finding.js';
import { SCORING } from '../parameters.js';
import { isRelayed } from '../relayed-errors.js';
import type { Scene } from '../scene.js';
import { breaksTheRule, findShareShift, tallyOf } from '../statistics/share-shift.js';
import { shareStrength } from '../statistics/strength.js';
import { type LogGroup, nameOfLog } from './log-groups.js';
import { shareFinding } from './share-findings.js';

const ERROR_WEIGHT = 0.85;
/** A new line at an ordinary level is as likely to be a feature as a fault. */
const ORDINARY_WEIGHT = 0.3;
const MAX_FOR_ORDINARY = 0.8;
const NEW_WARNING = 0.3;

function findingOf(scene: Scene, service: Service, { first, lines }: LogGroup): Finding | null {
  if (lines.count === 0) return null;
  const reference = { trials: tallyOf(service.lines.baseline).trials, hits: tallyOf(lines.baseline).trials };
  const shift = findShareShift(
    { windows: scene.view(service.lines).windows, hits: scene.view(lines).windows, reference },
    1,
  );
  // An ordinary line's share also grows when other lines stop, which says nothing about this one.
  if (!shift || (!first.isError && !breaksTheRule(shift))) return null;
  const strength = shareStrength(shift, scene);
  return shareFinding(shift, {
    service: service.id,
    part: 'logs',
    fault: first.isError ? 'errors' : 'behaviour',
    strength: first.isError
      ? strength * (isRelayed(first.example) ? SCORING.relayed : first.exception ? 1 : ERROR_WEIGHT)
      : Math.min(MAX_FOR_ORDINARY, ORDINARY_WEIGHT * strength),
    // A caller logs its callee's failure too.
    explainedBy: 'callees',
    describe(share) {
      const name = nameOfLog(scene.state, first);
      return {
        lead: `${service.name} logged ${name} in ${share} of its lines`,
        signal: 'logs',
        measure: `log line ${name}`,
        details: { logLine: first.example, ...examplesOf(lines, shift.since, shift.until) },
      };
    },
  });
}

/** It is no harm, but where nothing else is odd, it is the best lead. The latest is likeliest to be what was noticed. */
function newWarning({ state, from, now }: Scene, service: Service, { first, lines }: LogGroup): Finding | null {
  if (
    !(first.isWarning || first.isError) ||
    lines.count === 0 ||
    lines.baseline.length > 0 ||
    service.lines.baseline.length === 0
  )
    return null;
  const [since, until] = [lines.windows[0], lines.windows[lines.windows.length - STRIDE]];
  if (since < from || since > now) return null;
  const name = nameOfLog(state, first);
  const text = `${service.name} logged ${name} ${lines.count === 1 ? 'once' : counted(lines.count, 'time')}, and never before`;
  return {
    service: service.id,
    part: 'logs',
    fault: first.isError ? 'errors' : 'other',
    strength: NEW_WARNING * (first.isError ? 2 : 1) * (1 + (until - from) / (now - from + 1)),
    explainedBy: 'callees',
    since,
    until,
    vagueness: 0,
    fromStart: false,
    fact: {
      signal: 'logs',
      measure: `log line ${name}`,
      time: since,
      until,
      value: lines.count,
      usual: null,
      unit: '',
      text,
      related: [],
      logLine: first.example,
    },
  };
}

export function logFindings(scene: Scene): Finding[] {
  return scene.state.services.flatMap((service) =>
    scene.logGroups[service.id].flatMap(
      (group) => findingOf(scene, service, group) ?? newWarning(scene, service, group) ?? [],
    ),
  );
}
