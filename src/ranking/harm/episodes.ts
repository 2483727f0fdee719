/** Groups harm into episodes: stretches with a start and an end, each of which gets a verdict of its own. */

import { compareText } from '../../common/compare-text.js';
import { EPISODES, HARM } from '../parameters.js';
import type { Harm } from './harm.js';

export interface Episode {
  since: number;
  /** Null while it goes on. */
  until: number | null;
  vagueness: number;
  /** Gravest first. */
  harms: Harm[];
  /** The service whose shortage said when to look. What else happened to be slow then is chance. */
  foundAt?: number;
}

export function episodeOf(members: Harm[]): Episode {
  const harms = members.toSorted(
    (a, b) => b.gravity - a.gravity || a.since - b.since || compareText(a.fact.text, b.fact.text),
  );
  // With a sample every few minutes, a stray one elsewhere would stretch the episode over the whole recording.
  const noticed = harms.filter(({ isNoticed }) => isNoticed);
  const telling = noticed.length > 0 && harms[0].vagueness >= HARM.smoothedForMs ? noticed : harms;
  const defining = telling.filter(({ gravity }) => gravity >= EPISODES.defining * telling[0].gravity);
  // A sample each minute shows a fault late, but never early.
  const first = defining.reduce((a, b) => (b.since < a.since ? b : a));
  // Error lines trail on after requests have recovered, as a client goes on retrying.
  const felt = defining.filter(({ kind }) => kind !== 'error-lines');
  const ends = (felt.length > 0 ? felt : defining).map(({ until }) => until ?? Infinity);
  const end = ends.reduce((a, b) => Math.max(a, b));
  return { since: first.since, until: end === Infinity ? null : end, vagueness: first.vagueness, harms };
}

/** Harm that began together. `harms` are oldest first. */
function wavesOf(harms: readonly Harm[]): Episode[] {
  const waves: Harm[][] = [];
  for (const harm of harms) {
    const first = waves.at(-1)?.[0];
    if (first && harm.since - first.since <= Math.max(EPISODES.togetherMs, 2 * harm.vagueness))
      waves[waves.length - 1].push(harm);
    else waves.push([harm]);
  }
  return waves.map(episodeOf);
}

/**
 * A wave that begins during an episode, or just after it, is more of the same unless `hasOtherCause` finds otherwise.
 * Oldest first.
 */
export function episodesOf(
  harms: readonly Harm[],
  hasOtherCause: (wave: Episode, during: Episode, all: Episode[]) => boolean,
): Episode[] {
  const episodes: Episode[] = [];
  for (const wave of wavesOf(harms)) {
    const index = episodes.findLastIndex(
      (earlier) =>
        wave.since - wave.vagueness <= (earlier.until ?? Infinity) + HARM.pauseMs &&
        !hasOtherCause(wave, earlier, episodes),
    );
    if (index === -1) episodes.push(wave);
    else episodes[index] = episodeOf([...episodes[index].harms, ...wave.harms]);
  }
  return episodes.sort((a, b) => a.since - b.since);
}

/** How bad it was: its gravity first, and then, slowly, its length and reach. */
function severityOf({ since, until, harms }: Episode, now: number): number {
  const services = new Set(harms.map(({ service }) => service)).size;
  // An error that was logged once may have broken something for good.
  const length = Math.max(
    (until ?? now) - since,
    harms[0].kind === 'error-lines' ? HARM.fullLengthMs : HARM.failingForMs,
  );
  return (0.1 + harms[0].gravity) * length ** 0.3 * services ** 0.2;
}

/** The one that is still going on, unless that is slight beside another, or else the worst. */
export function focusAmong(episodes: readonly Episode[], now: number): Episode | undefined {
  const worstFirst = episodes.toSorted((a, b) => severityOf(b, now) - severityOf(a, now));
  const least = Math.min(EPISODES.defining, worstFirst[0]?.harms[0].gravity);
  return worstFirst.find(({ until, harms }) => until === null && harms[0].gravity >= least) ?? worstFirst[0];
}
