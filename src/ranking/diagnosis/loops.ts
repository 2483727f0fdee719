/** Each step is as quick as ever, but a request now takes many more of them. */

import { formatValue } from '../../common/format.js';
import { quoted } from '../wording.js';
import type { Explainer } from './inquiry.js';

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

export const repeatedStep: Explainer = ({ blames: [blame] }) => {
  if (!blame?.operation || blame.spentOn !== 'repeated-step') return null;
  const [value, usual] = [blame.fact.value, blame.fact.usual ?? 0];
  // Where only some routes take the step, its count for each request of any route would puzzle.
  const often =
    usual > 0 && usual < 0.9
      ? `${about(value / usual)} times as often for each request as it did`
      : `${about(value)} times for each request, usually ${about(usual)}`;
  return {
    fault: 'latency',
    does: `is slow because it runs ${quoted(blame.operation.name)} ${often}`,
    next: 'Find the loop or the retry that repeats that step.',
    facts: [blame.fact],
  };
};
