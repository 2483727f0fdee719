/** `list`: the incidents that a channel can see. */
import { counted, formatDuration } from '../../common/format.js';
import type { Entry } from '../../incident/catalogue.js';
import { type Block, MAX_MESSAGE, markdown, paragraph, runsOf, smallPrint } from '../blocks.js';
import type { Feature } from '../feature.js';
import { withoutServerPaths } from '../server-paths.js';

const LINES_PER_SECTION = 15;
const MAX_BROKEN = 5;

function lineOf({ name, manifest, visibility }: Entry): string {
  const notes = [
    formatDuration(manifest.end - manifest.start),
    manifest.guide?.length && 'guided',
    manifest.synthetic && 'synthetic',
    visibility === 'channel' && 'only in this channel',
  ];
  const title = manifest.title === name ? '' : `: ${manifest.title.slice(0, 80)}`;
  return `• ${name}${title} (${notes.filter(Boolean).join(', ')})`;
}

export const feature: Feature = {
  commands: {
    list: {
      usage: '[word]',
      help: 'The incidents that this channel can see',
      async run({ bot, place, text, tell }) {
        const { entries, broken } = await bot.catalogue.list(place);
        const lines = entries.map(lineOf).filter((line) => line.toLowerCase().includes(text.toLowerCase()));
        const [shown = []] = runsOf(lines, (line) => line.length + 20, MAX_MESSAGE - 3000);
        const count = `${lines.length > 0 ? counted(lines.length, 'incident') : 'No incidents'}${text ? ' with that in it' : ''}`;
        const blocks: Block[] = [
          markdown(`*${count}*`),
          ...runsOf(shown, () => 1, LINES_PER_SECTION).map((run) => paragraph(...run)),
        ];
        if (broken.length > 0) {
          const reasons = broken
            .slice(0, MAX_BROKEN)
            .map(({ name, reason }) => `• ${name}: ${withoutServerPaths(bot, reason)}`);
          blocks.push(markdown(`*${broken.length} that cannot be read*`), paragraph(...reasons));
        }
        const rest = lines.length - shown.length;
        blocks.push(
          smallPrint(
            rest > 0 && `${rest} more: narrow it with \`/faultline list WORD\``,
            lines.length > 0 ? 'Play one with `/faultline replay NAME`' : '`/faultline list` shows them all',
          ),
        );
        await tell({ text: count, blocks });
      },
    },
  },
};
