/** From what was read in Slack to what a summary takes. */
import type { ThreadLink } from '../../store/thread-links.js';
import type { Confirmation, ThreadMessage } from '../../summary/model.js';
import { unescapeText } from '../blocks.js';
import { type ReadMessage, toThreadMessage } from './slack-messages.js';
import type { Reading } from './thread-reader.js';

/** Every message's permalink follows from the first one's, which saves a call for each. */
function permalinkOf({ url, place }: Reading, ts: string): string | null {
  if (!url || ts === place.threadTs) return url ?? null;
  return `${url.replace(/p\d+(\?.*)?$/, `p${ts.replace('.', '')}`)}?thread_ts=${place.threadTs}&cid=${place.channel}`;
}

function isRequest({ text }: ReadMessage, botUser: string): boolean {
  return text.trimStart().startsWith(`<@${botUser}`);
}

/** What people and other apps said to each other, oldest first. */
export function spokenIn(reading: Reading, botUser: string): ThreadMessage[] {
  return reading.messages
    .filter((message) => !isRequest(message, botUser))
    .map((message) => toThreadMessage(message, reading.names, permalinkOf(reading, message.ts)))
    .sort((a, b) => a.time - b.time);
}

export function confirmationIn(reading: Reading, botUser: string, link?: ThreadLink): Confirmation | undefined {
  if (!link?.culprit) return undefined;
  const service = link.culprit.toLowerCase();
  const said = reading.messages.findLast((message) => {
    const text = unescapeText(message.text).toLowerCase();
    const isAnswer = message.text.includes(`<@${botUser}`) && text.includes('culprit') && text.includes(service);
    return isAnswer && message.user === link.confirmedBy;
  });
  return {
    service: link.culprit,
    by: reading.names[link.confirmedBy ?? ''] ?? null,
    url: said ? permalinkOf(reading, said.ts) : null,
  };
}
