/** The release check: whether a new version throws more than the old one, allowing for the traffic of each. */
import { formatList, formatValue } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import type { ExceptionTables } from './tables.js';

interface VersionTraffic {
  version: string;
  spans: number;
  lines: number;
}

/** How often one exception occurred in each version of a service. */
interface Occurrences<Subject> {
  subject: Subject;
  byVersion: ReadonlyMap<string, number>;
  /** Whether it is known from before the new version: another version had it first, or somebody resolved it. */
  seenBefore: boolean;
}

/** `unproven`: only the new version has it, but the old one had too little traffic to be expected to show it. */
export type Change = 'new' | 'came back' | 'rose' | 'unproven';

export interface Finding<Subject> {
  subject: Subject;
  change: Change;
  oldCount: number;
  newCount: number;
  /** The counts in words, with the rates. */
  text: string;
}

export interface Canary<Subject> {
  passed: boolean;
  /** The verdict and the traffic that it rests on, as two sentences. */
  summary: string;
  traffic: { unit: 'spans' | 'log lines'; old: number; new: number };
  /** Worst first. */
  findings: Finding<Subject>[];
}

const CHANGES: Change[] = ['new', 'came back', 'rose', 'unproven'];
const MIN_RISE = 1.5;
/** Low, since every exception of the service gets its own chance of a false alarm. */
const MAX_CHANCE_OF_RISE = 0.005;
/** With equal traffic one occurrence has a chance of a half, and that is to count as new. */
const MAX_CHANCE_OF_ABSENCE = 2 / 3;

/** Chernoff's upper bound on the chance that at least `hits` of `total` occurrences fall in a `share` of the traffic. */
function chanceOf(hits: number, total: number, share: number): number {
  const term = (count: number, expected: number): number => (count === 0 ? 0 : count * Math.log(count / expected));
  return Math.exp(-term(hits, total * share) - term(total - hits, total * (1 - share)));
}

function trafficOf(service: string, versions: readonly VersionTraffic[], wanted: string): VersionTraffic {
  const found = versions.find(({ version }) => version === wanted);
  if (found) return found;
  if (versions.length === 0) throw new InputError(`There are no logs or spans from a service called ${service}.`);
  const known = formatList(versions.map(({ version }) => version).sort(), 10);
  throw new InputError(`There is nothing from version ${wanted} of ${service}. The versions seen are ${known}.`);
}

function compareVersions<Subject>(
  service: string,
  [oldVersion, newVersion]: [string, string],
  versions: readonly VersionTraffic[],
  exceptions: readonly Occurrences<Subject>[],
): Canary<Subject> {
  if (oldVersion === newVersion) throw new InputError('The old and the new version are the same.');
  const [before, after] = [oldVersion, newVersion].map((version) => trafficOf(service, versions, version));
  const traffic: Canary<Subject>['traffic'] =
    before.spans > 0 && after.spans > 0
      ? { unit: 'spans', old: before.spans, new: after.spans }
      : { unit: 'log lines', old: before.lines, new: after.lines };
  // A log of nothing but errors says nothing about traffic, and then equal shares are the neutral guess.
  const isKnown = traffic.old > 0 && traffic.new > 0;
  const share = isKnown ? traffic.new / (traffic.old + traffic.new) : 0.5;
  const findings = exceptions.flatMap(({ subject, byVersion, seenBefore }): Finding<Subject>[] => {
    const [oldCount, newCount] = [byVersion.get(oldVersion) ?? 0, byVersion.get(newVersion) ?? 0];
    if (newCount === 0) return [];
    const chance = chanceOf(newCount, oldCount + newCount, share);
    const counts = `${newCount} in version ${newVersion}, ${oldCount || 'none'} in ${oldVersion}`;
    if (oldCount === 0) {
      const change = chance > MAX_CHANCE_OF_ABSENCE ? 'unproven' : seenBefore ? 'came back' : 'new';
      return [{ subject, change, oldCount, newCount, text: counts }];
    }
    const rise = newCount / share / (oldCount / (1 - share));
    if (rise < MIN_RISE || chance > MAX_CHANCE_OF_RISE) return [];
    return [
      { subject, change: 'rose', oldCount, newCount, text: `${counts}: ${formatValue(rise, '')} times the rate` },
    ];
  });
  findings.sort((a, b) => CHANGES.indexOf(a.change) - CHANGES.indexOf(b.change) || b.newCount - a.newCount);
  const tallies = CHANGES.slice(0, -1).flatMap((change) => {
    const count = findings.filter((finding) => finding.change === change).length;
    return count === 0 ? [] : [`${count} ${change}`];
  });
  const verdict =
    tallies.length === 0
      ? `passes: no exception is new, came back or rose`
      : `fails on its exceptions: ${formatList(tallies)}`;
  const basis = isKnown
    ? `It had ${formatValue(traffic.new, traffic.unit)}, against ${formatValue(traffic.old, '')} in version ${oldVersion}.`
    : 'The traffic is unknown, so it was taken to be equal.';
  return { passed: tallies.length === 0, summary: `${service} ${newVersion} ${verdict}. ${basis}`, traffic, findings };
}

/** Compares two versions of a service, exception by exception, allowing for how much traffic each had. */
export function canaryOf<Subject>(
  { exceptions, instances, counts }: ExceptionTables<Subject>,
  service: string,
  compared: [string, string],
  wasResolved: (subject: Subject) => boolean = () => false,
): Canary<Subject> {
  const own = counts.filter(({ instance }) => instances[instance].service === service);
  const versions = new Map<string, VersionTraffic>();
  for (const { version, spans, lines } of instances.filter((each) => each.service === service)) {
    const sum = versions.get(version) ?? { spans: 0, lines: 0 };
    versions.set(version, { version, spans: sum.spans + spans, lines: sum.lines + lines });
  }
  const occurrences = exceptions.map((subject) => ({
    subject,
    byVersion: new Map<string, number>(),
    seenBefore: wasResolved(subject),
  }));
  const firstInNew = new Map<number, number>();
  for (const { exception, instance, minute, count } of own) {
    const [{ byVersion }, { version }] = [occurrences[exception], instances[instance]];
    byVersion.set(version, (byVersion.get(version) ?? 0) + count);
    if (version === compared[1] && minute !== null)
      firstInNew.set(exception, Math.min(minute, firstInNew.get(exception) ?? minute));
  }
  for (const { exception, minute } of own) {
    if (minute !== null && minute < (firstInNew.get(exception) ?? minute)) occurrences[exception].seenBefore = true;
  }
  return compareVersions(service, compared, [...versions.values()], occurrences);
}
