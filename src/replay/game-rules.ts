/** What a game shows, what an answer earns, and when it ends. */
import type { ViewName } from '../render/view-names.js';
import type { Database } from '../store/database.js';
import { type Player, playersOf, savePoints } from '../store/players.js';
import type { Replay } from '../store/replays.js';

export type Scored = Player & { points: number };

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

/** Gives each player their points, the engine too, and keeps those of a round that counts. */
export async function scoreGame(db: Database, replay: Replay, culprits: string[]): Promise<Scored[]> {
  const lead = replay.told?.leads.at(-1);
  const engine = {
    player: ENGINE,
    guess: lead?.service ?? null,
    guessedAt: lead?.at ?? null,
    hints: 0,
    wantsReveal: false,
  };
  const people = (await playersOf(db, replay.id)).filter(({ guess }) => guess !== null);
  const results = [...people, engine].map((player) => ({ ...player, points: pointsFor(player, culprits, replay) }));
  if (people.length > 0 && !replay.incident.seenBefore) {
    for (const { player, points } of results) await savePoints(db, replay.id, player, points);
  }
  return results;
}
