/** The menus that a game's players guess from. */
import type { types } from '@slack/bolt';
import type { Opening } from '../../store/replays.js';
import { menu, menuRuns } from '../blocks.js';

/** Leaves room for the rest of the root message. */
const MENU_ROOM = 6000;

/** Every suspect, over as many menus as it takes: a shortlist would be a hint. A value is a place in the list. */
export function guessMenus({ services, kinds = [] }: Pick<Opening, 'services' | 'kinds'>): types.StaticSelect[] {
  const choices = services.map((name, index) => ({ label: name + (kinds[index] ?? ''), value: String(index) }));
  return menuRuns(choices, MENU_ROOM).map((run, index) => menu('Which service broke?', `guess:${index}`, run));
}
