/** Finds where harm is confined to one instance, route or group of users, by comparing bad requests with good. */

import { formatValue } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import type { Series } from '../../engine/series/series.js';
import { createSeries, poolSeries } from '../../engine/series/series.js';
import type { Instance, Requests } from '../../engine/state.js';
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
  /** The route, instance or value. Absent where metrics found it. */
  value?: string;
  isRoute?: boolean;
  /** Other instances run the same version and are fine. */
  clearsVersion?: boolean;
  fact: Omit<Fact, 'part'>;
}

/** One group holds this share of the harm, and no more than this share of the requests. */
const [HARM_HELD, REQUESTS_HELD] = [0.85, 0.7];

const OF_THE_BLAME = 0.3;
const LEAST_REST = 10;

type Group = { value: string; series: Series };

/** The group whose requests hold nearly all of the harm. */
function guiltyAmong(
  { period, blames: [blame] }: Inquiry,
  groups: Group[],
  isTime: boolean,
): { value: string; text: string } | null {
  const comparisons = period.compareAll(groups.map(({ series }) => series));
  const changes = comparisons.map((comparison) => (isTime ? addedTime(comparison) : addedFailures(comparison)));
  const total = changes.reduce((sum, { added }) => sum + added, 0);
  const index = changes.findIndex(({ added }) => added > HARM_HELD * total);
  // Where the harm is done outside the service's own spans, as on the network, one group will stand out by chance.
  const least = blame?.fact.signal === 'spans' ? OF_THE_BLAME * blame.amount : 0;
  if (index === -1 || changes[index].added < least) return null;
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

/** `deployed` is the version that has just been rolled out. That only its instances suffer is no news. */
export function confinementOf(inquiry: Inquiry, deployed?: string): Confinement | null {
  const { service, blames, findings, survey, period } = inquiry;
  const isTime = blames[0]?.part === 'added_time';
  const pick = ({ duration, failures }: Requests): Series => (isTime ? duration : failures);
  const among = (groups: Group[], tell: (value: string) => Omit<Confinement, 'fact'> | null): Confinement | null => {
    const guilty = groups.length > 1 ? guiltyAmong(inquiry, groups, isTime) : null;
    const told = guilty && tell(guilty.value);
    if (!guilty || !told) return null;
    const where = told.phrase.replace('only ', '');
    const text = `requests to ${service.name} ${where} ${guilty.text}`;
    return { ...told, value: guilty.value, fact: supporting(inquiry, 'spans', `requests ${where}`, 1, text) };
  };
  const byCohort = ([name, values]: [string, Map<string, Requests>]): Confinement | null =>
    among(
      [...values].map(([value, requests]) => ({ value, series: pick(requests) })),
      (value) => ({
        phrase: `only where ${name} is ${quoted(value)}`,
        next: name.startsWith(FLAG) ? `Stop serving ${quoted(value)} for ${name}.` : null,
      }),
    );

  const instances = [...service.instances.values()];
  const serving = instances.filter(({ failures }) => period.compare(failures).during.count > 0);
  const seriesOf = ({ failures, sites }: Instance): Series[] =>
    isTime
      ? [...sites.values()]
          .filter(({ operation }) => survey.state.operations[operation].runs.count > 0)
          .map(({ duration }) => survey.view(duration))
      : [failures];
  const groupsBy = (key: 'name' | 'version'): Group[] =>
    [
      ...groupBy(
        instances.filter(({ failures }) => failures.count > 0),
        (instance) => instance[key] ?? '',
      ),
    ].map(([value, members]) => ({ value, series: poolSeries([createSeries(), ...members.flatMap(seriesOf)]) }));
  const onInstance = (name: string): Omit<Confinement, 'fact'> | null => {
    const { version, firstSeen } = service.instances.get(name) ?? { version: null, firstSeen: -Infinity };
    const hasTwin = serving.some((other) => other.name !== name && version !== null && other.version === version);
    const oldest = instances.reduce((time, each) => Math.min(time, each.firstSeen), Infinity);
    const isNew = (time: number): boolean => time > oldest;
    const isTheRollout =
      deployed !== undefined &&
      (version === deployed || isNew(firstSeen)) &&
      instances.filter((each) => isNew(each.firstSeen) && each.version === version).length <= 1;
    if (isTheRollout && !hasTwin) return null;
    return {
      phrase: `only on the instance ${quoted(name)}`,
      next: `Take ${quoted(name)} out of service, or restart it.`,
      clearsVersion: hasTwin,
    };
  };
  const inVersion = (version: string): Omit<Confinement, 'fact'> | null =>
    version === '' || version === deployed
      ? null
      : { phrase: `only in version ${version}`, next: `Take version ${version} of ${service.name} out of service.` };
  const routes = [...service.operations.values()]
    .filter(({ runs, role }) => runs.count > 0 || role === 'logged')
    .map(({ name, requests }) => ({ value: name, series: pick(requests) }));
  // With metrics alone, the accounting or a comparison with its siblings has found the instance.
  const sampled = [blames[0], findings.find(({ part }) => part === 'instances')].find(
    (each) => each?.fact.signal === 'metrics' && each.fact.instance,
  )?.fact;
  const excessOf = ({ value, usual }: Omit<Fact, 'part'>): number => Math.abs(value - (usual ?? 0));
  const isShared = [...blames, ...findings].some(
    ({ fact }) =>
      fact.measure === sampled?.measure &&
      fact.instance !== sampled.instance &&
      excessOf(fact) > (1 - HARM_HELD) * excessOf(sampled),
  );
  const alone =
    sampled?.instance && !isShared && instances.length > 1 && serving.length === 0 && onInstance(sampled.instance);
  return (
    [...service.cohorts].map(byCohort).find(Boolean) ??
    among(groupsBy('version'), inVersion) ??
    among(groupsBy('name'), onInstance) ??
    among(routes, (name) => ({ phrase: `only on ${quoted(name)}`, next: null, isRoute: true })) ??
    (alone && sampled ? { ...alone, fact: sampled } : null)
  );
}
