/**
 * Magnitude first. A service's strongest evidence counts in full and its other kinds of evidence a little.
 * Its circumstances then add a share of that, which separates services that are close but cannot lift a healthy one.
 */
import { clamp } from '../robust.js';
import type { Fact, FaultKind, Suspect } from '../snapshot.js';
import type { Service } from '../state.js';
import { CIRCUMSTANCES, Circumstances, type Trouble } from './circumstances.js';
import { EVIDENCE_PARTS, type Finding } from './finding.js';
import { groupBy } from './log-groups.js';
import type { Survey } from './survey.js';
import { bestFirst, suspectOf } from './suspect.js';
import type { Scoring } from './verdict.js';

/** A finding this strong makes its service count as having gone wrong. */
export const TROUBLE = 0.7;
const CORROBORATION = 0.25;
/** The most of a symptom that a sick callee explains away. */
const EXPLAINED = 0.7;
/** It takes a cause this share of the symptom's strength to explain that much. */
const ENOUGH_TO_EXPLAIN = 0.7;
const CIRCUMSTANCE_WEIGHTS: Record<(typeof CIRCUMSTANCES)[number], number> = {
  precedence: 0.1,
  failed_traces: 0.05,
  critical_path: 0.15,
  downstream: 0.05,
  topology: 0.1,
  deploy: 0.25,
};
const FACTS_PER_PART = 3;

/** A finding less whatever share of it belongs to something that the service calls. */
interface Weighed {
  finding: Finding;
  kept: number;
  cause: Finding | null;
}

function overlap(a: Finding, b: Finding): boolean {
  const endOf = ({ until }: Finding): number => until ?? Number.POSITIVE_INFINITY;
  return a.since - a.vagueness <= endOf(b) && b.since - b.vagueness <= endOf(a);
}

function canCause(cause: Finding, symptom: Finding): boolean {
  // Something that merely received different traffic explains nothing about its callers.
  if (symptom.explainedBy === 'callers') return cause.fault === 'behaviour' || cause.part === 'silence';
  if (cause.explainedBy === 'callers') return false;
  // A caller takes another path when it gets another answer, not when it gets a slow one, and the reverse.
  if (symptom.part === 'behaviour') return cause.fault === 'behaviour' || cause.fault === 'errors';
  return cause.fault !== 'behaviour' || symptom.fault === 'errors';
}

function weigh({ graph, findings }: Survey, finding: Finding): Weighed {
  const { explainedBy, service, strength } = finding;
  const side = explainedBy && (explainedBy === 'callees' ? graph.below(service) : graph.above(service));
  const cause =
    side && findings.find((other) => side.has(other.service) && canCause(other, finding) && overlap(other, finding));
  if (!cause) return { finding, kept: strength, cause: null };
  return {
    finding,
    kept: strength * (1 - EXPLAINED * clamp(cause.strength / (ENOUGH_TO_EXPLAIN * strength), 0, 1) ** 2),
    cause,
  };
}

/** The strongest counts in full. The best of each other kind of evidence from the same time corroborates it. */
function evidenceParts(weighed: Weighed[], strengthOf: (item: Weighed) => number): Record<string, number> {
  const parts: Record<string, number> = Object.fromEntries(EVIDENCE_PARTS.map((part) => [part, 0]));
  const [best] = weighed;
  for (const kind of groupBy(weighed, ({ finding }) => `${finding.part} ${finding.fault}`).values()) {
    const item = kind.find(({ finding }) => overlap(finding, best.finding));
    if (item) parts[item.finding.part] += strengthOf(item) * (item === best ? 1 : CORROBORATION);
  }
  return parts;
}

function total(parts: Record<string, number>): number {
  return Object.values(parts).reduce((sum, value) => sum + value, 0);
}

/** When a service's strongest finding began, or earlier if a finding nearly as strong runs into it. */
export function troubleOf(findings: readonly Finding[]): Trouble | undefined {
  const [strongest] = findings;
  if (!strongest || strongest.strength < TROUBLE) return undefined;
  const strong = findings.filter(
    (finding) => finding.strength >= strongest.strength / 2 && overlap(finding, strongest),
  );
  const seen = strong.filter(({ fromStart }) => !fromStart);
  return (seen.length > 0 ? seen : strong).reduce((first, finding) => (finding.since < first.since ? finding : first));
}

function factsOf(findings: readonly Finding[]): Fact[] {
  const shown = new Map<string, number>();
  return findings.flatMap(({ part, fact }) => {
    shown.set(part, (shown.get(part) ?? 0) + 1);
    return (shown.get(part) as number) <= FACTS_PER_PART ? [{ part, ...fact }] : [];
  });
}

function contradictionFact(service: Service, { state }: Survey, weighed: Weighed[]): Fact[] {
  const { finding, cause } = weighed.reduce((most, item) =>
    item.finding.strength - item.kept > most.finding.strength - most.kept ? item : most,
  );
  if (!cause) return [];
  const callee = state.services[cause.service].name;
  const text = `${service.name} depends on ${callee}, which explains its ${finding.fact.measure}: ${cause.fact.text}`;
  return [{ ...cause.fact, part: 'contradiction', text, related: [callee] }];
}

/** A resource that ran out explains the slowness or errors beside it, even where those are the larger. */
function faultOf(weighed: Weighed[], suspect: Suspect): FaultKind {
  if (suspect.parts.deploy > 0 && suspect.parts.instances >= suspect.score / 4) return 'deploy';
  const [best] = weighed;
  const resource = weighed.find(
    ({ finding, kept }) => ['cpu', 'memory', 'disk'].includes(finding.fault) && kept >= best.kept / 2,
  );
  return resource?.finding.fault ?? (suspect.parts.deploy > 0 ? 'deploy' : best.finding.fault);
}

export function scoreByMagnitude(survey: Survey, troubled: Map<number, Trouble>): Scoring {
  const weighedOf = new Map(
    survey.graph.services.map((service) => [
      service,
      survey.findingsOf[service.id]
        .map((finding) => weigh(survey, finding))
        .sort((a, b) => Math.round(1e6 * (b.kept - a.kept))),
    ]),
  );
  const own = new Map(
    [...weighedOf].map(([service, weighed]) => [service, total(evidenceParts(weighed, ({ kept }) => kept))]),
  );
  const [strongest] = [...own].reduce((best, entry) => (entry[1] > best[1] ? entry : best), [null, 0] as [
    Service | null,
    number,
  ]);
  const onset = (strongest && (troubled.get(strongest.id) ?? survey.findingsOf[strongest.id][0]).since) ?? survey.now;
  const circumstances = new Circumstances(survey, troubled, onset);

  const ranking = [...weighedOf].map(([service, weighed]) => {
    const parts = evidenceParts(weighed, ({ finding }) => finding.strength);
    const evidence = total(parts);
    const kept = own.get(service) as number;
    const facts = factsOf(weighed.map(({ finding }) => finding));
    for (const name of CIRCUMSTANCES) {
      const { value, fact } = kept > 0 ? circumstances[name](service) : { value: 0, fact: null };
      parts[name] = CIRCUMSTANCE_WEIGHTS[name] * value * kept;
      if (fact) facts.push({ part: name, ...fact });
    }
    parts.contradiction = kept - evidence;
    if (kept < evidence) facts.push(...contradictionFact(service, survey, weighed));
    const since = troubled.get(service.id)?.since ?? null;
    return suspectOf(service, parts, facts, {
      since,
      state: since === null ? 'healthy' : kept < evidence / 2 ? 'affected' : 'abnormal',
    });
  });
  const [leader] = bestFirst(ranking);
  const leading = [...weighedOf].find(([service]) => service.name === leader.service)?.[1] ?? [];
  return { ranking, fault: leading.length > 0 ? faultOf(leading, leader) : null, abnormalFrom: 1.5, clearLead: 1.25 };
}
