/** Says who is hurt, what broke and what to do. A wrong diagnosis is worse than none, so it says when it does not know. */

import { formatClock, formatList } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { missingSignals } from '../../engine/state.js';
import { overlap } from '../finding.js';
import type { Harm } from '../harm/harm.js';
import type { Judgement } from '../judgement.js';
import { HARM } from '../parameters.js';
import type { Diagnosis, FaultKind, Impact } from '../result.js';
import type { Case } from '../scoring/default-scorer.js';
import { whatWouldTell } from '../scoring/verdict.js';
import { isTimed } from '../scoring/weighing.js';
import { OWN_FAILURES, quoted } from '../wording.js';
import { recentChange } from './change.js';
import { type Confinement, confinementOf } from './confinement.js';
import { drainedPool, failingDependency, slowNetwork } from './dependencies.js';
import { dyingProcess } from './dying.js';
import type { Explainer, Inquiry, Mechanism } from './inquiry.js';
import { aboutIt, valueAndUsual } from './inquiry.js';
import { repeatedCalls, repeatedStep } from './loops.js';
import { fallenBehind, sharedHost, shortOfResource, thrownError } from './processes.js';
import { overwhelmed } from './surge.js';

/** The first that the evidence bears out is given, so the more particular come first. */
const EXPLAINERS: Explainer[] = [
  sharedHost,
  failingDependency,
  drainedPool,
  fallenBehind,
  dyingProcess,
  repeatedCalls,
  repeatedStep,
  overwhelmed,
  thrownError,
  shortOfResource,
  slowNetwork,
];

/** These build up, so they may come long after the change that began them. */
const SLOW_TO_SHOW: FaultKind[] = ['memory', 'pool', 'disk'];

/** What the evidence shows where it does not show why, and the data that would. */
function unexplained(inquiry: Inquiry): Mechanism {
  const { service, blames, findings, survey } = inquiry;
  const [{ fact }] = [...blames, ...findings];
  const fault = blames.length === 0 ? findings[0].fault : blames[0].part === 'added_time' ? 'latency' : 'errors';
  const hasCpu = [...service.instances.values()].flatMap(metricsOf).some(({ nature }) => nature === 'cpu');
  const lacking = [
    ...(survey.state.events.spans === 0 || (service.observed && service.served.failures.count === 0) ? ['traces'] : []),
    ...(service.lines.count === 0 ? ['logs'] : []),
    ...(fault === 'latency' && !hasCpu ? ['resource metrics'] : []),
    ...(survey.state.events.deployments === 0 && service.kind === 'service' ? ['deploy records'] : []),
  ];
  const skips = fault === 'behaviour' && fact.signal !== 'metrics' && fact.value < (fact.usual ?? 0);
  const [state, look] =
    fault === 'latency'
      ? ['has slowed down', `Profile ${service.name}`]
      : fault === 'errors'
        ? ['is failing', `Look at what ${service.name} answers to a request that fails`]
        : [skips ? 'skips a usual step' : 'has changed', `Compare a new request to ${service.name} with an old one`];
  return {
    fault,
    does:
      fact.measure === OWN_FAILURES
        ? `fails ${valueAndUsual(fact).replace(',', ' of its requests by itself,')}`
        : `${state}: ${aboutIt(inquiry, fact)}`,
    next: `${look}. The data does not show why${lacking.length > 0 ? `; its ${formatList(lacking)} would tell more` : ''}.`,
    facts: [fact],
  };
}

/** The harm to the route that fails most, unless many fail. */
function failingRoute({ service, harms }: Inquiry): Harm | undefined {
  const failing = harms.filter(
    ({ service: at, served, kind, operation }) =>
      at === service.id && served && kind === 'errors' && operation !== undefined,
  );
  return new Set(failing.map(({ operation }) => operation)).size <= 2 ? failing[0] : undefined;
}

/** Where the harm is confined, without naming again what the sentence has named. */
function phraseAfter(told: string, { value = '', phrase }: Confinement, version: string | undefined): string {
  if (value === version) return 'while the old version is fine';
  return told.includes(quoted(value)) ? 'and only there' : phrase;
}

function inquiryInto({ survey, period, episode }: Judgement, { service, blames, weighed }: Case): Inquiry {
  const all = weighed.map(({ finding }) => finding);
  const stretch = { since: period.since - HARM.pauseMs, until: period.until };
  const then = all.filter((finding) => !finding.bystander && overlap(finding, stretch));
  const findings = then.length + blames.length > 0 ? then : all;
  return { survey, period, service, blames, findings, harms: episode?.harms ?? [] };
}

/** Gives the suspect its explanation, and returns that with the kind of fault. */
function explain(judgement: Judgement, known: Case): Pick<Diagnosis, 'what' | 'next'> & { fault: FaultKind } {
  const { service, suspect } = known;
  const inquiry = inquiryInto(judgement, known);
  const found = EXPLAINERS.reduce<Mechanism | null>((first, explainer) => first ?? explainer(inquiry), null);
  const mechanism = found ?? unexplained(inquiry);
  const { fault } = mechanism;
  const change =
    fault === 'surge'
      ? null
      : recentChange(inquiry, suspect.since ?? inquiry.period.since, judgement.episode?.vagueness ?? 0);
  const confined = confinementOf(inquiry, change?.version);
  const isToBlame = change !== null && !confined?.clearsVersion && (change.isAtOnce || SLOW_TO_SHOW.includes(fault));
  const route = found?.fault === 'errors' && service.kind === 'service' ? failingRoute(inquiry) : undefined;
  const told = `${isToBlame ? change.subject : service.name} ${mechanism.does}`;
  const on = route?.operation && !confined?.isRoute ? ` on ${quoted(route.operation)}` : '';
  const only = confined ? `, ${phraseAfter(told, confined, isToBlame ? change.version : undefined)}` : '';
  const what = `${told}${on}${only}.`;
  const next = isToBlame
    ? change.undo
    : [confined?.next ?? mechanism.next, !confined?.clearsVersion && change?.lastResort].filter(Boolean).join(' ');
  const facts = [...mechanism.facts, route?.fact, confined?.fact, confined?.clearsVersion ? null : change?.fact];
  suspect.explanation = {
    what,
    next,
    facts: [...new Set(facts)].flatMap((fact) => (fact ? { ...fact, part: 'diagnosis' } : [])),
  };
  return { fault: isToBlame ? 'deploy' : fault, what, next };
}

export function harmSentence({ text, since, recoveredAt }: Impact): string {
  return `${recoveredAt === null ? `Since ${formatClock(since)}` : `From ${formatClock(since)} to ${formatClock(recoveredAt)}`}, ${text}.`;
}

/** Gives each suspect that it names its own explanation too. */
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
    const [first, second] = explained.map((each) => each.what);
    return {
      fault,
      diagnosis: {
        harm,
        what: `It is not clear. Either ${first} Or ${second}`,
        next: whatWouldTell(
          named.map(({ suspect }) => suspect),
          missingSignals(survey.state),
        ),
      },
    };
  }
  if (named.length === 1) return { fault, diagnosis: { harm, what, next } };
  const own = named
    .map(({ suspect }) => (suspect.harm ?? suspect.facts[0]).text)
    .filter((text) => !harm.includes(text));
  return {
    fault,
    diagnosis: {
      harm:
        own.length > 0
          ? `${harm} ${own.length > 1 ? 'Each fault does its own harm:' : 'Separately,'} ${own.join('; ')}.`
          : harm,
      what: explained.map((each) => each.what).join(' Separately, '),
      next: explained.map((each) => each.next).join(' '),
    },
  };
}
