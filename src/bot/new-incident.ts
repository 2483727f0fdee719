/** What importing and capturing in Slack share. */
import type { Destination } from '../ingest/receipt-lines.js';
import { saveIncidentOwner } from '../store/incident-owners.js';
import { linkThread, threadLink } from '../store/thread-links.js';
import { type Block, button, code, controls, markdown, notice, paragraph } from './blocks.js';
import type { Request, Settled } from './feature.js';
import { visibilityIn } from './incidents.js';

const MAX_ITEMS = 6;

export interface NewIncident extends Destination {
  /** Its owner. Waiting tasks are stored with this name. */
  adder: string;
}

export async function destinationFor({ bot, place, user }: Request, wanted: string): Promise<NewIncident> {
  return { ...(await bot.catalogue.placeFor(place, await visibilityIn(bot, place.channel), wanted)), adder: user };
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

export async function postReceipt({
  bot,
  input,
  place,
  output,
}: Settled<NewIncident> & { output: string[] }): Promise<void> {
  const entry = await bot.catalogue.find(place, input.name);
  await saveIncidentOwner(bot.db, input.dir, input.adder);
  if (place.threadTs && !(await threadLink(bot.db, place))) await linkThread(bot.db, place, entry);
  const audience = entry.visibility === 'channel' ? 'Only this channel' : 'Everyone in the workspace';
  await bot.outbox.post(place, {
    text: notice(`${entry.name} is ready. ${output[0]}`),
    blocks: [
      markdown(
        `${code(entry.name)} is ready. ${audience} can see it; ${code(`/faultline delete ${entry.name}`)} removes it.`,
      ),
      ...paragraphsOf(output),
      controls(
        button('Replay', 'replay:new', entry.handle, 'primary'),
        button('Verdict now', 'rank:new', entry.handle),
      ),
    ],
  });
}
