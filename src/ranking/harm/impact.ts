/** Chooses, from all of an episode's harm, what people felt. */

import { formatClock } from '../../common/format.js';
import { overlap } from '../finding.js';
import type { Impact } from '../result.js';
import type { Scene } from '../scene.js';
import { tookSentence } from '../wording.js';
import type { Episode } from './episodes.js';
import type { Harm } from './harm.js';
import { factOf } from './harm.js';

/** Harm that is this share as grave as the worst is worth telling if it is nearer to the users, or names a route. */
const GRAVE_ENOUGH = 0.4;
const FAR_FROM_USUAL = 3;
const SAME_MOMENT_MS = 10_000;

/** The symptom may have eased while a service behind it is still far from usual, and that is no recovery. */
function isUnmended({ served, until, fact: { value, usual } }: Harm): boolean {
  return served && until === null && usual !== null && value > FAR_FROM_USUAL * usual;
}

/** Of two harms at one service. A metric's figure is a statistic, which its own sentence has to name. */
function areSameRequests(a: Harm, b: Harm): boolean {
  return (
    a.fact.signal !== 'metrics' &&
    a.fact.signal === b.fact.signal &&
    a.operation === b.operation &&
    a.fact.related[0] === b.fact.related[0]
  );
}

export function impactOf(scene: Scene, { harms, since, until }: Episode): Impact {
  const { state, graph, symptom } = scene;
  const merit = ({ service, served, kind, gravity, operation }: Harm): number =>
    (served ? 8 : 0) +
    (service === symptom?.service ? 8 : 0) +
    (graph.callers[service].length === 0 && graph.callees[service].length > 0 ? 4 : 0) +
    (kind === 'latency' ? 0 : 1) +
    (operation === undefined ? 0 : 0.2) +
    (gravity >= GRAVE_ENOUGH * harms[0].gravity ? 2 : 0) +
    gravity;
  const during = harms.filter((harm) => overlap(harm, { since, until }));
  const felt = during.toSorted((a, b) => merit(b) - merit(a));
  const [worst] = felt;
  const slow =
    worst.kind === 'errors'
      ? felt.find(
          ({ kind, service, served, gravity }) =>
            kind === 'latency' && served && service === worst.service && gravity >= GRAVE_ENOUGH,
        )
      : undefined;
  const isSame = slow && areSameRequests(slow, worst);
  const [first, second] = slow && slow.since < worst.since - SAME_MOMENT_MS ? [slow, worst] : [worst, slow];
  const later = second && second.since - first.since > SAME_MOMENT_MS ? `from ${formatClock(second.since)} ` : '';
  const also =
    second &&
    later +
      (isSame && second === slow
        ? tookSentence('they', slow.fact.value, slow.fact.usual ?? 0, slow.fact.unit)
        : second.fact.text);
  return {
    service: state.services[worst.service].name,
    fact: factOf(worst),
    text: also ? `${first.fact.text}, and ${also}` : worst.fact.text,
    since: Math.max(since, first.since),
    recoveredAt: during.some(isUnmended) ? null : until,
  };
}
