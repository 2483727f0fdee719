/** `culprit`: a person says what really broke. */
import { InputError } from '../../common/input-error.js';
import type { ConfirmInput, ConfirmOutput } from '../../jobs/tasks/confirm.js';
import { saveIncidentOwner } from '../../store/incident-owners.js';
import { dropAnswersOtherThan, linkThread } from '../../store/thread-links.js';
import { button, code, controls, markdown, mention, notice } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { refuseIfInGame, visibilityIn } from '../incidents.js';
import { reviseAround } from '../summary/drafting.js';
import { threadSubject } from '../summary/subject.js';

const confirmTask: Task<ConfirmInput & { user: string }, ConfirmOutput> = {
  name: 'confirm',
  async done({ bot, input, place, output: { service, dir, replaced } }) {
    await refuseIfInGame(bot, place, input.dir);
    const entry = (await bot.catalogue.list(place)).entries.find((each) => each.dir === dir);
    if (!entry) throw new InputError('That incident was removed before its answer could be recorded.');
    if (dir !== input.dir) await saveIncidentOwner(bot.db, dir, input.user);
    await linkThread(bot.db, place, entry, { culprit: service, confirmedBy: input.user });
    if (replaced.length > 0) await dropAnswersOtherThan(bot.db, dir, service);
    const lines = [
      `✅ ${mention(input.user)} confirmed the culprit: ${code(service)}.`,
      replaced.length > 0 &&
        `That replaces ${replaced
          .slice(0, 5)
          .map((name) => code(name))
          .join(', ')}.`,
      dir !== input.dir &&
        `The original is not mine to change, so the answer is kept with a copy, ${code(entry.name)}.`,
      `It is now a drill, ${code(`/faultline game ${entry.name}`)}, and a case for \`faultline eval\`.`,
    ];
    await bot.outbox.post(place, {
      text: notice(`The culprit is confirmed: ${service}`),
      blocks: [markdown(lines.filter(Boolean).join(' ')), controls(button('Summarize', 'summarize'))],
    });
    await reviseAround(bot, place);
  },
};

async function confirm({ bot, place, user, text, run }: Request): Promise<void> {
  const { replay, entry } = await threadSubject(bot, place);
  if (!entry) throw new InputError('Say which incident this thread is about first: @faultline link NAME.');
  const service = text.replace(/^(?:is|was)\s+/i, '').replace(/^["'`“*]*(.*?)["'`”*.!]{0,20}$/, '$1');
  if (!service) throw new InputError('Name the service, as in: @faultline culprit cart');
  if (replay && replay.reveal !== 'shown' && entry.labelled && entry.dir === replay.incident.dir) {
    throw new InputError('This incident has an answer already. React with 🔍 on the first message to see it.');
  }
  const copy = entry.imported
    ? undefined
    : await bot.catalogue.placeFor(place, await visibilityIn(bot, place.channel), `${entry.name} confirmed`);
  await run(confirmTask, { dir: entry.dir, scorer: bot.scorer, service, copyTo: copy?.dir, user });
}

export const feature: Feature = {
  mentions: { culprit: { usage: 'SERVICE', help: 'Record the confirmed answer, to make a drill of it', run: confirm } },
  tasks: [confirmTask],
};
