/** Judges one episode, or a recording in which nobody is hurt: who is named, and how surely. */

import { groupBy } from '../common/group-by.js';
import { sumOf } from '../common/sum-of.js';
import type { State } from '../engine/state.js';
import { account, KINDS_OF } from './accounting/account.js';
import { Period } from './accounting/period.js';
import { isResourceFault, isSickness, overlap } from './finding.js';
import type { Episode } from './harm/episodes.js';
import { EPISODES, HARM, SCORING, VERDICT } from './parameters.js';
import type { Suspect } from './result.js';
import type { Scene } from './scene.js';
import { narrowedTo } from './scenes.js';
import type { Case } from './scoring/default-scorer.js';
import { scoreByHarm } from './scoring/default-scorer.js';
import { isTimed, standingOf } from './scoring/weighing.js';
import type { Survey } from './survey.js';
import { survey } from './survey.js';

export interface Judgement {
  survey: Survey;
  episode: Episode | null;
  period: Period;
  /** Best first. */
  cases: Case[];
  /** `unexplained`: somebody is hurt, and no suspect accounts for it. `harmless`: the reverse. `unusual`: it may be noise. */
  outcome: 'culprit' | 'too-close' | 'unexplained' | 'harmless' | 'unusual' | 'calm';
  named: Case[];
}

const MAX_CONTENDERS = 5;
const GROWN_UP_MS = 120_000;
const DOUBT_AT_FIRST = 1.2;

/** Hiccups pass, so the less time that an oddity has lasted, the stronger it must be before anyone is named. */
function doubtOfYouth({ start, cursor, instances }: State, { since }: Suspect): number {
  // With little history there has been no time for anything to last, so less is asked.
  const grownUpMs = instances.some(({ inBaseline }) => inBaseline)
    ? GROWN_UP_MS
    : Math.min(GROWN_UP_MS, (cursor - start) / 4);
  return 1 + DOUBT_AT_FIRST * Math.max(0, 1 - (cursor - (since ?? cursor)) / grownUpMs || 0);
}

/** An oddity is a fault only where harm could not have been seen: requests are not measured, or now end early and quietly. */
function mayHurtUnseen({ service, weighed: [{ finding }] }: Case): boolean {
  if (finding.part === 'behaviour' || (finding.part === 'instances' && !isResourceFault(finding))) return true;
  if (finding.fault === 'behaviour') return finding.fact.value < (finding.fact.usual ?? 0);
  return finding.fact.signal === 'metrics' && service.kind === 'service' && !isTimed(service);
}

/** Whether a suspect's share of the harm is its own doing, and not the leader's fault seen from another side. */
function isAnotherFault({ graph }: Scene, episode: Episode, leader: Case, { service, blames, suspect }: Case): boolean {
  const own = blames.filter(({ route, other }) => route !== 'network' && other !== leader.service.id);
  const isNear = leader.blames.some(
    ({ route, other }) => route === 'host' || (other === service.id && route === 'network'),
  );
  const dependsOnLeader = graph.below(service.id).marks[leader.service.id] === 1;
  return (
    !isNear &&
    [...groupBy(own, ({ part }) => part)].some(([part, same]) => {
      // Without traces, what is left after taking off the callees is too rough to accuse a second suspect by.
      // Nor is the own time of a span that makes calls, since it holds each call whose answer was not recorded.
      const [{ fact, operation }] = same;
      const isExact =
        part === 'lost_work' || (fact.signal === 'spans' && !(same[0].route === 'own' && operation?.callees.size));
      const isHurt = episode.harms.some(
        (harm) =>
          harm.service === service.id && harm.gravity >= EPISODES.defining && KINDS_OF[part].includes(harm.kind),
      );
      const share = sumOf(same, isExact ? 'share' : 'weight');
      return (
        (isExact || !dependsOnLeader) &&
        part !== 'new_errors' &&
        isHurt &&
        suspect.score >= SCORING.secondScore * leader.suspect.score &&
        share >= SCORING.secondCulprit * (isExact ? 1 : 2)
      );
    })
  );
}

function leastToExplain({ now }: Scene, { harms, since, until }: Episode, [leader, ...others]: Case[]): number {
  const hasShare = ({ blames }: Case): boolean => sumOf(blames, 'share') >= SCORING.secondCulprit;
  if (leader && !hasShare(leader) && others.some(hasShare)) return VERDICT.withoutShare;
  // A summary does not say how few requests it stands for, so a slight or brief rise in one needs more to go on.
  const isSampled = harms.every(({ fact, isNoticed }) => fact.signal === 'metrics' && !isNoticed);
  const weight = harms[0].gravity * Math.sqrt(Math.min(2, ((until ?? now) - since) / HARM.fullLengthMs));
  return isSampled && weight < VERDICT.slightSampledHarm ? VERDICT.convincing : VERDICT.explains;
}

function outcomeOf(scene: Scene, episode: Episode | null, cases: Case[]): Pick<Judgement, 'outcome' | 'named'> {
  const [leader, ...others] = cases;
  const score = leader?.suspect.score ?? 0;
  if (episode && score < leastToExplain(scene, episode, cases)) return { outcome: 'unexplained', named: [] };
  if (!episode && score < VERDICT.abnormal) return { outcome: 'calm', named: [] };
  if (!episode && (score < VERDICT.convincing * doubtOfYouth(scene.state, leader.suspect) || !mayHurtUnseen(leader))) {
    return {
      outcome: mayHurtUnseen(leader) ? 'unusual' : score >= VERDICT.remarkable ? 'harmless' : 'calm',
      named: [],
    };
  }
  const alsoGuilty = episode
    ? others.slice(0, MAX_CONTENDERS - 1).filter((other) => isAnotherFault(scene, episode, leader, other))
    : [];
  const close = others.filter(
    (other) => other.suspect.score * VERDICT.clearLead > score && !alsoGuilty.includes(other),
  );
  if (close.length > 0) return { outcome: 'too-close', named: [leader, ...close].slice(0, MAX_CONTENDERS) };
  return { outcome: 'culprit', named: [leader, ...alsoGuilty] };
}

export function judge(scene: Scene, episode: Episode | null, all: readonly Episode[], without?: string): Judgement {
  const found = survey(episode ? narrowedTo(scene, episode, all) : scene, without);
  const isSick = (service: number): boolean =>
    found.findingsOf[service].some((finding) => isSickness(finding) && overlap(finding, episode ?? finding));
  const inEpisode = episode && new Period(episode, all);
  const blames =
    episode && inEpisode ? account(scene, episode, inEpisode, isSick).filter(({ part }) => part !== without) : [];
  const cases = scoreByHarm(found, standingOf(episode, blames), without);
  const { outcome, named } = outcomeOf(scene, episode, cases);
  for (const each of cases) {
    const { suspect } = each;
    if (named.includes(each))
      Object.assign(suspect, {
        state: 'abnormal',
        since: suspect.since ?? episode?.since ?? each.weighed[0].finding.since,
      });
    else if (!episode && named.length === 0 && suspect.state === 'affected')
      Object.assign(suspect, { state: 'healthy', since: null });
  }
  const period = inEpisode ?? new Period(named[0]?.weighed[0].finding ?? { since: scene.now, until: null }, []);
  return { survey: found, episode, period, cases, outcome, named };
}
