/** Questions in an outage's thread are about that outage as it is now, and not about the copy that was kept as it began. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { PassingCopy } from '../../jobs/passing-copy.js';
import type { Moment } from '../../replay/playbacks.js';
import { COPIES_FOLDER } from '../../store/data-folder.js';
import { type Outage, outageAt } from '../../store/outages.js';
import { threadLink } from '../../store/thread-links.js';
import { windowOf } from '../../watch/outage-window.js';
import type { Request } from '../feature.js';
import { isAllowed } from '../permissions.js';
import { hasServersFor } from './access.js';

/** The outage whose thread this is, unless someone has linked another incident there. */
export async function threadOutage({ bot, place }: Request): Promise<Outage | undefined> {
  const outage = await outageAt(bot.db, place);
  const own = outage?.threads.find(({ channel }) => channel === place.channel)?.incident;
  const link = outage && (await threadLink(bot.db, place));
  return !link || link.culprit !== null || link.incidentId === own?.id ? outage : undefined;
}

/** Undefined once the outage is over, and for someone who may not read the recording: the kept copy answers then. */
export async function liveSubject(request: Request): Promise<(Moment & PassingCopy & { name: string }) | undefined> {
  const { bot } = request;
  const outage = await threadOutage(request);
  if (!outage || outage.ended || !(await isAllowed(request, 'recorder'))) return undefined;
  return {
    name: 'this outage, as it is now',
    dir: join(bot.dataDir, COPIES_FOLDER, randomUUID()),
    scorer: bot.scorer,
    copyOf: { ...windowOf(outage, Date.now()), withServers: await hasServersFor(request) },
  };
}
