/** Faults of a service that is running: it throws, runs short of a resource, or falls behind its queue. */

import { formatDuration, formatList } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { STRIDE } from '../../engine/series/layout.js';
import { meansOf, windowsBetween } from '../../engine/series/series.js';
import { isResourceFault, TROUBLE } from '../finding.js';
import type { Harm } from '../harm/harm.js';
import { SCORING } from '../parameters.js';
import { isTimed } from '../scoring/weighing.js';
import { errorFact, errorPhrase, ownErrors } from './errors.js';
import type { Explainer } from './inquiry.js';
import { valueAndUsual } from './inquiry.js';

/** A resource explains the harm if its finding is this strong, and its use this many times the usual. */
const [TELLING, FAR_MORE] = [1.5, 1.3];
/** An error explains failures only if it came with this share of them. */
const OF_THE_FAILURES = 0.25;

export const sharedHost: Explainer = ({ blames: [blame], service }) =>
  blame?.route !== 'host'
    ? null
    : {
        fault: 'host',
        does: `is the host that ${formatList(blame.fact.related)} share, and each of them ${blame.part === 'added_time' ? 'has slowed' : 'is failing'} there`,
        next: `Drain ${service.name} so that they move elsewhere, then look at its CPU, disk and network.`,
        facts: [blame.fact],
      };

/** How fast the wait grows. A depth's own sentence gives its growth. */
function growthOfWait({ fact, plot }: Harm): string {
  if (!plot?.logarithmic || fact.until !== null) return '';
  const windows = windowsBetween(plot.windows, fact.time, null);
  const waits = meansOf(windows, true);
  const perMinute = (60_000 * (waits[waits.length - 1] - waits[0])) / (windows[windows.length - STRIDE] - windows[0]);
  return perMinute > 0 ? `: each minute adds ${formatDuration(perMinute)} to the wait` : '';
}

export const fallenBehind: Explainer = ({ blames, harms, service }) => {
  const backlog = harms.find(({ kind, service: at }) => kind === 'backlog' && at === service.id);
  if (!backlog || blames[0]?.part === 'failed_requests') return null;
  const hasStopped = harms.some(({ kind, fact }) => kind === 'backlog' && fact.value === 0);
  return {
    fault: 'backlog',
    does: hasStopped
      ? 'has stopped working through its queue, while producers go on adding to the backlog'
      : `takes messages from its queue more slowly than they are added, so the backlog grows${growthOfWait(backlog)}`,
    next: hasStopped
      ? `Restart ${service.name}, and look for a message or a call that it is stuck on.`
      : `Add consumers to ${service.name}, and look for what has slowed each message.`,
    facts: [backlog.fact],
  };
};

export const thrownError: Explainer = (inquiry) => {
  const { service, blames, findings } = inquiry;
  const [error] = ownErrors(inquiry);
  const isFailing =
    blames.some(({ part, share }) => part !== 'added_time' && share >= SCORING.secondCulprit) ||
    findings[0]?.fault === 'errors' ||
    findings[0]?.fact.logLine !== undefined;
  const failures = sumOf(
    blames.filter(({ part, fact }) => part === 'failed_requests' && fact.signal === 'spans'),
    'amount',
  );
  if (!error || !isFailing || error.count < OF_THE_FAILURES * failures) return null;
  return {
    fault: 'errors',
    does: `${error.thrown.type ? 'throws' : 'logs the new error'} ${errorPhrase(error)}`,
    next: `${error.thrown.frame ? 'Read the code at that frame' : 'Read that error in its log'}, and look for a change in the data or settings that reach ${service.name}.`,
    facts: [errorFact(inquiry, service.name, error)],
  };
};

const SHORTAGES = {
  cpu: ['CPU', 'Give it more CPU or instances, and profile it to see what is using the CPU.'],
  memory: ['memory', 'Restart it to buy time, and take a heap profile to find what grows.'],
  disk: ['disk', 'Find what is reading or writing so much on its node.'],
} as const;

/** One shortage drags others along, and which came first is seldom plain, so all are told. */
export const shortOfResource: Explainer = ({ findings, blames, service, harms }) => {
  // A busy CPU makes a service slow, not wrong: beside errors it is more likely the cost of failing.
  const isFailing = blames[0]?.part === 'failed_requests' || blames[0]?.part === 'new_errors';
  if (harms.length === 0 && isTimed(service)) return null;
  const telling = findings.filter(
    (each) =>
      isResourceFault(each) &&
      each.strength >= (each === findings[0] ? TROUBLE : TELLING) &&
      each.fact.value >= FAR_MORE * (each.fact.usual ?? 0) &&
      !(isFailing && each.fault === 'cpu'),
  );
  const short = [...groupBy(telling, ({ fault }) => fault).values()].map(([strongest]) => strongest);
  if (short.length === 0) return null;
  const told = short.map(({ fault }) => SHORTAGES[fault as keyof typeof SHORTAGES]);
  const readings = short.map(({ fact }) => `its ${fact.measure} rose to ${valueAndUsual(fact)}`);
  return {
    fault: short[0].fault,
    does: `uses far more ${formatList(told.map(([name]) => name))} than it did: ${readings.join(', and ')}`,
    next: told[0][1],
    facts: short.map(({ fact }) => fact),
  };
};
