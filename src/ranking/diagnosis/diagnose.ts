/** Says who is hurt, what broke and what to do. A wrong diagnosis is worse than none, so it says when it does not know. */

import { formatClock, formatList } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { missingSignals } from '../../engine/state.js';
import { overlap } from '../finding.js';
import type { Judgement } from '../judgement.js';
import { HARM } from '../parameters.js';
import type { Diagnosis, FaultKind, Impact } from '../result.js';
import type { Case } from '../scoring/default-scorer.js';
import { whatWouldTell } from '../scoring/verdict.js';
import { isTimed } from '../scoring/weighing.js';
import { recentChange } from './change.js';
import { confinementOf } from './confinement.js';
import { drainedPool, failingDependency, repeatedCalls, slowNetwork } from './dependencies.js';
import type { Explainer, Inquiry, Mechanism } from './inquiry.js';
import { dyingProcess, fallenBehind, overwhelmed, sharedHost, shortOfResource, thrownError } from './processes.js';

/** The first that the evidence bears out is given, so the more particular come first. */
const EXPLAINERS: Explainer[] = [
  sharedHost,
  failingDependency,
  drainedPool,
  fallenBehind,
  dyingProcess,
  repeatedCalls,
  overwhelmed,
  thrownError,
  shortOfResource,
  slowNetwork,
];

/** What the evidence shows where it does not show why, and the data that would. */
function unexplained({ service, blames, findings, survey }: Inquiry): Mechanism {
  const [{ fact }] = [...blames, ...findings];
  const fault = blames.length === 0 ? findings[0].fault : blames[0].part === 'added_time' ? 'latency' : 'errors';
  const instances = [...service.instances.values()];
  const lacking = [
    ...(service.served.failures.count === 0 ? ['traces'] : []),
    ...(service.lines.count === 0 ? ['logs'] : []),
    ...(fault === 'latency' && !instances.flatMap(metricsOf).some(({ nature }) => nature === 'cpu')
      ? ['CPU and memory metrics']
      : []),
    ...(survey.state.events.deployments === 0 ? ['a record of deploys'] : []),
  ];
  const look =
    fault === 'latency'
      ? `Profile ${service.name}`
      : fault === 'behaviour'
        ? `Compare a new trace of ${service.name} with an old one`
        : `Read the failed requests of ${service.name}`;
  const state = fault === 'latency' ? 'has slowed down' : fault === 'errors' ? 'is failing' : 'has changed';
  return {
    fault,
    does: `${state} (${fact.text})`,
    next: `The data does not show why. ${look}${lacking.length > 0 ? `; ${formatList(lacking)} from it would tell more` : ''}.`,
  };
}

function routeOf({ service, harms }: Inquiry): string {
  const route = harms.find(
    (harm) => harm.service === service.id && harm.served && harm.kind === 'errors' && harm.fact.text.includes('`'),
  );
  return route ? ` on ${route.fact.text.match(/`[^`]*`/)?.[0]}` : '';
}

function explain(
  { survey, period, episode }: Judgement,
  { service, blames, weighed, suspect }: Case,
): Pick<Diagnosis, 'what' | 'next'> & { fault: FaultKind } {
  const findings = weighed
    .map(({ finding }) => finding)
    .filter(
      (finding) => !finding.bystander && overlap(finding, { since: period.since - HARM.pauseMs, until: period.until }),
    );
  const inquiry: Inquiry = {
    survey,
    period,
    service,
    blames,
    findings: findings.length + blames.length > 0 ? findings : weighed.map(({ finding }) => finding),
    harms: episode?.harms ?? [],
  };
  const known = EXPLAINERS.reduce<Mechanism | null>((found, explainer) => found ?? explainer(inquiry), null);
  const { fault, does, next, facts = [] } = known ?? unexplained(inquiry);
  const change =
    fault === 'surge' ? null : recentChange(inquiry, (suspect.since ?? period.since) + (episode?.vagueness ?? 0));
  const confined = confinementOf(inquiry);
  const where = confined
    ? `, ${confined.phrase}`
    : known?.fault === 'errors' && service.kind === 'service'
      ? routeOf(inquiry)
      : '';
  const { part } = suspect.facts[0];
  const told = new Set(suspect.facts.map(({ text }) => text));
  for (const fact of [...facts, change?.fact, confined?.fact])
    if (fact && !told.has(fact.text)) suspect.facts.push({ ...fact, part });
  return {
    fault: change ? 'deploy' : fault,
    what: `${change?.subject ?? service.name} ${does}${where}.`,
    next: change?.undo ?? confined?.next ?? next,
  };
}

export function harmSentence({ text, since, recoveredAt }: Impact): string {
  return `${recoveredAt === null ? `Since ${formatClock(since)}` : `From ${formatClock(since)} to ${formatClock(recoveredAt)}`}, ${text}.`;
}

/** Adds the facts that the diagnosis rests on to the suspects that it names. */
export function diagnose(
  judgement: Judgement,
  impact: Impact | null,
): { diagnosis: Diagnosis | null; fault: FaultKind | null } {
  const { named, outcome, survey } = judgement;
  if (named.length === 0) return { diagnosis: null, fault: null };
  const harm = impact
    ? harmSentence(impact)
    : isTimed(named[0].service)
      ? 'No request is seen to fail or slow down, but answers may be wrong.'
      : 'Its requests are not measured, so it is not known who is hurt.';
  const explained = named.map((each) => explain(judgement, each));
  const [{ fault, what, next }] = explained;
  if (outcome === 'too-close') {
    const whats = explained.slice(0, 2).map((each) => each.what.slice(0, -1));
    return {
      fault,
      diagnosis: {
        harm,
        what: `It is not clear which is the cause: ${whats.join('; or ')}.`,
        next: whatWouldTell(
          named.map(({ suspect }) => suspect),
          missingSignals(survey.state),
        ),
      },
    };
  }
  if (named.length === 1) return { fault, diagnosis: { harm, what, next } };
  const own = named.map(({ suspect }) => (suspect.harm ?? suspect.facts[0]).text).join('; ');
  const all = (key: 'what' | 'next'): string => explained.map((each) => each[key]).join(' ');
  return {
    fault,
    diagnosis: { harm: `${harm} Each fault does its own harm: ${own}.`, what: all('what'), next: all('next') },
  };
}
