/**
 * State in, verdict out, by three questions in order: is anyone hurt (`harm/`), where does that come from
 * (`accounting/`), and what is it (`detectors/` and `diagnosis/`).
 */

import type { State } from '../engine/state.js';
import { account, totalsOf } from './accounting/account.js';
import { Period } from './accounting/period.js';
import { diagnose } from './diagnosis/diagnose.js';
import type { Episode } from './harm/episodes.js';
import { episodesOf, focusAmong } from './harm/episodes.js';
import { findHarm } from './harm/find-harm.js';
import { episodeBehind, withHarmAbove } from './harm/hidden-harm.js';
import { impactOf } from './harm/impact.js';
import type { Judgement } from './judgement.js';
import { judge } from './judgement.js';
import { EPISODES, SCORING, VERDICT } from './parameters.js';
import type { Diagnosis, EpisodeSummary, Impact, ScorerName, Suspect, Symptom, Verdict } from './result.js';
import type { Scene } from './scene.js';
import { sceneOf } from './scenes.js';
import { scoreClassically } from './scoring/classic-scorer.js';
import { classicVerdict, verdictOf } from './scoring/verdict.js';

export interface RankOptions {
  scorer?: ScorerName;
  symptom?: Symptom;
  /** The names of the services whose harm counts, in place of all of production's. */
  only?: readonly string[];
  /** Episodes that ended before this are neither judged nor listed. They still do not count as normal. */
  episodesFrom?: number;
  /** Puts the verdict on the episode that began nearest to this time. */
  episodeAt?: number;
}

export interface Ranked {
  /** Of the episode that the verdict is on. */
  judgement: Judgement;
  verdict: Verdict;
  ranking: Suspect[];
  diagnosis: Diagnosis | null;
  impact: Impact | null;
  onset: number | null;
  episodes: EpisodeSummary[];
}

/** The accounting must put this much on a suspect for it to be called a wave's cause. */
const CLEAR_CAUSE = 0.3;

export function episodesIn(scene: Scene): Episode[] {
  const harms = findHarm(scene);
  const causesOf = (episode: Episode, all: Episode[]): number[] =>
    totalsOf(account(scene, episode, new Period(episode, all))).flatMap(([service, weight]) =>
      weight >= CLEAR_CAUSE ? service : [],
    );
  const known = new Map<Episode, number[]>();
  const episodes = episodesOf(harms, (wave, during, all) => {
    if (scene.graph.calls.length === 0) return false;
    const [cause] = causesOf(wave, all);
    if (cause === undefined) return false;
    const before =
      known.get(during) ?? causesOf({ ...during, until: Math.min(during.until ?? Infinity, wave.since) }, all);
    known.set(during, before);
    // Trouble spreads to the callers as their pools and threads run out, which is no new fault.
    const spreads = (earlier: number): boolean =>
      during.until === null &&
      wave.harms.every(({ kind }) => kind !== 'errors') &&
      scene.graph.below(cause).marks[earlier] === 1;
    return before.length > 0 && !before.some((earlier) => earlier === cause || spreads(earlier));
  });
  return episodes.map((episode) => withHarmAbove(scene, episode, episodes));
}

/** Judges the oddities of the whole recording. A resource that ran short may lead to harm that had not been found. */
function judgeOddities(scene: Scene, episodes: Episode[], without?: string): Judgement {
  const judgement = judge(scene, null, episodes, without);
  const [leader] = judgement.cases;
  const isStrong = leader?.suspect.score >= VERDICT.convincing && judgement.named.length === 0;
  const episode = isStrong ? episodeBehind(scene, judgement.survey.findingsOf[leader.service.id]) : null;
  return episode ? judge(scene, withHarmAbove(scene, episode, []), [], without) : judgement;
}

function judgeFocus(scene: Scene, episodes: Episode[], without?: string): Judgement {
  const noticed = episodes.filter(({ harms }) => harms.some(({ isNoticed }) => isNoticed));
  const focus = focusAmong(noticed.length > 0 ? noticed : episodes, scene.now);
  if (!focus) return judgeOddities(scene, episodes, without);
  const judgement = judge(scene, focus, episodes, without);
  const { service, suspect } = judgement.cases[0];
  const isMinor = focus.until !== null || focus.harms[0].gravity < EPISODES.defining;
  if (noticed.length > 0 || !isMinor || suspect.score >= SCORING.beyondOddity) return judgement;
  // A passing hiccup must not hide a far larger oddity at another time.
  const oddest = judgeOddities(scene, episodes, without);
  const [leader] = oddest.cases;
  const { since } = leader.weighed[0]?.finding ?? focus;
  const isElsewhere =
    (leader.service !== service || judgement.outcome === 'unexplained') &&
    (since > (focus.until ?? Infinity) || Math.abs(since - focus.since) > EPISODES.togetherMs + focus.vagueness);
  const isLarger = isElsewhere && leader.suspect.score > Math.max(VERDICT.convincing, suspect.score);
  return isLarger ? { ...oddest, outcome: oddest.outcome === 'calm' ? 'harmless' : oddest.outcome } : judgement;
}

/** The default scorer's ranking as it would be if it had no such part. */
export function rankWithout(state: State, part: string, symptom?: Symptom): Suspect[] {
  const scene = sceneOf(state, symptom);
  return judgeFocus(scene, episodesIn(scene), part).cases.map(({ suspect }) => suspect);
}

export function rank(state: State, options: RankOptions): Ranked {
  const { scorer = 'default', symptom, only, episodesFrom = -Infinity, episodeAt } = options;
  const scene = sceneOf(state, symptom, only);
  const episodes = episodesIn(scene);
  const recent = episodes.filter(({ until }) => (until ?? Infinity) >= episodesFrom);
  const [chosen] =
    episodeAt === undefined
      ? []
      : recent.toSorted((a, b) => Math.abs(a.since - episodeAt) - Math.abs(b.since - episodeAt));
  const judgement =
    chosen || episodesFrom > -Infinity
      ? judge(scene, chosen ?? focusAmong(recent, scene.now) ?? null, episodes)
      : judgeFocus(scene, episodes);
  const listed = new Set([...recent.slice(-EPISODES.most), judgement.episode ?? []].flat());
  const summaries = [...listed]
    .sort((a, b) => a.since - b.since)
    .map((episode): EpisodeSummary => {
      const { outcome, named } = episode === judgement.episode ? judgement : judge(scene, episode, episodes);
      const culprits = outcome === 'culprit' ? named.map(({ service }) => service.name) : [];
      return {
        start: episode.since,
        end: episode.until,
        culprits,
        harm: impactOf(scene, episode).text,
        isJudged: episode === judgement.episode,
      };
    });
  const impact = judgement.episode && impactOf(scene, judgement.episode);
  const common = { judgement, impact, episodes: summaries };
  if (scorer === 'classic') {
    const ranking = scoreClassically(scene);
    const verdict = classicVerdict(scene, ranking);
    return {
      ...common,
      ranking,
      verdict,
      diagnosis: null,
      onset: verdict.contenders.length > 0 ? ranking[0].since : null,
    };
  }
  const { diagnosis, fault } = diagnose(judgement, impact);
  const ranking = judgement.cases.map(({ suspect }) => suspect);
  const onset = judgement.named[0]?.suspect.since ?? judgement.episode?.since ?? null;
  return { ...common, ranking, verdict: verdictOf(scene, judgement, fault, impact), diagnosis, onset };
}
