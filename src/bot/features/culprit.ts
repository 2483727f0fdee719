/** `culprit`: a person says what really broke. */
import { InputError } from '../../common/input-error.js';
import type { Entry, Visibility } from '../../incident/catalogue.js';
import { fingerprintOf } from '../../incident/fingerprint.js';
import type { ConfirmInput, ConfirmOutput } from '../../jobs/tasks/confirm.js';
import { saveIncidentOwner } from '../../store/incident-owners.js';
import { notePrecedent } from '../../store/precedents.js';
import { dropAnswersOtherThan, linkThread } from '../../store/thread-links.js';
import { button, code, controls, markdown, mention, notice } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { beforeShowingAnswer, noteLookUp, visibilityIn } from '../incidents.js';
import { requirePermission } from '../permissions.js';
import { reviseAround } from '../summary/drafting.js';
import { threadSubject } from '../summary/subject.js';

const confirmTask: Task<ConfirmInput & { user: string }, ConfirmOutput> = {
  name: 'confirm',
  async done({ bot, input, place, output: { service, dir, replaced, isContested, findings } }) {
    await beforeShowingAnswer(bot, place, input.dir);
    if (isContested) {
      const text = `This incident has another answer on record. Replace it with ${code(service)}, for everyone who plays it?`;
      const blocks = [markdown(text), controls(button('Replace the answer', 'replace-culprit', service, 'danger'))];
      return void (await bot.outbox.post({ ...place, onlyFor: input.user }, { text, blocks }));
    }
    const entry = (await bot.catalogue.list(place)).entries.find((each) => each.dir === dir);
    if (!entry) throw new InputError('That incident was removed before its answer could be recorded.');
    if (dir !== input.dir) await saveIncidentOwner(bot.db, dir, input.user);
    await linkThread(bot.db, place, entry, { culprit: service, confirmedBy: input.user });
    await notePrecedent(bot.db, place, 'findings', findings);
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
      'Only other channels can earn points for it.',
    ];
    await bot.outbox.post(place, {
      text: notice(`The culprit is confirmed: ${service}`),
      blocks: [markdown(lines.filter(Boolean).join(' ')), controls(button('Summarize', 'summarize'))],
    });
    await reviseAround(bot, place);
  },
};

/** The copy that an earlier answer to one of the operator's incidents went with. */
async function earlierCopy(
  { bot, place }: Request,
  original: Entry,
  visibility: Visibility,
): Promise<Entry | undefined> {
  for (const entry of (await bot.catalogue.list(place)).entries) {
    const couldBe = entry.imported && entry.labelled && entry.visibility === visibility;
    if (couldBe && (await fingerprintOf(entry.dir)) === (await fingerprintOf(original.dir))) return entry;
  }
  return undefined;
}

async function confirm(request: Request, isSure: boolean): Promise<void> {
  const { bot, place, user, text } = request;
  await requirePermission(request, 'culprit');
  const { replay, entry, link } = await threadSubject(bot, place);
  if (!entry) throw new InputError('Say which incident this thread is about first: @faultline link NAME.');
  const service = text.replace(/^(?:is|was)\s+/i, '').replace(/^["'`“*]{0,20}(.*?)["'`”*.!]{0,20}$/, '$1');
  if (!service) throw new InputError('Name the service, as in: @faultline culprit cart');
  if (replay && replay.reveal !== 'shown' && entry.labelled && entry.dir === replay.incident.dir) {
    throw new InputError('This incident has an answer already. React with 🔍 on the first message to see it.');
  }
  await noteLookUp(request, entry.dir);
  const visibility = await visibilityIn(bot, place.channel);
  const ours = entry.imported ? entry : await earlierCopy(request, entry, visibility);
  const copy = ours ? undefined : await bot.catalogue.placeFor(place, visibility, `${entry.name} confirmed`);
  // A thread may correct what it said itself.
  const askFirst = !isSure && !(link?.culprit && ours === entry);
  await request.commit(async () => {
    await bot.run(
      confirmTask,
      { dir: (ours ?? entry).dir, scorer: bot.scorer, service, copyTo: copy?.dir, askFirst, user },
      place,
    );
    await request.dismiss();
  });
}

export const feature: Feature = {
  mentions: {
    culprit: {
      usage: 'SERVICE',
      help: 'Record the confirmed answer, to make a drill of it',
      run: (request) => confirm(request, false),
    },
  },
  actions: { 'replace-culprit': (request) => confirm(request, true) },
  tasks: [confirmTask],
};
