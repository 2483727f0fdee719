/**
 * Magnitude first. A service's strongest evidence counts in full and its other kinds of evidence a little.
 * Its circumstances then add a share of that, which separates services that are close but cannot lift a healthy one.
 */
import { groupBy } from '../../common/group-by.js';
import type { Service } from '../../engine/state.js';
import { EVIDENCE_PARTS, isResourceFault, overlap } from '../finding.js';
import type { Fact, FaultKind, Suspect } from '../result.js';
import type { Survey } from '../survey.js';
import { CIRCUMSTANCES, Circumstances } from './circumstances.js';
import { bestFirst, suspectOf } from './suspect.js';
import type { Scoring, Thresholds } from './verdict.js';
import { unopposed, type Weighed, weigh } from './weighing.js';

const THRESHOLDS: Thresholds = { abnormal: 1.5, convincing: 2.3, clearLead: 1.2 };
const CORROBORATION = 0.25;
const CIRCUMSTANCE_WEIGHTS: Record<(typeof CIRCUMSTANCES)[number], number> = {
  precedence: 0.1,
  failed_traces: 0.05,
  critical_path: 0.15,
  downstream: 0.05,
  topology: 0.1,
  deploy: 0.4,
};
const NO_PARTS = Object.fromEntries([...EVIDENCE_PARTS, ...CIRCUMSTANCES, 'contradiction'].map((part) => [part, 0]));
const FACTS_PER_PART = 3;
/** A service that suffered is only `affected` if its score is under this share of the leader's. */
const FAR_BEHIND = 0.6;

interface Case {
  service: Service;
  weighed: Weighed[];
  /** The findings that count, each with the share of it that does. */
  counted: [Weighed, number][];
  kept: number;
}

/** The strongest finding counts in full. The best of each other kind from the same time corroborates it. */
function caseOf(service: Service, weighed: Weighed[]): Case {
  const [best] = weighed;
  const counted = [...groupBy(weighed, ({ finding }) => `${finding.part} ${finding.fault}`).values()].flatMap(
    (kind): Case['counted'] => {
      const item = kind.find(({ finding }) => overlap(finding, best.finding));
      return item ? [[item, item === best ? 1 : CORROBORATION]] : [];
    },
  );
  return { service, weighed, counted, kept: counted.reduce((total, [{ kept }, share]) => total + share * kept, 0) };
}

/** The findings that count come first, then a few more of each part. */
function evidenceFacts({ weighed, counted }: Case): Fact[] {
  const items = new Set([...counted.map(([item]) => item), ...weighed]);
  const perMeasure = groupBy(items, ({ finding }) => `${finding.part} ${finding.fact.measure}`);
  const findings = [...perMeasure.values()].map(([{ finding }]) => finding);
  const perPart = groupBy(findings, ({ part }) => part);
  return findings
    .filter((finding) => perPart.get(finding.part)?.slice(0, FACTS_PER_PART).includes(finding))
    .map(({ part, fact }) => ({ part, ...fact }));
}

function scoreCase(survey: Survey, circumstances: Circumstances, evidence: Case, without?: string): Suspect {
  const { service, counted, kept } = evidence;
  const parts: Record<string, number> = { ...NO_PARTS };
  for (const [{ finding }, share] of counted) parts[finding.part] += share * finding.strength;
  const facts = evidenceFacts(evidence);
  for (const name of CIRCUMSTANCES) {
    const { value, fact } =
      kept > 0 && name !== without ? circumstances[name](service, counted[0][0].finding) : { value: 0, fact: null };
    parts[name] = CIRCUMSTANCE_WEIGHTS[name] * value * kept;
    if (fact) facts.push({ part: name, ...fact });
  }
  const losses = counted
    .map(([item, share]) => ({ item, lost: share * (item.finding.strength - item.kept) }))
    .sort((a, b) => b.lost - a.lost);
  parts.contradiction = -losses.reduce((total, { lost }) => total + lost, 0);
  const objection = losses[0]?.item.objection?.();
  if (objection) facts.push({ ...objection, part: 'contradiction' });
  const since = survey.troubled.get(service.id)?.since ?? null;
  return suspectOf(service, parts, facts, { since, state: since === null ? 'healthy' : 'affected' });
}

/** A resource that ran out explains the slowness or errors beside it, even where those are the larger. */
function faultOf({ weighed }: Case, { parts }: Suspect): FaultKind | null {
  const [best] = weighed;
  if (!best) return null;
  if (parts.deploy > 0) return 'deploy';
  // A busy CPU makes a service slow, not wrong: beside errors it is more likely the cost of restarting.
  const explains = ({ finding }: Weighed): boolean =>
    isResourceFault(finding) && !(finding.fault === 'cpu' && best.finding.fault === 'errors');
  return (weighed.find((item) => explains(item) && item.kept >= best.kept / 3) ?? best).finding.fault;
}

/** `without` names a part to leave out, to measure what it adds. */
export function scoreByMagnitude(survey: Survey, without?: string): Scoring {
  const cases = survey.graph.services.map((service) =>
    caseOf(
      service,
      without === 'contradiction' ? survey.findingsOf[service.id].map(unopposed) : weigh(survey, service),
    ),
  );
  const strongest = cases.reduce<Case | null>((best, next) => (next.kept > (best?.kept ?? 0) ? next : best), null);
  const onset = strongest
    ? (survey.troubled.get(strongest.service.id) ?? strongest.weighed[0].finding).since
    : survey.now;
  const circumstances = new Circumstances(survey, survey.troubled, onset);
  const ranking = bestFirst(cases.map((evidence) => scoreCase(survey, circumstances, evidence, without)));
  const [leader] = ranking;
  for (const suspect of ranking) {
    if (suspect.state !== 'affected') continue;
    if (leader.score < THRESHOLDS.abnormal) Object.assign(suspect, { state: 'healthy', since: null });
    else if (suspect.score >= Math.max(THRESHOLDS.abnormal, FAR_BEHIND * leader.score)) suspect.state = 'abnormal';
  }
  const leading = cases.find(({ service }) => service.name === leader.service);
  return { ranking, fault: leading ? faultOf(leading, leader) : null, thresholds: THRESHOLDS };
}
