import { InputError } from '../../engine/input-error.js';
import { adderOf } from '../../store/adders.js';
import { forgetSource } from '../../store/exceptions/record.js';
import { deleteLinksTo } from '../../store/thread-links.js';
import { code, markdown, mention, notice } from '../blocks.js';
import type { Feature, Request } from '../feature.js';
import { removeIncident } from '../incidents.js';
import { requirePermission } from '../permissions.js';

async function remove(request: Request): Promise<void> {
  const { bot, place, user } = request;
  const name = request.text.replace(/^`(.+)`$/, '$1');
  if (!name) throw new InputError('Name the incident to delete. /faultline list shows them all.');
  const folder = await bot.catalogue.folderNamed(place, name);
  if (folder.imported) await requirePermission(request, 'delete', await adderOf(bot.db, folder.dir));
  const dir = await removeIncident(request, name);
  await deleteLinksTo(bot.db, dir);
  await forgetSource(bot.db, dir);
  const said = `${mention(user)} deleted ${code(name)}, with its replays, checkpoints, charts and exception samples. Messages already in Slack stay.`;
  await bot.outbox.post(place, { text: notice(`Deleted ${name}.`), blocks: [markdown(said)] });
}

export const feature: Feature = {
  commands: {
    delete: {
      usage: 'INCIDENT',
      help: 'Remove an imported incident and everything made from it, for good',
      run: remove,
    },
  },
};
