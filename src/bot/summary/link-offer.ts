/** The menu of incidents that a thread could be about. */
import type { Entry } from '../../incident/catalogue.js';
import type { Place } from '../../store/message.js';
import { controls, markdown, menu, menuRuns } from '../blocks.js';
import type { Bot } from '../feature.js';

const MENU_ROOM = 8000;

/** Those nearest in time to the thread come first. */
export async function offerLink(bot: Bot, place: Place): Promise<void> {
  const began = Number(place.threadTs) * 1000;
  const distance = ({ manifest }: Entry): number => Math.max(0, manifest.start - began, began - manifest.end);
  const entries = (await bot.catalogue.list(place)).entries.sort((a, b) => distance(a) - distance(b));
  const [choices] = menuRuns(
    entries.map(({ name, handle }) => ({ label: name, value: handle })),
    MENU_ROOM,
  );
  const text =
    'Link an incident to add its telemetry: choose one, or type `@faultline link NAME`. ' +
    'To bring in a new one, drop its files here and mention me.';
  const blocks = [markdown(text), ...(choices ? [controls(menu('Link an incident', 'link-incident', choices))] : [])];
  await bot.outbox.post(place, { text: 'Link an incident to add its telemetry.', blocks });
}
