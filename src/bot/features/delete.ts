/** `delete`: asks first, then removes an imported incident with everything made from it. */
import { InputError } from '../../common/input-error.js';
import { forgetSource } from '../../exceptions/store/record.js';
import { handleOf } from '../../incident/catalogue.js';
import type { DeleteInput } from '../../jobs/tasks/delete.js';
import { incidentOwnerOf } from '../../store/incident-owners.js';
import { deleteReplay, lockReplaysOf } from '../../store/replays.js';
import { unfinishedTasks } from '../../store/tasks.js';
import { deleteLinksTo } from '../../store/thread-links.js';
import { button, code, controls, markdown, mention, notice, sentence } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { refuseIfInGame } from '../incidents.js';
import { requirePermission } from '../permissions.js';
import { publish } from '../replay/player.js';
import { unquoted } from '../verbs.js';

const WHAT_GOES = 'its replays, checkpoints, charts and exception samples';

/** The incident that was asked for, if this person may delete it now. */
async function deletable(request: Request): Promise<{ name: string; dir: string; handle: string }> {
  const { bot, place, text } = request;
  if (!text) throw new InputError('Name the incident to delete. /faultline list shows them all.');
  const { name, dir, imported } = await bot.catalogue.folderNamed(place, unquoted(text));
  if (!imported) throw new InputError(`${name} was not added from Slack, so only the operator can remove it.`);
  await requirePermission(request, 'delete', await incidentOwnerOf(bot.db, dir));
  await refuseIfInGame(bot, place, dir);
  return { name, dir, handle: handleOf({ dir, imported }) };
}

async function askFirst(request: Request): Promise<void> {
  const { name, handle } = await deletable(request);
  await request.tell({
    text: notice(`Delete ${name}?`),
    blocks: [
      markdown(`Delete ${code(name)}, with ${WHAT_GOES}? That cannot be undone.`),
      controls(button('Delete for good', 'delete', handle, 'danger'), button('Keep it', 'keep')),
    ],
  });
}

const deleteTask: Task<DeleteInput & { user: string }, null> = {
  name: 'delete',
  async done({ bot, input: { dir, name, user }, place }) {
    for (const { id } of await lockReplaysOf(bot.db, dir)) {
      await deleteReplay(bot.db, id);
      await bot.outbox.edit(id, sentence('This incident has been deleted.'), true);
    }
    await deleteLinksTo(bot.db, dir);
    await forgetSource(bot.db, dir);
    const said = `${mention(user)} deleted ${code(name)}, with ${WHAT_GOES}. Messages already in Slack stay.`;
    await bot.outbox.post(place, { text: notice(`Deleted ${name}.`), blocks: [markdown(said)] });
  },
};

async function remove(request: Request): Promise<void> {
  const { bot, place, user, text } = request;
  const { name, dir, handle } = await deletable(request);
  if (handle !== text) throw new InputError('That button is out of date. Ask with /faultline delete again.');
  await request.commit(async () => {
    await bot.db.lock('deleting');
    const underWay = await unfinishedTasks(bot.db, bot.workspace, deleteTask.name);
    if (underWay.some(({ input }) => (input as DeleteInput).dir === dir)) return;
    // Stopped first, so that no step trips over the missing files.
    for (const replay of await lockReplaysOf(bot.db, dir)) {
      await publish(bot, { ...replay, status: 'stopped', generation: replay.generation + 1 }, false);
    }
    const viewer = { workspace: place.workspace, channel: place.channel };
    await bot.run(deleteTask, { name, dir, handle, viewer, user }, place);
  });
  await request.dismiss();
}

export const feature: Feature = {
  commands: {
    delete: { usage: 'INCIDENT', help: 'Remove an imported incident and everything made from it', run: askFirst },
  },
  actions: { delete: remove, keep: (request) => request.dismiss() },
  // A second click is told that the incident has gone.
  repeatable: ['delete'],
  tasks: [deleteTask],
};
