/** People have the last word on a summary: they mark messages, strike lines, and write its title, impact and cause. */
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { clearMarks, draftsIn, saveMark } from '../../store/summary-drafts.js';
import type { Mark, OwnWords } from '../../summary/model.js';
import { button, controls, markdown } from '../blocks.js';
import type { BotTask, Feature, Request, Verb } from '../feature.js';
import { revise, reviseAround } from '../summary/drafting.js';
import { MARK_KINDS, MARKS } from '../summary/slack-messages.js';
import { threadSubject } from '../summary/subject.js';

const LONGEST_WORDS: Record<keyof OwnWords, number> = { title: 120, impact: 1500, cause: 1500 };

/** A reaction names its message but not the thread, which only Slack knows. */
const reactionTask: BotTask<{ ts: string }, string> = {
  name: 'find-marked-thread',
  async work({ bot, input: { ts }, place }) {
    const { permalink = '' } = await bot.slack.chat.getPermalink({ channel: place.channel, message_ts: ts });
    return /[?&]thread_ts=([\d.]+)/.exec(permalink)?.[1] ?? ts;
  },
  done: ({ bot, input, place, output: threadTs }) => reviseAround(bot, { ...place, threadTs }, input.ts),
  // The reaction may have had nothing to do with us, and the next reading will see it anyway.
  failed: async ({ bot, reason }) => bot.log.warn({ reason }, 'Could not find the thread of a marked message'),
};

async function onReaction({ bot, place, messageTs, run }: Request): Promise<void> {
  if (messageTs && (await draftsIn(bot.db, place)).length > 0) await run(reactionTask, { ts: messageTs });
}

async function offerMarks({ messageTs, tell }: Request): Promise<void> {
  const text = 'What is this message, for the postmortem?';
  const buttons = MARK_KINDS.map((as) => button(MARKS[as].name, `mark:${as}`, `${as} ${messageTs}`));
  await tell({
    text,
    blocks: [markdown(text), controls(...buttons, button('Unmark', 'mark:none', `none ${messageTs}`))],
  });
}

/** The value is a kind of mark, or `none`, and then the id of a message or a line. */
async function mark({ bot, place, user, text, commit, dismiss, tell }: Request): Promise<void> {
  const [as, id] = text.split(' ') as [Mark['as'] | 'none', string];
  if (!id || ![...MARK_KINDS, 'struck', 'none'].includes(as)) throw new InputError('That button holds no mark.');
  await commit(async () => {
    // A strike undoes every other mark, and any other undoes a strike.
    await clearMarks(bot.db, place, id, as === 'none' || as === 'struck' ? undefined : 'struck');
    if (as !== 'none') await saveMark(bot.db, place, { id, as, by: user });
    const isShown = await reviseAround(bot, place, id);
    const done =
      as === 'none'
        ? 'Unmarked, apart from any reactions.'
        : as === 'struck'
          ? 'Struck.'
          : `Marked as: ${MARKS[as].name}.`;
    const answer = `${done} ${isShown ? 'I am updating the summary.' : 'It will count when you ask me to summarize.'}`;
    const undo = as === 'none' ? [] : [controls(button('Undo', 'mark:none', `none ${id}`))];
    await dismiss();
    await tell({ text: answer, blocks: [markdown(answer), ...undo] });
  });
}

function ownWords(part: keyof OwnWords, help: string): Verb {
  async function run({ bot, place, user, text: typed, commit, tell }: Request): Promise<void> {
    const { threadTs } = place;
    const text = redact(typed.replace(/^(?:is|was|to)\s+|^[:=]\s*/i, ''));
    // "What is the impact of this?" must not become the impact.
    if (!threadTs || !text || /\?\W{0,5}$|^(?:of|on|for) (?:this|that|it)\b/i.test(text)) {
      throw new InputError(
        `To see the ${part}, say summarize. To write it yourself, say: @faultline ${part} YOUR WORDS`,
      );
    }
    if (text.length > LONGEST_WORDS[part])
      throw new InputError(`Keep the ${part} to ${LONGEST_WORDS[part]} characters.`);
    await threadSubject(bot, place);
    const isReset = /^reset$/i.test(text);
    await commit(async () => {
      await revise(bot, { ...place, threadTs }, ({ ownWords: { [part]: _, ...others } }) => ({
        ownWords: isReset ? others : { ...others, [part]: { text, by: user } },
      }));
      await tell(
        isReset
          ? `The ${part} is mine to draft again.`
          : `The summary will have that ${part}. "${part} reset" takes it back.`,
      );
    });
  }
  return { usage: 'WORDS', help, run };
}

export const feature: Feature = {
  mentions: {
    title: ownWords('title', 'Give the summary a title'),
    impact: ownWords('impact', 'Put the impact in your own words'),
    cause: ownWords('cause', 'Put the cause in your own words'),
  },
  shortcuts: { mark: offerMarks },
  actions: { mark },
  reactions: Object.fromEntries(MARK_KINDS.map((as) => [MARKS[as].emoji, onReaction])),
  tasks: [reactionTask],
};
