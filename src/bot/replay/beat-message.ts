/** One thing that happened in a replay or an outage, as a reply. */
import { formatClock } from '../../common/format.js';
import type { Beat } from '../../replay/narration.js';
import type { Message, Picture } from '../../store/message.js';
import { type Block, notice, prose, quotation, smallPrint } from '../blocks.js';
import type { Bot } from '../feature.js';
import { linkBlocks } from '../links.js';

const LABELS: Record<Beat['kind'], [emoji: string, label: string]> = {
  guide: ['💡', 'Guide'],
  deploy: ['🚀', 'Deploy'],
  anomaly: ['📈', 'First anomaly'],
  log: ['🧾', 'New in the logs'],
  leader: ['🎯', 'New leading suspect'],
  verdict: ['⚖️', "The engine's verdict"],
  evidence: ['🔬', 'Evidence'],
  end: ['🏁', 'End of the incident'],
};

/** The line that opens a reply: what kind of thing it is, and when in the incident. */
export function dateline(emoji: string, label: string, at: number): Block {
  return smallPrint(`${emoji} *${label}*`, formatClock(at));
}

export function beatMessage(
  bot: Bot,
  { kind, at, lines, headline = lines[0], quote, picture, suspect }: Beat & { picture?: Picture },
): Message {
  const [emoji, label] = LABELS[kind];
  return {
    text: notice(`${label}: ${headline}`),
    blocks: [
      dateline(emoji, label, at),
      prose(lines),
      ...(quote ? [quotation(quote)] : []),
      ...(suspect ? linkBlocks(bot, suspect) : []),
    ],
    picture,
    foldable: kind !== 'verdict',
  };
}
