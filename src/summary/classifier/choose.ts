/** From scores to the messages that a postmortem shows. It would rather leave a role empty than fill it wrongly. */
import type { Role } from '../model.js';
import type { Label, Scores } from './labels.js';

/** Places in the thread, in order. */
export type Choice = Record<Role | 'setback', number[]>;

/** The least score that is shown. A wrong all-clear costs most, since a duration is measured to it. */
const LEAST: Record<Label, number> = {
  first_report: 0.3,
  impact: 0.35,
  cause: 0.3,
  mitigation: 0.5,
  all_clear: 0.77,
  action_items: 0.55,
  setback: 0.6,
};
/** A second account of the impact, such as the final count, is shown only when it is this sure. */
const LEAST_FOR_ANOTHER = 0.9;
/** Even a faint sign that it was not over outweighs an all-clear before it. */
const DOUBTFUL_SETBACK = 0.35;
/** An all-clear must be plainer still when nothing has been tried since the last setback. */
const LEAST_WITH_NO_FIX = 0.95;

export function chooseRoles(scores: Scores[]): Choice {
  const all = (label: keyof Choice, least = LEAST[label]): number[] =>
    [...scores.keys()].filter((at) => scores[at][label] >= least);
  const best = (label: Label, places: number[]): number[] =>
    places.toSorted((a, b) => scores[b][label] - scores[a][label] || b - a).slice(0, 1);
  const lastSetback = all('setback', DOUBTFUL_SETBACK).at(-1) ?? -1;
  const lastFix = all('mitigation').at(-1) ?? -1;
  const least = lastSetback > lastFix ? LEAST_WITH_NO_FIX : LEAST.all_clear;
  const allClears = all('all_clear', least).filter((at) => at > lastSetback);
  // One that was followed by another fix and another all-clear did not last.
  const sinceLastFix = allClears.filter((at) => at >= lastFix);
  const impact = new Set([...best('impact', all('impact')), ...all('impact', LEAST_FOR_ANOTHER).slice(-1)]);
  return {
    first_report: all('first_report').slice(0, 1),
    impact: [...impact].sort((a, b) => a - b),
    cause: best('cause', all('cause')),
    mitigation: all('mitigation'),
    all_clear: best('all_clear', sinceLastFix.length > 0 ? sinceLastFix : allClears),
    action_items: all('action_items'),
    setback: all('setback'),
  };
}
