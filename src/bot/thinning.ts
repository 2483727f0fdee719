/** When Slack's limits hold replies up, those of one thread are folded into one, so that the thread catches up. */
import type { Message } from '../store/message.js';
import type { Outbox, Outgoing } from '../store/outbox.js';
import { MAX_MESSAGE, runsOf, smallPrint } from './blocks.js';

/** At a post a second, this many are as many seconds. One replay, however fast, has fewer. */
const MAX_WAITING = 25;
const MAX_LATE_MS = 30_000;
/** A reply has up to four blocks, and a message at most fifty. */
const MAX_FOLDED = 12;

const NOTE = smallPrint("Shortened to keep within Slack's limits. The buttons on the first message draw any chart.");

/** Every word is kept. Charts are not, since each takes three more calls. */
function digestOf(messages: Message[]): Message {
  return { text: messages[messages.length - 1].text, blocks: [...messages.flatMap(({ blocks = [] }) => blocks), NOTE] };
}

/** A row that may have reached Slack already is left as it is, or what was folded into it could be lost. */
export async function thinned(outbox: Outbox, row: Outgoing): Promise<Outgoing> {
  const { message } = row;
  if (!row.foldable || row.attempts > 0 || 'file' in message) return row;
  if (row.waitedMs < MAX_LATE_MS && row.waitingInChannel <= MAX_WAITING) return row;
  const candidates = [{ seq: row.seq, message }, ...(await outbox.foldableAfter(row))];
  const sizeOf = (each: { message: Message }): number => JSON.stringify(each.message.blocks).length;
  const [folded] = runsOf(candidates, sizeOf, MAX_MESSAGE, MAX_FOLDED);
  if (folded.length === 1 && !message.picture) return row;
  const digest = digestOf(folded.map((each) => each.message));
  const absorbed = folded.slice(1).map(({ seq }) => seq);
  return (await outbox.fold(row, digest, absorbed)) ? { ...row, message: digest } : row;
}
