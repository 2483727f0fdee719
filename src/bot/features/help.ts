/** `help`, made from the verbs that the features declare, so that it cannot fall behind them. */
import { type Block, markdownLines, paragraph, smallPrint } from '../blocks.js';
import type { Feature } from '../feature.js';
import { describeVerbs } from '../verbs.js';

function helpLines(features: Feature[], kind: 'commands' | 'mentions'): string[] {
  return describeVerbs(features, kind).map(
    ({ typed, usage, help }) => `\`${usage ? `${typed} ${usage}` : typed}\`  ${help}`,
  );
}

/** The lines with that word in them, or else all of them. */
function helpBlocks(features: Feature[], word: string): Block[] {
  const [commands, mentions] = [helpLines(features, 'commands'), helpLines(features, 'mentions')];
  const about = [...commands, ...mentions].filter((line) => line.toLowerCase().includes(word.toLowerCase()));
  if (word && about.length > 0) return markdownLines(about);
  return [
    ...(word ? [paragraph(`No command mentions "${word.slice(0, 80)}", so here are all of them.`)] : []),
    ...markdownLines(['*In a channel*', ...commands]),
    ...markdownLines(['*In a thread*', ...mentions]),
    smallPrint('New here? Type `/faultline replay` and pick the guided incident.'),
  ];
}

export const feature: Feature = {
  commands: {
    help: {
      run: ({ bot, text, tell }) => tell({ text: 'What faultline can do', blocks: helpBlocks(bot.features, text) }),
    },
  },
};
