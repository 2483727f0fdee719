/** Finds where harm is confined to one instance, route or group of users, by comparing bad requests with good. */

import { formatValue } from '../../common/format.js';
import type { Series } from '../../engine/series/series.js';
import { createSeries, poolSeries } from '../../engine/series/series.js';
import type { Requests } from '../../engine/state.js';
import { FLAG } from '../../engine/traces/span-meaning.js';
import { addedFailures, addedTime, meanOf, together } from '../accounting/period.js';
import type { Fact } from '../result.js';
import { quoted } from '../wording.js';
import type { Inquiry } from './inquiry.js';
import { supporting } from './inquiry.js';

export interface Confinement {
  /** Such as `only where cloud.region is eu-west-1`. */
  phrase: string;
  /** What to do about that one. */
  next: string | null;
  fact: Omit<Fact, 'part'>;
}

/** One group holds this share of the harm, and no more than this share of the requests. */
const [HARM_HELD, REQUESTS_HELD] = [0.85, 0.7];

const LEAST_REST = 10;

type Group = { value: string; series: Series };

/** The group whose requests hold nearly all of the harm. */
function guiltyAmong({ period }: Inquiry, groups: Group[], isTime: boolean): { value: string; text: string } | null {
  const comparisons = period.compareAll(groups.map(({ series }) => series));
  const changes = comparisons.map((comparison) => (isTime ? addedTime(comparison) : addedFailures(comparison)));
  const total = changes.reduce((sum, { added }) => sum + added, 0);
  const index = changes.findIndex(({ added }) => added > HARM_HELD * total);
  if (index === -1) return null;
  const rest = together(comparisons.filter((_, other) => other !== index).map(({ during }) => during));
  if (comparisons[index].during.count * (1 - REQUESTS_HELD) > rest.count * REQUESTS_HELD) return null;
  const usual = together(comparisons.filter((_, other) => other !== index).map((comparison) => comparison.usual));
  const restChange = isTime ? Math.exp(meanOf(rest)) - Math.exp(meanOf(usual)) : meanOf(rest) - meanOf(usual);
  if (rest.count < LEAST_REST || restChange > (changes[index].value - changes[index].usual) * (1 - HARM_HELD))
    return null;
  const unit = isTime ? 'ms' : 'share';
  const others = formatValue(isTime ? Math.exp(meanOf(rest)) : meanOf(rest), unit);
  const value = formatValue(changes[index].value, unit);
  return {
    value: groups[index].value,
    text: `${isTime ? `took ${value}` : `failed ${value} of the time`}, against ${others} for the rest`,
  };
}

export function confinementOf(inquiry: Inquiry): Confinement | null {
  const { service, blames, findings, survey } = inquiry;
  const isTime = blames[0]?.part === 'added_time';
  const pick = ({ duration, failures }: Requests): Series => (isTime ? duration : failures);
  const found = (
    groups: Group[],
    phraseFor: (value: string) => string,
    nextFor?: (value: string) => string,
  ): Confinement | null => {
    const guilty = groups.length > 1 ? guiltyAmong(inquiry, groups, isTime) : null;
    if (!guilty) return null;
    const where = phraseFor(guilty.value);
    return {
      phrase: `only ${where}`,
      next: nextFor?.(guilty.value) ?? null,
      fact: supporting(inquiry, 'spans', `requests ${where}`, 1, `requests to ${service.name} ${where} ${guilty.text}`),
    };
  };
  const onInstance = (name: string): string => `on the instance ${quoted(name)}`;
  const takeOut = (name: string): string => `Take ${quoted(name)} out of service, or restart it.`;
  const byCohort = ([name, values]: [string, Map<string, Requests>]): Confinement | null =>
    found(
      [...values].map(([value, requests]) => ({ value, series: pick(requests) })),
      (value) => `where ${name} is ${quoted(value)}`,
      name.startsWith(FLAG) ? (value) => `Stop serving ${quoted(value)} for ${name}.` : undefined,
    );
  const instances = [...service.instances]
    .filter(([, { failures }]) => failures.count > 0)
    .map(([value, { failures, sites }]) => ({
      value,
      series: isTime
        ? poolSeries([createSeries(), ...[...sites.values()].map(({ duration }) => survey.view(duration))])
        : failures,
    }));
  const routes = [...service.operations.values()]
    .filter(({ runs, role }) => runs.count > 0 || role === 'logged')
    .map(({ name, requests }) => ({ value: name, series: pick(requests) }));
  // With metrics alone, the accounting or a comparison with its siblings has found the instance.
  const sampled = [blames[0], findings.find(({ part }) => part === 'instances')].find(
    (each) => each?.fact.signal === 'metrics' && each.fact.instance,
  )?.fact;
  const ofMetrics =
    sampled?.instance && service.instances.size > 1
      ? { phrase: `only ${onInstance(sampled.instance)}`, next: takeOut(sampled.instance), fact: sampled }
      : null;
  return (
    [...service.cohorts].map(byCohort).find(Boolean) ??
    found(instances, onInstance, takeOut) ??
    found(routes, (name) => `on ${quoted(name)}`) ??
    ofMetrics
  );
}
