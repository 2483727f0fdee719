import type { AddressInfo } from 'node:net';
import lockfile from 'proper-lockfile';
import { attachRecorder } from '../../bot/recording/access.js';
import { takeAlerts } from '../../bot/recording/watcher.js';
import { importSettings } from '../../ingest/settings.js';
import { repeat } from '../../jobs/repeat.js';
import { listen } from '../../recorder/http/listener.js';
import { Routes } from '../../recorder/http/routes.js';
import { Recorder } from '../../recorder/recorder.js';
import { Refusal } from '../../recorder/refusal.js';
import { recorderSettings } from '../../recorder/settings.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { type Duties, startDuties } from '../recorder-duties.js';
import type { Service, ServiceContext } from '../service.js';

const LOCK_STALE_MS = 5000;
const CLAIM_MS = 1000;

export async function start({ bot, host }: ServiceContext): Promise<Service> {
  const settings = bot.config.section('recorder', recorderSettings);
  if (!settings.enabled) return { stop: async () => {} };
  const { log } = bot;
  const dir = recordingDir(bot.dataDir, bot.workspace);
  const recorder = await Recorder.open({ dir, settings, importing: bot.config.section('import', importSettings), log });
  let unlock: (() => Promise<void>) | undefined;
  let duties: Duties | undefined;
  attachRecorder(bot, async () => (unlock ? recorder.status() : null));

  const routes = new Routes(settings, {
    recorder() {
      if (unlock) return recorder;
      throw new Refusal('unavailable', 'This faultline does not hold the lock on the recording.');
    },
    async alert(alerts) {
      const watching = await takeAlerts(bot, alerts);
      if (watching === 0) recorder.warn('alerts', 'An alert came, and no channel is watching. Type /faultline watch.');
      duties?.lookNow();
      return watching;
    },
  });
  const server = settings.listen && (await listen(settings.listen, routes));
  if (server) log.info({ recorderPort: (server.address() as AddressInfo).port }, 'The recorder has a port of its own');
  const objection = routes.access.objectionTo(host, false);
  if (objection && !server) log.warn(objection);

  /** Bots may share a data folder. One records, and another takes over if it dies. */
  async function claim(): Promise<void> {
    if (unlock) return;
    await duties?.stop();
    const onCompromised = (err: Error): void => {
      unlock = undefined;
      log.warn({ err }, 'Lost the lock on the recording');
    };
    unlock = await lockfile.lock(dir, { stale: LOCK_STALE_MS, update: 1000, onCompromised }).catch((error) => {
      if (error.code !== 'ELOCKED') recorder.warn('lock', `Cannot lock the recording: ${error.message}`);
      return undefined;
    });
    duties = unlock && (await startDuties(bot, recorder));
  }
  await claim();
  const claiming = repeat('claim the recording', CLAIM_MS, log, claim);

  return {
    handle: routes.handlerOn(host, false),
    async stop() {
      await claiming.stop();
      await Promise.all([duties?.stop(), recorder.stop()]);
      server?.close().closeAllConnections();
      await unlock?.();
    },
  };
}
