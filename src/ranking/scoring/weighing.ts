/** How much of each finding stays with its own service, once what speaks against it is heard. */

import { clamp } from '../../common/clamp.js';
import { metricsOf } from '../../engine/fleet.js';
import type { Service } from '../../engine/state.js';
import { type Finding, isResourceFault, overlap, TROUBLE } from '../finding.js';
import type { Fact, FaultKind } from '../result.js';
import type { Survey } from '../survey.js';

export interface Weighed {
  finding: Finding;
  kept: number;
  /** Why less than all of it was kept. */
  objection: (() => Omit<Fact, 'part'>) | null;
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
      text: `${service.name} ${relation} ${other}, which was in trouble too: ${cause.fact.text}`,
      related: [other],
    }),
  };
}

function suffers(symptom: Finding, least: number, during: Finding): boolean {
  return symptom.strength >= least && SYMPTOMS.includes(symptom.fault) && overlap(symptom, during);
}

/** Whether we would have seen it slow down. */
function isTimed({ sources }: Service): boolean {
  return [...sources.values()].some(
    (source) => source.failures.count > 0 || metricsOf(source).some(({ nature }) => nature === 'latency'),
  );
}

function harmless({ findings, findingsOf }: Survey, service: Service, finding: Finding): Weighed | null {
  if (findingsOf[service.id].some((own) => suffers(own, TROUBLE / 4, finding))) return null;
  if (!findings.some((other) => suffers(other, TROUBLE / 2, finding))) return null;
  const text = `${service.name} answered as usual despite its ${finding.fact.measure}, while other services suffered`;
  return {
    finding,
    kept: finding.strength * Math.max(HARMLESS, finding.strength / BEYOND_NOISE),
    objection: () => ({ ...finding.fact, text }),
  };
}

export function unopposed(finding: Finding): Weighed {
  return { finding, kept: finding.strength, objection: null };
}

/** A service's findings, those with the most kept first. */
export function weigh(survey: Survey, service: Service): Weighed[] {
  const findings = survey.findingsOf[service.id];
  const mayBeNoise = (finding: Finding): boolean => isResourceFault(finding) && finding.strength < BEYOND_NOISE;
  const timed = findings.some(mayBeNoise) && isTimed(service);
  return findings
    .map(
      (finding) =>
        explainedElsewhere(survey, service, finding) ??
        (timed && mayBeNoise(finding) ? harmless(survey, service, finding) : null) ??
        unopposed(finding),
    )
    .sort((a, b) => Math.round(1e6 * b.kept) - Math.round(1e6 * a.kept));
}
