import type { types } from '@slack/bolt';
import type { ViewName } from '../../jobs/view-names.js';
import type { Player } from '../../store/players.js';
import type { Replay } from '../../store/replays.js';
import { menu, menuRuns } from '../blocks.js';

export const NEUTRAL_VIEWS: readonly ViewName[] = ['heatmap', 'map', 'runtime'];

/** The engine's name among the players. No Slack id is in lower case. */
export const ENGINE = 'engine';

export const HINT_COST = 100;
const POINTS_AT_START = 1000;
const POINTS_AT_END = 400;
/** Leaves room for the rest of the root message. */
const MENU_ROOM = 6000;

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

/** Every service, over as many menus as it takes: a shortlist would be a hint. A value is a place in the list. */
export function guessMenus(services: string[]): types.StaticSelect[] {
  const choices = services.map((label, index) => ({ label, value: String(index) }));
  return menuRuns(choices, MENU_ROOM).map((run, index) => menu('Which service broke?', `guess:${index}`, run));
}
