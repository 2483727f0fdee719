/** What importing and capturing in Slack share. */

import { redact } from '../common/redact.js';
import type { Entry } from '../incident/catalogue.js';
import type { Destination } from '../ingest/receipt-lines.js';
import { incidentOwnerOf, saveIncidentOwner } from '../store/incident-owners.js';
import type { Place } from '../store/message.js';
import { dirsBeingMade } from '../store/tasks.js';
import { linkThread, threadLink } from '../store/thread-links.js';
import { type Block, button, code, controls, markdown, notice, paragraph } from './blocks.js';
import type { Bot, Request, Settled } from './feature.js';
import { visibilityIn } from './incidents.js';

const MAX_ITEMS = 6;

export interface NewIncident extends Destination {
  /** Its owner. Waiting tasks are stored with this name. */
  adder: string;
  /** Lines for the end of its receipt. */
  notes?: string[];
}

export async function destinationFor({ bot, place, user }: Request, wanted: string): Promise<NewIncident> {
  const [visibility, reserved] = [await visibilityIn(bot, place.channel), await dirsBeingMade(bot.db)];
  return { ...(await bot.catalogue.placeFor(place, visibility, wanted, { reserved })), adder: user };
}

/** The zone in the person's Slack profile. */
export async function zoneOf({ bot, user }: Request): Promise<string | undefined> {
  return (await bot.slack.users.info({ user }).catch(() => undefined))?.user?.tz;
}

/** Each line of the receipt that is not indented starts a paragraph, and those below it are its list. */
function paragraphsOf(lines: string[]): Block[] {
  const sections: string[][] = [];
  for (const line of lines) {
    if (line.startsWith(' ')) sections.at(-1)?.push(`• ${line.trim()}`);
    else sections.push([line]);
  }
  return sections.map(([title, ...items]) => {
    const more = items.length > MAX_ITEMS ? [`…and ${items.length - MAX_ITEMS} more`] : [];
    return paragraph(...[title, ...items.slice(0, MAX_ITEMS), ...more].map((line) => line.slice(0, 400)));
  });
}

/**
 * A new incident corrects the one that a person made before it, so its thread turns to it. The watch's and the operator's
 * incidents, and one whose culprit was confirmed, keep their thread. Gives what the receipt has to say about that.
 */
async function linkItsThread(bot: Bot, place: Place, entry: Entry): Promise<string[]> {
  if (!place.threadTs) return [];
  const link = await threadLink(bot.db, place);
  const earlier =
    link && (await bot.catalogue.list(place)).entries.find(({ id }) => id === link.incidentId && id !== entry.id);
  if (earlier && (link.culprit || !(await incidentOwnerOf(bot.db, earlier.dir)))) {
    return [`This thread still answers from ${earlier.name}. To change that, type @faultline link ${entry.name}`];
  }
  await linkThread(bot.db, place, entry);
  return earlier ? [`This thread now answers from ${entry.name}. ${earlier.name} stays until it is deleted.`] : [];
}

export async function postReceipt({
  bot,
  input,
  place,
  output,
}: Settled<NewIncident> & { output: string[] }): Promise<void> {
  const entry = await bot.catalogue.find(place, input.name);
  await saveIncidentOwner(bot.db, input.dir, input.adder);
  const notes = [...(input.notes ?? []).map(redact), ...(await linkItsThread(bot, place, entry))];
  const audience = entry.visibility === 'channel' ? 'Only this channel' : 'Everyone in the workspace';
  await bot.outbox.post(place, {
    text: notice(`${entry.name} is ready. ${output[0]}`),
    blocks: [
      markdown(
        `${code(entry.name)} is ready. ${audience} can see it; ${code(`/faultline delete ${entry.name}`)} removes it.`,
      ),
      ...paragraphsOf(output),
      ...(notes.length > 0 ? [paragraph(...notes)] : []),
      controls(
        button('Replay', 'replay:new', entry.handle, 'primary'),
        button('Verdict now', 'rank:new', entry.handle),
      ),
    ],
  });
}
