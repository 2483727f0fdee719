/** A verdict as Block Kit, the same wherever one is shown. */
import { formatScore } from '../common/format.js';
import type { Suspect } from '../ranking/result.js';
import type { Progress } from '../store/replays.js';
import { type Block, code, markdown, prose } from './blocks.js';
import type { Bot } from './feature.js';
import { linkBlocks } from './links.js';

export function standings(leaders: Progress['leaders'], fewestLines = 0): Block[] {
  const lines = leaders.map(({ service, score }, index) => `${index + 1}. ${code(service, 60)} ${formatScore(score)}`);
  while (lines.length < fewestLines) lines.push(`${lines.length + 1}. –`);
  return lines.length > 0 ? [markdown(lines.join('\n'))] : [];
}

/** A verdict in words, the best scores, and links to the leader's evidence. */
export function verdictBlocks(
  bot: Bot,
  lines: string[],
  leaders: Progress['leaders'],
  leader?: Pick<Suspect, 'service' | 'facts'>,
): Block[] {
  return [prose(lines), ...standings(leaders), ...(leader ? linkBlocks(bot, leader) : [])];
}
