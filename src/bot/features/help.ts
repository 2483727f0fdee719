import { markdownLines, smallPrint } from '../blocks.js';
import type { Feature } from '../feature.js';
import { describeVerbs } from '../verbs.js';

function helpLines(features: Feature[], kind: 'commands' | 'mentions'): string[] {
  return describeVerbs(features, kind).map(
    ({ typed, usage, help }) => `\`${usage ? `${typed} ${usage}` : typed}\`  ${help}`,
  );
}

export const feature: Feature = {
  commands: {
    help: {
      run: ({ bot: { features }, tell }) =>
        tell({
          text: 'What faultline can do',
          blocks: [
            ...markdownLines(['*In a channel*', ...helpLines(features, 'commands')]),
            ...markdownLines(['*In a thread*', ...helpLines(features, 'mentions')]),
            smallPrint('New here? Type `/faultline replay` and pick the guided incident.'),
          ],
        }),
    },
  },
};
