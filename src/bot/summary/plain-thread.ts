/** From what was read in Slack to what a summary takes. */
import type { ThreadLink } from '../../store/thread-links.js';
import type { Confirmation, Thread } from '../../summary/model.js';
import { unescapeText } from '../blocks.js';
import { nameOf, plainText, type ReadMessage, toThreadMessage } from './slack-messages.js';
import type { Reading } from './thread-reader.js';

/** Every message's permalink follows from any other's, which saves a call for each. */
function permalinkOf({ url, place }: Reading, { ts, threadTs }: ReadMessage): string | null {
  const address = url?.replace(/p\d+(\?.*)?$/, `p${ts.replace('.', '')}`) ?? null;
  return address && threadTs && threadTs !== ts ? `${address}?thread_ts=${threadTs}&cid=${place.channel}` : address;
}

function isRequest({ text }: ReadMessage, botUser: string): boolean {
  return text.trimStart().startsWith(`<@${botUser}`);
}

/** What people and other apps said to each other, oldest first, and people's corrections. */
export function threadOf(reading: Reading, botUser: string, isReplay: boolean): Thread {
  const { names, complete, period, marks = [], ownWords = {} } = reading;
  const spoken = reading.messages.filter((message) => !isRequest(message, botUser));
  const written = Object.entries(ownWords).map(([part, { text, by }]) => [
    part,
    { text: plainText(text, names), by: nameOf(by, names) },
  ]);
  return {
    messages: spoken
      .map((message) => toThreadMessage(message, names, permalinkOf(reading, message)))
      .sort((a, b) => a.time - b.time),
    marks: [...marks, ...spoken.flatMap((message) => message.marks ?? [])].map((mark) => ({
      ...mark,
      by: nameOf(mark.by, names),
    })),
    ownWords: Object.fromEntries(written),
    complete,
    period,
    isReplay,
  };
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
    url: said ? permalinkOf(reading, said) : null,
  };
}
