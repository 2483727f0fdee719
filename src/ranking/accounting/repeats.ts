/** Time that a service adds by doing one thing many more times for each request, as an N+1 query does. */

import { formatValue } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import type { Totals } from '../../engine/series/series.js';
import type { Service } from '../../engine/state.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { quoted } from '../wording.js';
import type { Contribution } from './contribution.js';
import { periodFact } from './contribution.js';
import { sitesOf, worstOperation } from './operations.js';
import type { Change, Comparison } from './period.js';
import { meanOf, type Period, together } from './period.js';

/** It takes this many times the usual calls for each request, and this many more, to be a loop of queries. */
const [REPEATS_RATIO, LEAST_REPEATS] = [2.5, 2];

/** For the times that something is done in each request. */
function isLoop({ value, usual }: Pick<Change, 'value' | 'usual'>): boolean {
  return value >= Math.max(REPEATS_RATIO * usual, usual + LEAST_REPEATS);
}

/** Each call is as quick as ever, but the caller makes many more of them. */
export function repeatedCalls(scene: Scene, period: Period, service: Service): Contribution[] {
  const { state } = scene;
  const served = period.compare(service.served.failures);
  const links = [...service.instances.values()]
    .flatMap((instance) => [...instance.links])
    .filter(([, { isAsync }]) => !isAsync);
  return [...groupBy(links, ([callee]) => state.services[callee])].flatMap(([callee, same]): Contribution[] => {
    const totalsOf = (measure: 'failures' | 'gap', side: keyof Comparison): Totals =>
      together(same.map(([, link]) => period.compare(link[measure])[side]));
    const calls = totalsOf('failures', 'during');
    const change = {
      value: calls.count / served.during.count,
      usual: totalsOf('failures', 'usual').count / served.usual.count,
    };
    // Calls that fail are retried, which is the callee's doing.
    if (!isLoop(change) || served.during.count < HARM.leastSlowRequests || meanOf(calls) > 0.2) return [];
    const each =
      Math.exp(meanOf(totalsOf('gap', 'during'))) +
      (Math.exp(meanOf(period.compare(callee.served.duration).during)) || 0);
    const text = `${service.name} called ${callee.name} ${formatValue(change.value, '')} times for each request, usually ${formatValue(change.usual, '')}`;
    const fact = periodFact(period, change, {
      signal: 'spans',
      measure: `calls to ${callee.name} for each request`,
      unit: '',
      text,
      related: [callee.name],
    });
    const operation = worstOperation(
      scene,
      same.map(([, link]) => link),
      (requests) => period.compare(requests.failures).during.count,
    );
    return [
      {
        service: service.id,
        part: 'added_time',
        route: 'repeats',
        amount: (change.value - change.usual) * served.during.count * each || 0,
        other: callee.id,
        operation,
        fact,
      },
    ];
  });
}

/** The same for a step of the service's own. */
export function repeatedSteps(scene: Scene, period: Period, service: Service): Contribution[] {
  const served = period.compare(service.served.failures);
  if (served.during.count < HARM.leastSlowRequests) return [];
  return [...sitesOf(scene, service)].flatMap(([operation, same]): Contribution[] => {
    if (operation.kind === 'client' || operation.role !== 'work') return [];
    const comparisons = same.map(({ selfTime }) => period.compare(selfTime));
    const [during, usual] = (['during', 'usual'] as const).map((side) =>
      together(comparisons.map((each) => each[side])),
    );
    const change = { value: during.count / served.during.count, usual: usual.count / served.usual.count };
    if (!isLoop(change) || usual.count === 0) return [];
    const [value, before] = [change.value, change.usual].map((times) => formatValue(times, ''));
    const fact = periodFact(period, change, {
      signal: 'spans',
      measure: `runs of ${operation.name} for each request`,
      unit: '',
      text: `${service.name} ran ${quoted(operation.name)} ${value} times for each request, usually ${before}`,
    });
    const amount = (change.value - change.usual) * served.during.count * Math.exp(meanOf(usual));
    return [
      { service: service.id, part: 'added_time', route: 'own', spentOn: 'repeated-step', amount, operation, fact },
    ];
  });
}
