/** Runs each write to Jira as a task, for as long as it takes, and tells whoever asked for the ticket how it went. */
import { exceptionSettings } from '../../exceptions/settings.js';
import { deciding, finishWrite, type NextWrite, nextWrites } from '../../exceptions/store/tickets.js';
import { Jira } from '../../exceptions/tickets/jira.js';
import { sendWrite, type WriteResult } from '../../exceptions/tickets/send-write.js';
import { unfinishedTasks } from '../../store/tasks.js';
import { escapeText, markdown, sentence } from '../blocks.js';
import type { Bot, BotTask } from '../feature.js';

export function issueLink(jira: Jira, issue: string): string {
  return `<${escapeText(jira.linkTo(issue))}|${escapeText(issue, 40)}>`;
}

export const ticketWriteTask: BotTask<NextWrite, WriteResult> = {
  name: 'ticket-write',
  async work({ bot, input }) {
    const { jira } = exceptionSettings(bot);
    return jira ? sendWrite(bot.db, new Jira(jira), input.id, Date.now()) : {};
  },
  async done({ bot, input: write, output: { issue, trouble } }) {
    const { jira } = exceptionSettings(bot);
    if (!jira) return;
    if (issue) {
      await deciding(bot.db, () => finishWrite(bot.db, write, issue));
      const text = `🎫 ${issueLink(new Jira(jira), issue)} is the ticket for this exception.`;
      if (write.place) await bot.outbox.post(write.place, { text, blocks: [markdown(text)] }, `ticket-${write.id}`);
    } else if (trouble) {
      bot.log.warn({ reason: trouble }, 'Could not write to Jira yet');
      const news = sentence(`The ticket is not filed yet, and I will keep trying. ${trouble}`);
      if (write.place) await bot.outbox.post(write.place, news, `ticket-${write.id}-late`);
    }
    await queueTicketWrites(bot);
  },
  failed: async ({ bot, reason }) => bot.log.warn({ reason }, 'Could not write to Jira. The next review tries again'),
};

/** Gives each ticket's next write a task, unless it has one. */
export function queueTicketWrites(bot: Bot): Promise<void> {
  const { db, workspace } = bot;
  return deciding(db, async () => {
    const queued = (await unfinishedTasks(db, workspace, ticketWriteTask.name)).map(
      ({ input }) => (input as NextWrite).id,
    );
    for (const write of await nextWrites(db, workspace)) {
      if (!queued.includes(write.id)) await bot.run(ticketWriteTask, write, { workspace, channel: '' }, write.due);
    }
  });
}
