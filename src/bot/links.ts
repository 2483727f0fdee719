/** Links from a verdict to the team's own dashboards. */
import type { Suspect } from '../ranking/result.js';
import { linkSettings, linksOf } from '../snapshot/links.js';
import { type Block, smallPrint } from './blocks.js';
import type { Bot } from './feature.js';

/** Slack allows 3,000 characters in one text. */
const ROOM = 2800;

/** One line that opens a suspect's strongest evidence of each kind in the team's own tools, if any are set up. */
export function linkBlocks(
  bot: Bot,
  { service, facts, explanation }: Pick<Suspect, 'service' | 'facts' | 'explanation'>,
): Block[] {
  const templates = bot.config.section('links', linkSettings);
  const byLabel = new Map<string, string>();
  let room = ROOM;
  for (const { label, url } of [...(explanation?.facts ?? []), ...facts].flatMap((fact) =>
    linksOf(service, fact, templates),
  )) {
    const link = `<${url.replaceAll('&', '&amp;')}|${label}>`;
    if (byLabel.has(label) || link.length > room) continue;
    byLabel.set(label, link);
    room -= link.length;
  }
  return byLabel.size > 0 ? [smallPrint(`Open: ${[...byLabel.values()].join(', ')}`)] : [];
}
