/** `rank`: the verdict with no replay. It is the shortest example of a feature with a task. */
import { formatClock } from '../../common/format.js';
import type { RankOutput } from '../../jobs/tasks/rank.js';
import type { Moment } from '../../replay/playbacks.js';
import { code, header, notice, smallPrint } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { beforeShowingAnswer, subjectOf } from '../incidents.js';
import { offerIncidents } from '../picker.js';
import { teamKnowledge } from '../team-knowledge.js';
import { verdictBlocks } from '../verdict-blocks.js';

const rankTask: Task<Moment & { name: string }, RankOutput> = {
  name: 'rank',
  async done({ bot, input, place, output: { title, synthetic, progress, lines, leader, picture } }) {
    await beforeShowingAnswer(bot, place, input.dir);
    const blocks = [
      header(title),
      smallPrint(
        code(input.name),
        synthetic && 'Synthetic data',
        `the engine's verdict at ${formatClock(progress.cursor)} UTC`,
      ),
      ...verdictBlocks(bot, lines, progress.leaders, leader),
      ...(await teamKnowledge(bot, place, leader)),
    ];
    await bot.outbox.post(place, { text: notice(progress.verdict), blocks, picture });
  },
};

async function rank(request: Request): Promise<void> {
  const subject = await subjectOf(request, request.text);
  if (subject) await request.run(rankTask, subject);
  else await offerIncidents(request, 'Which incident shall I rank?', 'rank');
}

export const feature: Feature = {
  commands: { rank: { usage: '[incident]', help: "The engine's verdict at once, with no replay", run: rank } },
  actions: { rank: (request) => rank(request).then(request.dismiss) },
  tasks: [rankTask],
};
