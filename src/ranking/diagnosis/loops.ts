/** Each step is as quick as ever, but a request now takes many more of them. */

import { formatValue } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { meanOf, together } from '../accounting/period.js';
import { HARM } from '../parameters.js';
import { quoted } from '../wording.js';
import type { Explainer } from './inquiry.js';
import { supporting } from './inquiry.js';

/** A loop has this many times the usual steps for each request, and this many more. */
const [LOOP_RATIO, LEAST_MORE] = [2.5, 2];

function about(count: number): string {
  return formatValue(count < 10 ? Number(count.toFixed(1)) : Math.round(count), '');
}

export const repeatedCalls: Explainer = ({ blames: [blame], survey }) => {
  if (blame?.route !== 'repeats' || blame.other === undefined) return null;
  const callee = survey.state.services[blame.other].name;
  const { value, usual } = blame.fact;
  const statement = blame.operation?.statement;
  return {
    fault: 'latency',
    does: `makes ${about(value)} ${statement ? 'queries' : 'calls'} to ${callee} for each request, usually ${about(usual ?? 0)}: an N+1${statement ? ` of ${quoted(statement)}` : ''}`,
    next: `Fetch those in one ${statement ? 'query' : 'call'}, not one for each item.`,
    facts: [blame.fact],
  };
};

/** A step of its own, whose repeats add more time than the fact that it is blamed for. */
export const repeatedStep: Explainer = (inquiry) => {
  const { service, survey, period, blames } = inquiry;
  const served = period.compare(service.served.failures, Infinity);
  if (blames[0]?.part !== 'added_time' || served.during.count < HARM.leastSlowRequests) return null;
  const sites = [...service.instances.values()].flatMap((instance) => [...instance.sites.values()]);
  const [loop] = [...groupBy(sites, ({ operation }) => survey.state.operations[operation])]
    .filter(([{ runs }]) => runs.count === 0)
    .map(([operation, same]) => {
      const sides = same.map(({ selfTime }) => period.compare(selfTime, Infinity));
      const during = together(sides.map((each) => each.during));
      const value = during.count / served.during.count;
      const usual = together(sides.map((each) => each.usual)).count / served.usual.count;
      return { operation, value, usual, added: (value - usual) * served.during.count * Math.exp(meanOf(during)) };
    })
    .filter(({ value, usual }) => value >= Math.max(LOOP_RATIO * usual, usual + LEAST_MORE))
    .sort((a, b) => b.added - a.added);
  const otherwise = blames.filter(({ part, operation }) => part === 'added_time' && operation !== loop?.operation);
  if (!loop || loop.added < sumOf(otherwise, 'amount')) return null;
  const step = quoted(loop.operation.statement ?? loop.operation.name);
  // Where only some routes take the step, its count for each request of any route would puzzle.
  const often =
    loop.usual > 0 && loop.usual < 0.9
      ? `${step} ${about(loop.value / loop.usual)} times as often for each request as it did`
      : `${step} ${about(loop.value)} times for each request, usually ${about(loop.usual)}`;
  return {
    fault: 'latency',
    does: `is slow because it runs ${often}`,
    next: 'Find the loop or the retry that repeats that step.',
    facts: [supporting(inquiry, 'spans', 'steps for each request', loop.value, `${service.name} ran ${often}`)],
  };
};
