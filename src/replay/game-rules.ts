/** What a game shows, what an answer earns, and when it ends. */
import { fingerprintOf } from '../incident/fingerprint.js';
import type { ViewName } from '../render/view-names.js';
import { shownDuring } from '../store/answers-shown.js';
import type { Database } from '../store/database.js';
import { type Player, playersOf, savePoints } from '../store/players.js';
import type { Replay } from '../store/replays.js';

export type Scored = Player & {
  isRight: boolean;
  points: number;
  /** They asked about the incident somewhere else during the round. */
  lookedItUp: boolean;
};

export const NEUTRAL_VIEWS: readonly ViewName[] = ['heatmap', 'map', 'runtime'];

/** The engine's name among the players. No Slack id is in lower case. */
export const ENGINE = 'engine';

export const HINT_COST = 100;
const MAX_HINTS = 3;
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

/** The first hint of a kind that the player lacks. A hint's kind is its words up to the first comma or colon. */
export function nextHint(hints: string[], player?: Player): string | undefined {
  const kindOf = (hint: string): string => hint.split(/[,:]/, 1)[0];
  if (player && player.hints >= MAX_HINTS) return undefined;
  return hints.find((hint) => !player?.hintsGiven.some((given) => kindOf(given) === kindOf(hint)));
}

/** Players are those who have guessed. While evidence is to come, one of them cannot end the round for everyone else. */
export function majorityWantsReveal(players: Player[], { status }: Pick<Replay, 'status'>): boolean {
  const playing = players.filter(({ guess }) => guess !== null);
  const votes = playing.filter(({ wantsReveal }) => wantsReveal).length;
  return votes * 2 > playing.length && (votes > 1 || status === 'ended');
}

/** Gives each player their points, the engine too, and keeps those of a round that counts. */
export async function scoreGame(db: Database, replay: Replay, culprits: string[]): Promise<Scored[]> {
  const lead = replay.told?.leads.at(-1);
  const engine = {
    player: ENGINE,
    guess: lead?.service ?? null,
    guessedAt: lead?.at ?? null,
    hints: 0,
    hintsGiven: [],
    wantsReveal: false,
  };
  const people = (await playersOf(db, replay.id)).filter(({ guess }) => guess !== null);
  const informed = await shownDuring(db, replay.id, await fingerprintOf(replay.incident.dir));
  const results = [...people, engine].map((player) => {
    const [points, lookedItUp] = [pointsFor(player, culprits, replay), informed.includes(player.player)];
    return {
      ...player,
      isRight: points > 0,
      lookedItUp,
      points: lookedItUp || replay.incident.seenBefore ? 0 : points,
    };
  });
  if (people.length > 0 && !replay.incident.seenBefore) {
    for (const { player, points, lookedItUp } of results)
      if (!lookedItUp) await savePoints(db, replay.id, player, points);
  }
  return results;
}
