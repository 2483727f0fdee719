/** More requests than a service can serve, of every kind or of one that costs much. */

import { formatClock } from '../../common/format.js';
import type { Service } from '../../engine/state.js';
import { addedTime } from '../accounting/period.js';
import { overlap } from '../finding.js';
import { lengthOf } from '../harm/harm.js';
import { surgesAt } from '../notes.js';
import { HARM } from '../parameters.js';
import { rateRises } from '../statistics/count-rises.js';
import type { Rise } from '../statistics/rises.js';
import { quoted, times } from '../wording.js';
import type { Explainer, Inquiry } from './inquiry.js';
import { supporting } from './inquiry.js';

/** One route's traffic is noisier than the whole, so it must rise further, and become this share of the requests. */
const [ROUTE_RATIO, ROUTE_SHARE] = [3, 0.3];
const CLEARLY_BEFORE_MS = 5000;

function surgeAt({ survey, period }: Inquiry, service: Service): { rise: Rise; traffic: string } | undefined {
  const all = period.compare(service.served.failures).during.count;
  const ofRoutes = [...service.operations.values()]
    .filter(({ runs }) => runs.count > 0 && period.compare(runs).during.count >= ROUTE_SHARE * all)
    .flatMap(({ name, requests }) =>
      rateRises(
        requests.failures.windows,
        service.served.failures.windows[0],
        survey.now,
        { weight: 0, sum: 0 },
        ROUTE_RATIO,
      )
        .filter((rise) => rise.usual > 0 && lengthOf(rise) >= HARM.failingForMs)
        .map((rise) => ({ rise, traffic: `traffic on ${quoted(name)}` })),
    );
  return [...surgesAt(survey, service).map((rise) => ({ rise, traffic: 'traffic' })), ...ofRoutes].find(
    ({ rise }) => overlap(rise, period) && rise.since <= period.since + HARM.failingForMs,
  );
}

export const overwhelmed: Explainer = (inquiry) => {
  const { survey, service, period, blames } = inquiry;
  const surge = surgeAt(inquiry, service);
  if (!surge) return null;
  const { rise, traffic } = surge;
  // Quick failures bring retries, from callers and from users. A surge comes from outside, and comes first or slows it.
  const isSlow = blames[0]?.part === 'added_time' || addedTime(period.compare(service.served.duration)).added > 0;
  const entries = survey.graph.services.filter(({ id }) => survey.graph.callers[id].length === 0);
  if (!(isSlow || rise.since < period.since - CLEARLY_BEFORE_MS) || !entries.some((entry) => surgeAt(inquiry, entry)))
    return null;
  const rose = `rose to ${times(rise.level / rise.usual)} the usual`;
  const fact = supporting(
    inquiry,
    'spans',
    'traffic',
    rise.level / rise.usual,
    `at ${service.name}, ${traffic} ${rose}`,
  );
  return {
    fault: 'surge',
    does: `cannot keep up with a surge: its ${traffic} ${rose} at ${formatClock(rise.since)}`,
    next: `Add instances of ${service.name}, or limit the traffic at its source.`,
    facts: [{ ...fact, time: rise.since, until: rise.until }],
  };
};
