/** How much of each finding stays with its own service, once what speaks against it is heard. */

import { clamp } from '../../common/clamp.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { metricsOf } from '../../engine/fleet.js';
import type { Service } from '../../engine/state.js';
import type { Blame } from '../accounting/account.js';
import type { HarmPart } from '../accounting/contribution.js';
import { type Finding, isResourceFault, overlap, TROUBLE } from '../finding.js';
import type { Episode } from '../harm/episodes.js';
import { SCORING } from '../parameters.js';
import type { Fact, FaultKind } from '../result.js';
import type { Survey } from '../survey.js';

export interface Weighed {
  finding: Finding;
  kept: number;
  /** Why less than all of it was kept. */
  objection: (() => Omit<Fact, 'part'>) | null;
}

/** The episode that is being judged, if there is one, and how its harm has been shared out. */
export interface Standing {
  episode: Episode | null;
  /** Largest first. */
  blames: Blame[];
  /** The largest of each part. */
  leaders: Blame[];
  /** The sum of the weights, by service and part. */
  shares: Map<string, number>;
}

export function standingOf(episode: Episode | null, blames: Blame[]): Standing {
  const sums = [...groupBy(blames, ({ service, part }) => `${service} ${part}`)].map(([key, own]) => ({
    key,
    first: own[0],
    weight: sumOf(own, 'weight'),
    share: sumOf(own, 'share'),
  }));
  const byPart = groupBy(
    sums.toSorted((a, b) => b.weight - a.weight),
    ({ first }) => first.part,
  );
  const leaders = [...byPart.values()].map(([{ first, weight, share }]) => ({ ...first, weight, share }));
  return { episode, blames, leaders, shares: new Map(sums.map(({ key, weight }) => [key, weight])) };
}

/** The most of a symptom that another service's trouble explains away. */
const EXPLAINED = 0.7;
/** It takes a cause this share of the symptom's strength to explain that much. */
const ENOUGH_TO_EXPLAIN = 0.7;
/** What is kept of a busy resource that slowed nothing, while other services did suffer. */
const HARMLESS = 0.6;
/** A resource that strays this far is a fault whether or not we saw it slow anything. */
const BEYOND_NOISE = 3;
const SYMPTOMS: FaultKind[] = ['latency', 'network', 'errors'];

function canCause(cause: Finding, symptom: Finding, name: string): boolean {
  if (cause.bystander) return false;
  if (symptom.explainedBy === 'callers') return cause.fault === 'behaviour' || cause.part === 'silence';
  // Something that merely received different traffic explains nothing about its callers.
  if (cause.explainedBy === 'callers') return false;
  // A call that has no span of its own looks like the caller's own time.
  if (symptom.part === 'self_time') return cause.part === 'network' && cause.fact.related.includes(name);
  // A caller takes another path when it gets another answer, not when it gets a slow one, and the reverse.
  if (symptom.part === 'behaviour') return cause.fault === 'behaviour' || cause.fault === 'errors';
  return cause.fault !== 'behaviour' || symptom.fault === 'errors';
}

function explainedElsewhere({ graph, findings, state }: Survey, service: Service, finding: Finding): Weighed | null {
  const { explainedBy, strength } = finding;
  if (explainedBy === null) return null;
  const side = explainedBy === 'callees' ? graph.below(service.id) : graph.above(service.id);
  const cause =
    side.size === 0
      ? undefined
      : findings.find(
          (other) =>
            side.marks[other.service] === 1 && canCause(other, finding, service.name) && overlap(other, finding),
        );
  if (!cause) return null;
  const other = state.services[cause.service].name;
  const relation = explainedBy === 'callees' ? 'depends on' : 'gets its traffic through';
  return {
    finding,
    kept: strength * (1 - EXPLAINED * clamp(cause.strength / (ENOUGH_TO_EXPLAIN * strength), 0, 1) ** 2),
    objection: () => ({
      ...cause.fact,
      text: `it ${relation} ${other}, which was in trouble too: ${cause.fact.text}`,
      related: [other],
    }),
  };
}

function suffers(symptom: Finding, least: number, during: Finding): boolean {
  return symptom.strength >= least && SYMPTOMS.includes(symptom.fault) && overlap(symptom, during);
}

/** Whether we would have seen it slow down. */
export function isTimed({ instances, logged }: Service): boolean {
  return (
    logged.duration.count > 0 ||
    [...instances.values()].some(
      (instance) => instance.failures.count > 0 || metricsOf(instance).some(({ nature }) => nature === 'latency'),
    )
  );
}

function harmless({ findings, findingsOf }: Survey, service: Service, finding: Finding): Weighed | null {
  if (findingsOf[service.id].some((own) => suffers(own, TROUBLE / 4, finding))) return null;
  if (!findings.some((other) => suffers(other, TROUBLE / 2, finding))) return null;
  const text = `${service.name} answered as usual despite its ${finding.fact.measure}, so that explains no harm`;
  return {
    finding,
    kept: finding.strength * Math.max(HARMLESS, finding.strength / BEYOND_NOISE),
    objection: () => ({ ...finding.fact, text }),
  };
}

/** The parts of the harm whose accounting speaks to a finding. */
function partsBearingOn({ part, fault }: Finding): readonly HarmPart[] {
  if (part === 'logs') return ['failed_requests', 'new_errors'];
  if (fault === 'behaviour' || part === 'silence') return [];
  return fault === 'errors'
    ? ['failed_requests']
    : SYMPTOMS.includes(fault)
      ? ['added_time']
      : ['added_time', 'failed_requests', 'lost_work'];
}

/** Where the accounting puts the harm on others, what is odd about this service is a symptom or a remark. */
function notItsDoing(
  { state }: Survey,
  service: Service,
  finding: Finding,
  { leaders, shares }: Standing,
): Weighed | null {
  // A request that gets no answer to a call skips the steps after it.
  const isCutShort =
    finding.fault === 'behaviour' && leaders.some(({ route, other }) => route === 'call' && other === service.id);
  const parts: readonly HarmPart[] = isCutShort ? ['failed_requests', 'added_time'] : partsBearingOn(finding);
  const most = leaders.find(({ part }) => parts.includes(part));
  if (!most) return null;
  const own = Math.max(...parts.map((part) => shares.get(`${service.id} ${part}`) ?? 0));
  const behind = Math.max(0, 1 - own / (shares.get(`${most.service} ${most.part}`) as number));
  // The accounting measured the same thing as a symptom did, and better. A resource is evidence of its own.
  const doubt =
    isCutShort || SYMPTOMS.includes(finding.fault)
      ? EXPLAINED * Math.min(1, 2 * most.share)
      : (1 - HARMLESS) * most.weight;
  const other = state.services[most.service].name;
  return {
    finding,
    kept: finding.strength * (1 - doubt * behind),
    objection: () => ({
      ...most.fact,
      text: `it added less of the harm than ${other} did: ${most.fact.text}`,
      related: [other],
    }),
  };
}

function besideTheHarm(finding: Finding, { episode }: Standing): Weighed | null {
  if (!episode) return null;
  const isOnlySlow =
    (finding.fault === 'latency' || finding.fault === 'network') &&
    episode.harms.every(({ kind }) => kind === 'error-lines');
  if (overlap(finding, episode) && !isOnlySlow) return null;
  const text = `${finding.fact.text}, but ${isOnlySlow ? 'that hurt nobody' : 'not while anyone was hurt'}`;
  return { finding, kept: SCORING.outsideEpisode * finding.strength, objection: () => ({ ...finding.fact, text }) };
}

export function unopposed(finding: Finding): Weighed {
  return { finding, kept: finding.strength, objection: null };
}

/** A service's findings, each after the strongest objection to it, those with the most kept first. */
export function weigh(survey: Survey, service: Service, standing: Standing): Weighed[] {
  const findings = survey.findingsOf[service.id];
  const mayBeNoise = (finding: Finding): boolean => isResourceFault(finding) && finding.strength < BEYOND_NOISE;
  const timed = findings.some(mayBeNoise) && isTimed(service);
  return findings
    .map((finding) =>
      [
        explainedElsewhere(survey, service, finding),
        timed && mayBeNoise(finding) ? harmless(survey, service, finding) : null,
        notItsDoing(survey, service, finding, standing),
        besideTheHarm(finding, standing),
      ].reduce<Weighed>((least, next) => (next && next.kept < least.kept ? next : least), unopposed(finding)),
    )
    .sort((a, b) => Math.round(1e6 * b.kept) - Math.round(1e6 * a.kept));
}
