/** The release check: whether a new version throws more than the old one, allowing for the traffic of each. */
import { counted, formatList, formatValue } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { type ExceptionTables, isOverflow, TRAFFIC_KINDS, type Traffic, type UniqueException } from './tables.js';

/** `unproven`: the data cannot say whether the old version has it too. */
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
  /** `inconclusive`: nothing shows that the release is bad, and there is too little to show that it is good. */
  result: 'pass' | 'fail' | 'inconclusive';
  /** The result and the traffic that it rests on, in a few sentences. */
  summary: string;
  traffic: { unit: 'spans' | 'log lines'; old: number; new: number };
  /** Worst first. */
  findings: Finding<Subject>[];
  /** What would have been findings, had somebody not muted them. */
  muted: Finding<Subject>[];
}

/** What people have decided about exceptions. */
export interface Decisions<Subject> {
  isMuted?(subject: Subject): boolean;
  wasResolved?(subject: Subject): boolean;
}

const CHANGES: Change[] = ['new', 'came back', 'rose', 'unproven'];
const MIN_RISE = 1.5;
/** Low, since every exception of the service gets its own chance of a false alarm. */
const MAX_CHANCE_OF_RISE = 0.005;
/** With equal traffic one occurrence has a chance of a half, and that is to count as new. */
const MAX_CHANCE_OF_ABSENCE = 2 / 3;
/** With this many signs of work and no failure, a fault in more than one request in seven is unlikely (5%). */
const MIN_WORK = 20;

/** Chernoff's upper bound on the chance that at least `hits` of `total` occurrences fall in a `share` of the traffic. */
function chanceOf(hits: number, total: number, share: number): number {
  const term = (count: number, expected: number): number => (count === 0 ? 0 : count * Math.log(count / expected));
  return Math.exp(-term(hits, total * share) - term(total - hits, total * (1 - share)));
}

/** One version's traffic, and its occurrences by exception. */
interface Side extends Traffic {
  version: string;
  counts: number[];
}

function sideOf({ exceptions, instances, counts }: ExceptionTables, service: string, version: string): Side {
  const ofService = instances.filter((each) => each.service === service);
  if (ofService.length === 0) throw new InputError(`There are no logs or spans from a service called ${service}.`);
  const own = new Set(ofService.filter((each) => each.version === version));
  if (own.size === 0) {
    const known = formatList([...new Set(ofService.map((each) => each.version))].sort(), 10);
    throw new InputError(`There is nothing from version ${version} of ${service}. The versions seen are ${known}.`);
  }
  const side: Side = { version, spans: 0, lines: 0, repeats: 0, counts: exceptions.map(() => 0) };
  for (const instance of own) for (const kind of TRAFFIC_KINDS) side[kind] += instance[kind];
  for (const { exception, instance, count } of counts)
    if (own.has(instances[instance])) side.counts[exception] += count;
  return side;
}

/** The exceptions that another version of the service had before this one did. */
function seenEarlier({ instances, counts }: ExceptionTables, service: string, version: string): Set<number> {
  const [firstHere, firstElsewhere] = [new Map<number, number>(), new Map<number, number>()];
  for (const { exception, instance, minute } of counts) {
    if (minute === null || instances[instance].service !== service) continue;
    const first = instances[instance].version === version ? firstHere : firstElsewhere;
    first.set(exception, Math.min(minute, first.get(exception) ?? minute));
  }
  return new Set([...firstHere].flatMap(([id, minute]) => ((firstElsewhere.get(id) ?? minute) < minute ? id : [])));
}

/** A service prints each line of its start-up once, so only lines of a kind that it has printed before show work. */
function workOf({ spans, repeats, counts }: Side): number {
  return Math.max(spans, repeats + counts.reduce((sum, count) => sum + Math.max(0, count - 1), 0));
}

/** Why a release with nothing against it still cannot pass, if there is a reason. */
function doubtAbout(
  before: Side,
  after: Side,
  traffic: Canary<never>['traffic'],
  unproven: number,
): string | undefined {
  const hasThrown = after.counts.some(Boolean);
  const idle = [after, ...(hasThrown ? [before] : [])].find((side) => workOf(side) < MIN_WORK);
  if (unproven > 0)
    return `version ${before.version} has too little data to show whether ${counted(unproven, 'exception')} ${unproven === 1 ? 'is' : 'are'} new`;
  if (idle)
    return `version ${idle.version} has done too little work, and needs ${MIN_WORK} spans or recurring log lines`;
  if (hasThrown && traffic.old > 0 !== traffic.new > 0)
    return `version ${(traffic.new > 0 ? before : after).version} logged nothing but errors, so the rates cannot be compared`;
  return undefined;
}

/** Compares two versions of a service, exception by exception. */
export function canaryOf<Subject extends UniqueException>(
  tables: ExceptionTables<Subject>,
  service: string,
  [oldVersion, newVersion]: [string, string],
  { isMuted, wasResolved }: Decisions<Subject> = {},
): Canary<Subject> {
  if (oldVersion === newVersion) throw new InputError('The old and the new version are the same.');
  const [before, after] = [oldVersion, newVersion].map((version) => sideOf(tables, service, version));
  const traffic: Canary<Subject>['traffic'] =
    before.spans > 0 && after.spans > 0
      ? { unit: 'spans', old: before.spans, new: after.spans }
      : { unit: 'log lines', old: before.lines, new: after.lines };
  // A log of nothing but errors says nothing about traffic, and then equal shares are the neutral guess.
  const isKnown = traffic.old > 0 && traffic.new > 0;
  const share = isKnown ? traffic.new / (traffic.old + traffic.new) : 0.5;
  const earlier = seenEarlier(tables, service, newVersion);

  const all = tables.exceptions.flatMap((subject, id): Finding<Subject>[] => {
    const [oldCount, newCount] = [before.counts[id], after.counts[id]];
    if (newCount === 0) return [];
    const chance = chanceOf(newCount, oldCount + newCount, share);
    const text = `${newCount} in version ${newVersion}, ${oldCount || 'none'} in ${oldVersion}`;
    const rise = newCount / share / (oldCount / (1 - share));
    const finding = { subject, oldCount, newCount, text };
    if (oldCount === 0 && chance <= MAX_CHANCE_OF_ABSENCE)
      return [{ ...finding, change: earlier.has(id) || wasResolved?.(subject) ? 'came back' : 'new' }];
    // What is counted together past a limit may hide a new exception.
    if (oldCount === 0 || isOverflow(subject)) return [{ ...finding, change: 'unproven' }];
    if (rise < MIN_RISE || chance > MAX_CHANCE_OF_RISE) return [];
    return [{ ...finding, change: 'rose', text: `${text}: ${formatValue(rise, '')} times the rate` }];
  });
  all.sort((a, b) => CHANGES.indexOf(a.change) - CHANGES.indexOf(b.change) || b.newCount - a.newCount);
  const findings = all.filter(({ subject }) => !isMuted?.(subject));
  const muted = all.filter(({ subject }) => isMuted?.(subject));

  const numberOf = (change: Change): number => findings.filter((finding) => finding.change === change).length;
  const faults = CHANGES.slice(0, -1).flatMap((change) =>
    numberOf(change) > 0 ? `${numberOf(change)} ${change}` : [],
  );
  const doubt = doubtAbout(before, after, traffic, numberOf('unproven'));
  const result = faults.length > 0 ? 'fail' : doubt ? 'inconclusive' : 'pass';
  const leftOut = counted(muted.length, 'muted exception');
  const verdict = {
    fail: `fails on its exceptions: ${formatList(faults)}`,
    inconclusive: `cannot be judged yet: ${doubt}`,
    pass: muted.length > 0 ? `passes, but only without ${leftOut}` : 'passes: no exception is new, came back or rose',
  }[result];
  const sentences = [
    `${service} ${newVersion} ${verdict}.`,
    result !== 'pass' && muted.length > 0 && `That leaves out ${leftOut}.`,
    isKnown &&
      `It had ${formatValue(traffic.new, traffic.new === 1 ? traffic.unit.slice(0, -1) : traffic.unit)}, against ${formatValue(traffic.old, '')} in version ${oldVersion}.`,
    !isKnown && result !== 'inconclusive' && 'The traffic is unknown, so it was taken to be equal.',
  ];
  return { result, summary: sentences.filter(Boolean).join(' '), traffic, findings, muted };
}
