/** The parts of a snapshot that tell what happened without blaming anyone. */

import { compareText } from '../common/compare-text.js';
import { totalsBetween } from '../engine/series/series.js';
import type { Judgement } from '../ranking/judgement.js';
import { deploymentsBefore } from '../ranking/scoring/circumstances.js';
import { tallyOf } from '../ranking/statistics/share-shift.js';
import type { Survey } from '../ranking/survey.js';
import { templateText } from '../templates/miner.js';
import type { Deployment, NewLog } from './snapshot.js';

/** An ordinary line is new only if, at its rate since, this many would have come before. Otherwise it is merely rare. */
const EXPECTED_BEFORE = 5;
const TIME_BEFORE_NEW_MS = 10_000;
const MAX_NEW_LOGS = 50;

export function deploymentsOf({ survey, cases }: Judgement): Deployment[] {
  const followed = new Map(
    cases.flatMap(({ service, suspect: { since } }) =>
      since === null
        ? []
        : deploymentsBefore(survey, service, { since, vagueness: 0 }).map((deployment) => [deployment, since]),
    ),
  );
  const { services, deployments } = survey.state;
  return deployments
    .map((deployment) => ({
      ...deployment,
      service: services[deployment.service].name,
      anomalyAt: followed.get(deployment) ?? null,
    }))
    .sort((a, b) => a.time - b.time);
}

export function newLogsOf({ state, graph, logGroups }: Survey): NewLog[] {
  const found = graph.services.flatMap((service) => {
    const baselineLines = tallyOf(service.lines.baseline).trials;
    return logGroups[service.id]
      .filter(({ lines }) => lines.count > 0 && lines.baseline.length === 0)
      .flatMap(({ first, lines }): NewLog[] => {
        const firstSeen = lines.windows[0];
        const linesBefore =
          baselineLines + totalsBetween(service.lines.windows, Number.NEGATIVE_INFINITY, firstSeen).count;

        const linesSince = baselineLines + service.lines.count - linesBefore + 1;
        const watched = baselineLines > 0 || firstSeen - state.start >= TIME_BEFORE_NEW_MS;
        // A service that logs only when something is wrong has no earlier lines to show.
        if (!watched || (!first.isError && ((lines.count - 1) / linesSince) * linesBefore < EXPECTED_BEFORE)) return [];
        const { example, isError, exception } = first;
        return [
          {
            service: service.name,
            template: templateText(state.miner, first.template),
            example,
            firstSeen,
            count: lines.count,
            isError,
            exception: exception && { fingerprint: exception.fingerprint, type: exception.type as string },
          },
        ];
      });
  });
  const seriousness = ({ isError, exception }: NewLog): number => (exception ? 2 : isError ? 1 : 0);
  const oldestFirst = (a: NewLog, b: NewLog): number =>
    a.firstSeen - b.firstSeen || compareText(a.service, b.service) || compareText(a.template, b.template);
  return found
    .sort((a, b) => seriousness(b) - seriousness(a) || b.count - a.count || oldestFirst(a, b))
    .slice(0, MAX_NEW_LOGS)
    .sort(oldestFirst);
}
