/**
 * Harm first. A suspect scores for its share of the episode's harm, and then for what is odd about it: its strongest
 * finding in full, and its other kinds of finding a little. Its circumstances add a share of that, which separates
 * suspects that are close but cannot lift a healthy one.
 */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import type { Service } from '../../engine/state.js';
import type { Blame } from '../accounting/account.js';
import { totalsOf } from '../accounting/account.js';
import { HARM_PARTS } from '../accounting/contribution.js';
import { EVIDENCE_PARTS, overlap } from '../finding.js';
import { factOf } from '../harm/harm.js';
import { SCORING, WEIGHTS } from '../parameters.js';
import type { Fact, Suspect } from '../result.js';
import type { Survey } from '../survey.js';
import type { Trouble } from './circumstances.js';
import { CIRCUMSTANCES, Circumstances } from './circumstances.js';
import { suspectOf } from './suspect.js';
import type { Standing, Weighed } from './weighing.js';
import { unopposed, weigh } from './weighing.js';

const NO_PARTS = Object.fromEntries(
  [...HARM_PARTS, ...EVIDENCE_PARTS, ...CIRCUMSTANCES, 'contradiction'].map((part) => [part, 0]),
);
const FACTS_PER_PART = 3;

/** Everything that is held against one suspect. */
export interface Case {
  service: Service;
  blames: Blame[];
  weighed: Weighed[];
  suspect: Suspect;
}

/** The strongest finding counts in full. The best of each other kind from the same time corroborates it. */
function countedAmong(weighed: Weighed[]): [item: Weighed, share: number][] {
  const [best] = weighed;
  return [...groupBy(weighed, ({ finding }) => `${finding.part} ${finding.fault}`).values()].flatMap((kind) => {
    const item = kind.find(({ finding }) => overlap(finding, best.finding));
    return item ? [[item, WEIGHTS[item.finding.part] * (item === best ? 1 : SCORING.corroboration)]] : [];
  });
}

/** A few of each part, and one of each measure, in the order given. */
function fewOf(facts: Fact[]): Fact[] {
  const distinct = [...groupBy(facts, ({ part, measure }) => `${part} ${measure}`).values()].map(([first]) => first);
  const perPart = groupBy(distinct, ({ part }) => part);
  return distinct.filter((fact) => perPart.get(fact.part)?.slice(0, FACTS_PER_PART).includes(fact));
}

/** When each service went wrong. In an episode that is when it was first hurt, or else found odd. */
function troubleIn({ troubled }: Survey, { episode, blames }: Standing): Map<number, Trouble> {
  if (!episode) return troubled;
  const trouble = new Map<number, Trouble>();
  for (const [service, harms] of groupBy(episode.harms, (harm) => harm.service)) {
    const first = harms.reduce((a, b) => (b.since < a.since ? b : a));
    trouble.set(service, { since: Math.max(episode.since, first.since), vagueness: first.vagueness });
  }
  // Shares always add up to the whole, even of noise, so a share alone puts only the most blamed in trouble.
  const [[mostBlamed] = []] = totalsOf(blames);
  for (const { service, weight } of blames) {
    const finding = troubled.get(service);
    const isBorneOut = service === mostBlamed || trouble.has(service) || (finding && overlap(finding, episode));
    if (weight >= SCORING.secondCulprit && isBorneOut) trouble.set(service, episode);
  }
  for (const [service, finding] of troubled) {
    const isSooner = finding.since < (trouble.get(service)?.since ?? Infinity) - finding.vagueness;
    if (overlap(finding, episode) && isSooner && finding.explainedBy === null) trouble.set(service, finding);
  }
  return trouble;
}

/** Best first. `without` names a part to leave out, to measure what it adds. */
export function scoreByHarm(survey: Survey, standing: Standing, without?: string): Case[] {
  const { episode } = standing;
  const trouble = troubleIn(survey, standing);
  const circumstances = new Circumstances(survey, trouble, episode?.since ?? survey.findings[0]?.since ?? survey.now);
  const blamesOf = groupBy(standing.blames, ({ service }) => service);
  const harmsOf = groupBy(episode?.harms ?? [], ({ service }) => service);
  const cases = survey.graph.services.map((service): Case => {
    const blames = blamesOf.get(service.id) ?? [];
    const weighed =
      without === 'contradiction' ? survey.findingsOf[service.id].map(unopposed) : weigh(survey, service, standing);
    const counted = countedAmong(weighed);
    const parts: Record<string, number> = { ...NO_PARTS };
    for (const { part, weight } of blames) parts[part] += WEIGHTS[part] * weight;
    for (const [{ finding, kept }, share] of counted) {
      parts[finding.part] += share * finding.strength;
      parts.contradiction -= share * (finding.strength - kept);
    }
    const findings = [...counted.map(([item]) => item), ...weighed].map(({ finding }) => finding);
    const facts = fewOf([...blames, ...findings].map(({ part, fact }) => ({ part, ...fact })));
    const total = Object.values(parts).reduce((a, b) => a + b);
    for (const name of total > 0 ? CIRCUMSTANCES.filter((each) => each !== without) : []) {
      const { value, fact } = circumstances[name](service, weighed[0]?.finding);
      parts[name] = SCORING.circumstances[name] * value * total;
      if (fact) facts.push({ part: name, ...fact });
    }
    const lost = ([{ finding, kept }, share]: [Weighed, number]): number => share * (finding.strength - kept);
    const objection = counted.toSorted((a, b) => lost(b) - lost(a))[0]?.[0].objection?.();
    if (objection) facts.push({ ...objection, part: 'contradiction' });
    const since = trouble.get(service.id)?.since ?? null;
    const harms = harmsOf.get(service.id) ?? [];
    const harm = harms.find(({ served }) => served) ?? harms[0];
    const state = since === null ? 'healthy' : 'affected';
    return {
      service,
      blames,
      weighed,
      suspect: suspectOf(service, parts, facts, { since, state, harm: harm && factOf(harm) }),
    };
  });
  return cases.sort((a, b) => b.suspect.score - a.suspect.score || compareText(a.service.name, b.service.name));
}
