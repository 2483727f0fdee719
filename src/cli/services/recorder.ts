/**
 * The recorder as part of `serve`. Of the bots that share a data folder, each is on standby (answering 503) or
 * recording. It moves to recording when it gets the lock, and back, with a fresh recorder, when it loses it.
 */
import type { AddressInfo } from 'node:net';
import { takeAlerts } from '../../bot/recording/watcher.js';
import { repeat } from '../../common/repeat.js';
import { importSettings } from '../../ingest/settings.js';
import { listenForGrpc } from '../../recorder/http/grpc.js';
import { listen, noticeGrpc } from '../../recorder/http/listener.js';
import { Routes } from '../../recorder/http/routes.js';
import { RecordingLock } from '../../recorder/lock.js';
import { Recorder } from '../../recorder/recorder.js';
import { Refusal } from '../../recorder/refusal.js';
import { recorderSettings } from '../../recorder/settings.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { type Duties, startDuties } from '../recorder-duties.js';
import type { Service, ServiceContext } from '../service.js';

const CLAIM_MS = 1000;

export async function start({ bot, store, server: mainServer, host, grpcPort }: ServiceContext): Promise<Service> {
  const settings = bot.config.section('recorder', recorderSettings);
  if (!settings.enabled) return { stop: async () => {} };
  const { log } = bot;
  const dir = recordingDir(bot.dataDir, bot.workspace);
  const lock = new RecordingLock(dir);
  // With an embedded store there is no other bot to have taken over.
  const mayWrite = (): boolean => (store.pglite ? lock.isHeld : lock.isCertain());
  const options = { dir, settings, importing: bot.config.section('import', importSettings), log, mayWrite };
  let recorder = await Recorder.open(options);
  let duties: Duties | undefined;
  bot.recorderStatus = async () => (duties && lock.isHeld ? recorder.status() : null);

  const routes = new Routes(settings, {
    recorder() {
      if (duties && mayWrite()) return recorder;
      throw new Refusal('unavailable', 'This faultline does not hold the lock on the recording.');
    },
    async alert(alerts) {
      const watching = await takeAlerts(bot, alerts);
      if (watching === 0 && alerts.length > 0)
        recorder.warn('alerts', 'An alert came, and no channel is watching. Type /faultline watch.');
      duties?.lookNow();
      return watching;
    },
  });
  const server = settings.listen && (await listen(settings.listen, routes));
  if (server) log.info({ recorderPort: (server.address() as AddressInfo).port }, 'The recorder has a port of its own');
  const objection = routes.access.objectionTo(host, false);
  if (objection && !server) log.warn(objection);
  noticeGrpc(mainServer, routes);
  // A Collector on the same machine has the usual port, and that is no reason not to start.
  const grpc =
    grpcPort === undefined
      ? undefined
      : await listenForGrpc({ host, ...settings.listen, port: grpcPort }, routes).catch(({ message }: Error) =>
          recorder.noteTrouble('OTLP over gRPC', message),
        );
  if (grpc) log.info({ grpcPort: grpc.port }, 'Listening for OTLP over gRPC');

  async function claim(): Promise<void> {
    if (duties && !lock.isHeld) {
      // What it knows of the recording is out of date, and its open segment may have been compacted by another.
      await Promise.allSettled([duties.stop(), recorder.stop()]);
      const { troubles } = recorder;
      recorder = await Recorder.open(options);
      for (const [source, trouble] of troubles) recorder.troubles.set(source, trouble);
      duties = undefined;
    }
    if (!lock.isHeld) {
      await lock
        .claim((err) => log.warn({ err }, 'Lost the lock on the recording'))
        .catch((error) => recorder.warn('lock', `Cannot lock the recording: ${error.message}`));
    }
    if (lock.isHeld) duties ??= await startDuties(bot, recorder);
  }
  await claim();
  const claiming = repeat('claim the recording', CLAIM_MS, log, claim);

  return {
    handle: routes.handlerOn(host, false),
    onUnknownPath: (request) => routes.unknownPath(request),
    async stop() {
      await claiming.stop();
      await Promise.all([duties?.stop(), recorder.stop()]);
      server?.close().closeAllConnections();
      grpc?.close();
      await lock.release();
    },
  };
}
