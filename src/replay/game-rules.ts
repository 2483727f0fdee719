import type { ViewName } from '../render/view-names.js';
import type { Player } from '../store/players.js';
import type { Replay } from '../store/replays.js';

export const NEUTRAL_VIEWS: readonly ViewName[] = ['heatmap', 'map', 'runtime'];

/** The engine's name among the players. No Slack id is in lower case. */
export const ENGINE = 'engine';

export const HINT_COST = 100;
const POINTS_AT_START = 1000;
const POINTS_AT_END = 400;
export function isHiddenGame({ mode, reveal }: Replay): boolean {
  return mode === 'game' && reveal !== 'shown';
}

/** A right answer is worth less the later it comes, and still worth something after every hint. */
export function pointsFor({ guess, guessedAt, hints }: Player, culprits: string[], { incident }: Replay): number {
  if (guess === null || guessedAt === null || !culprits.includes(guess)) return 0;
  const waited = (guessedAt - incident.start) / (incident.end - incident.start || 1);
  return Math.round(POINTS_AT_START - (POINTS_AT_START - POINTS_AT_END) * waited) - hints * HINT_COST;
}

/** Players are those who have guessed. */
export function majorityWantsReveal(players: Player[]): boolean {
  const playing = players.filter(({ guess }) => guess !== null);
  return playing.filter(({ wantsReveal }) => wantsReveal).length * 2 > playing.length;
}
