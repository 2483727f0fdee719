/** Plays one labelled incident through every scorer. The labels only mark the results; no scorer is given the culprit. */

import { basename, resolve } from 'node:path';
import type { Incident } from '../incident/incident.js';
import type { Labels } from '../incident/labels.js';
import { Playback, snapshotAt } from '../incident/playback.js';
import type { Suspect, VerdictKind } from '../ranking/result.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { assumedOnset, rankByZScore, readRawSeries } from './z-scores.js';

export const SCORERS = ['default', 'classic', 'nsigma', 'baro', 'nsigma+onset', 'baro+onset'] as const;
export type Scorer = (typeof SCORERS)[number];

export interface Trial {
  dir: string;
  system: string;
  fault: string;
  culprits: string[];
  /** The first culprit's place from 1, null if it was not ranked, and absent where the scorer needs an onset that we lack. */
  places: Partial<Record<Scorer, number | null>>;
  /** The default scorer's place when it runs without each part. */
  placesWithout: Record<string, number | null>;
  leader: string | null;
  verdict: VerdictKind;
  /** The lists of `mentions` that the diagnosis has no word from, or null if the labels have none. */
  unmentioned: string[][] | null;
  /** What it said just before the labelled onset, and whom it had first. Null with no onset, or one at the very start. */
  beforeOnset: { verdict: VerdictKind; leader: string | null } | null;
  /** From the onset until a culprit led for good, or null if one does not lead at the end. */
  leadTimeMs: number | null;
}

const JUST_BEFORE_MS = 1000;
/** The lead time is measured to within the time after the onset divided by this. */
const STEPS = 20;

/** A tie counts against us, so that the alphabet wins nothing. */
export function placeOf(ranking: readonly Suspect[], culprits: string[]): number | null {
  const best = ranking.find(({ service }) => culprits.includes(service));
  return best
    ? 1 + ranking.filter(({ service, score }) => !culprits.includes(service) && score >= best.score).length
    : null;
}

/** The folder's name up to its last hyphen, for grouping the results. */
export function systemOf(dir: string): string {
  const name = basename(resolve(dir));
  return name.includes('-') ? name.slice(0, name.lastIndexOf('-')) : basename(resolve(dir, '..'));
}

function leaderOf({ ranking: [first] }: Snapshot): string | null {
  return first?.score > 0 ? first.service : null;
}

async function playFromOnset(
  playback: Playback,
  { start, end }: Incident['manifest'],
  { culprits, onset }: Labels,
): Promise<Pick<Trial, 'beforeOnset' | 'leadTimeMs'>> {
  if (onset === undefined || onset > end) return { beforeOnset: null, leadTimeMs: null };
  let beforeOnset: Trial['beforeOnset'] = null;
  if (onset - JUST_BEFORE_MS > start) {
    await playback.advanceTo(onset - JUST_BEFORE_MS);
    const snapshot = playback.snapshot();
    beforeOnset = { verdict: snapshot.verdict.kind, leader: leaderOf(snapshot) };
  }
  let leadTimeMs: number | null = null;
  for (let step = 0; step <= STEPS; step++) {
    const cursor = Math.min(end, onset + ((end - onset) * step) / STEPS);
    await playback.advanceTo(cursor);
    leadTimeMs = placeOf(playback.snapshot().ranking, culprits) === 1 ? (leadTimeMs ?? cursor - onset) : null;
  }
  return { beforeOnset, leadTimeMs };
}

export function unmentionedIn({ diagnosis }: Snapshot, mentions: string[][]): string[][] {
  const said = Object.values(diagnosis ?? {})
    .join(' ')
    .toLowerCase();
  return mentions.filter((words) => !words.some((word) => said.includes(word.toLowerCase())));
}

/** A recording in which nobody is at fault. */
export interface QuietTrial {
  dir: string;
  /** The verdict's sentence, if it named anyone. */
  alarm: string | null;
}

export async function runQuietTrial(incident: Incident): Promise<QuietTrial> {
  const { verdict } = await snapshotAt(incident, incident.manifest.end);
  return { dir: incident.dir, alarm: verdict.contenders.length > 0 ? verdict.summary : null };
}

export async function runTrial(incident: Incident, labels: Labels): Promise<Trial> {
  const { culprits, onset } = labels;
  const playback = await Playback.open(incident);
  const timing = await playFromOnset(playback, incident.manifest, labels);
  await playback.advanceTo(incident.manifest.end);
  const snapshot = playback.snapshot();
  const { ranking } = snapshot;

  const places: Trial['places'] = {
    default: placeOf(ranking, culprits),
    classic: placeOf(playback.snapshot('classic').ranking, culprits),
  };
  const raw = await readRawSeries(incident);
  for (const scorer of ['nsigma', 'baro'] as const) {
    const placeFrom = (time: number): number | null =>
      rankByZScore(raw, time, scorer).findIndex((service) => culprits.includes(service)) + 1 || null;
    places[scorer] = placeFrom(assumedOnset(incident));
    if (onset !== undefined) places[`${scorer}+onset`] = placeFrom(onset);
  }
  return {
    dir: incident.dir,
    system: systemOf(incident.dir),
    fault: labels.fault ?? 'unknown',
    culprits,
    places,
    placesWithout: Object.fromEntries(
      Object.keys(ranking[0]?.parts ?? {}).map((part) => [part, placeOf(playback.rankWithout(part), culprits)]),
    ),
    leader: leaderOf(snapshot),
    verdict: snapshot.verdict.kind,
    unmentioned: labels.mentions ? unmentionedIn(snapshot, labels.mentions) : null,
    ...timing,
  };
}
