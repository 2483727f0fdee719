/** Sums trials up into the figures that `faultline eval` reports. */

import { compareText } from '../common/compare-text.js';
import { groupBy } from '../common/group-by.js';
import { quantile } from '../engine/series/robust-statistics.js';
import type { QuietTrial } from './trial.js';
import { SCORERS, type Scorer, type Trial } from './trial.js';

export interface Accuracy {
  cases: number;
  /** Cases with a culprit in first place, and in the first three. */
  top1: number;
  top3: number;
  /** The mean of the top-1 to top-5 rates, from 0 to 1. */
  avg5: number;
}

export type ByScorer = Record<Scorer, Accuracy>;

export interface Evaluation {
  cases: number;
  scorers: ByScorer;
  bySystem: Record<string, ByScorer>;
  byFault: Record<string, ByScorer>;
  /** The default scorer when it runs without each part. */
  ablation: Record<string, Accuracy>;
  culprit: { given: number; right: number };
  /** `early` counts those of `culprit` that named the labelled service, which suggests that the label's onset is late. */
  beforeOnset: { cases: number; culprit: number; early: number };
  leadTimeMs: { cases: number; median: number | null; p90: number | null };
  /** Of the cases with `mentions`, those whose diagnosis has a word from every list. */
  mentions: { cases: number; met: number; missed: { dir: string; unmentioned: string[][] }[] };
  /** The recordings with no culprit, and those in which the verdict named one. */
  healthy: { cases: number; falseAlarms: QuietTrial[] };
  misses: (Pick<Trial, 'dir' | 'fault' | 'culprits' | 'leader' | 'verdict'> & { place: number | null })[];
}

function accuracyOf(places: (number | null | undefined)[]): Accuracy {
  const tried = places.filter((place) => place !== undefined);
  const within = (most: number): number => tried.filter((place) => place !== null && place <= most).length;
  const avg5 = [1, 2, 3, 4, 5].reduce((total, most) => total + within(most), 0) / (5 * tried.length || 1);
  return { cases: tried.length, top1: within(1), top3: within(3), avg5 };
}

function byScorer(trials: Trial[]): ByScorer {
  return Object.fromEntries(
    SCORERS.map((scorer) => [scorer, accuracyOf(trials.map(({ places }) => places[scorer]))]),
  ) as ByScorer;
}

function grouped(trials: Trial[], keyOf: (trial: Trial) => string): Record<string, ByScorer> {
  return Object.fromEntries(
    [...groupBy(trials, keyOf)].sort(([a], [b]) => compareText(a, b)).map(([key, members]) => [key, byScorer(members)]),
  );
}

export function tally(trials: Trial[], quiet: QuietTrial[]): Evaluation {
  const worded = trials.flatMap(({ dir, unmentioned }) => (unmentioned ? { dir, unmentioned } : []));
  const missed = worded.filter(({ unmentioned }) => unmentioned.length > 0);
  const named = trials.filter(({ verdict }) => verdict === 'culprit');
  const alarms = trials.filter(({ beforeOnset }) => beforeOnset?.verdict === 'culprit');
  const leadTimes = trials.flatMap(({ leadTimeMs }) => leadTimeMs ?? []);
  const leadTimeAt = (q: number): number | null => (leadTimes.length > 0 ? Math.round(quantile(leadTimes, q)) : null);
  const parts = [...new Set(trials.flatMap(({ placesWithout }) => Object.keys(placesWithout)))];
  return {
    cases: trials.length,
    scorers: byScorer(trials),
    bySystem: grouped(trials, ({ system }) => system),
    byFault: grouped(trials, ({ fault }) => fault),
    ablation: Object.fromEntries(
      parts.map((part) => [part, accuracyOf(trials.map(({ placesWithout }) => placesWithout[part] ?? null))]),
    ),
    culprit: { given: named.length, right: named.filter(({ places }) => places.default === 1).length },
    beforeOnset: {
      cases: trials.filter(({ beforeOnset }) => beforeOnset).length,
      culprit: alarms.length,
      early: alarms.filter(({ culprits, beforeOnset }) => culprits.includes(beforeOnset?.leader ?? '')).length,
    },
    leadTimeMs: { cases: leadTimes.length, median: leadTimeAt(0.5), p90: leadTimeAt(0.9) },
    mentions: { cases: worded.length, met: worded.length - missed.length, missed },
    healthy: { cases: quiet.length, falseAlarms: quiet.filter(({ alarm }) => alarm !== null) },
    misses: trials
      .filter(({ places }) => places.default !== 1)
      .map(({ dir, fault, culprits, leader, verdict, places }) => ({
        dir,
        fault,
        culprits,
        leader,
        verdict,
        place: places.default ?? null,
      })),
  };
}
