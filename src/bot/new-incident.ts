/** What importing and capturing in Slack share. */
import type { Destination } from '../jobs/receipts.js';
import { linkThread, threadLink } from '../store/thread-links.js';
import { button, code, controls, markdown, notice, paragraph } from './blocks.js';
import type { Request, Settled } from './feature.js';
import { visibilityIn } from './incidents.js';

const LINES_PER_BLOCK = 6;
const MOST_LINES = 18;

export async function destinationFor({ bot, place }: Request, wanted: string): Promise<Destination> {
  return bot.catalogue.placeFor(place, await visibilityIn(bot, place.channel), wanted);
}

/** The zone in the person's Slack profile. */
export async function zoneOf({ bot, user }: Request): Promise<string | undefined> {
  return (await bot.slack.users.info({ user }).catch(() => undefined))?.user?.tz;
}

export async function postReceipt({
  bot,
  input,
  place,
  output,
}: Settled<Destination> & { output: string[] }): Promise<void> {
  const entry = await bot.catalogue.find(place, input.name);
  if (place.threadTs && !(await threadLink(bot.db, place))) await linkThread(bot.db, place, entry);
  const lines =
    output.length > MOST_LINES
      ? [...output.slice(0, MOST_LINES - 1), `…and ${output.length - MOST_LINES + 1} more lines.`]
      : output;
  const paragraphs = lines.flatMap((_, at) =>
    at % LINES_PER_BLOCK ? [] : [paragraph(...lines.slice(at, at + LINES_PER_BLOCK))],
  );
  const audience = entry.visibility === 'channel' ? 'Only this channel' : 'Everyone in the workspace';
  await bot.outbox.post(place, {
    text: notice(`${entry.name} is ready. ${lines[0]}`),
    blocks: [
      markdown(
        `${code(entry.name)} is ready. ${audience} can see it; ${code(`/faultline delete ${entry.name}`)} removes it.`,
      ),
      ...paragraphs,
      controls(button('Replay', 'replay:new', entry.id, 'primary'), button('Verdict now', 'rank:new', entry.id)),
    ],
  });
}
