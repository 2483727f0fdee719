/** Wires up `faultline serve`. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import type { Logger } from 'pino';
import { type RunningBot, startBot } from '../bot/bot.js';
import type { Bot } from '../bot/feature.js';
import { loadFeatures } from '../bot/feature-list.js';
import type { SlackSettings } from '../bot/slack-client.js';
import { loadConfig } from '../common/config.js';
import { InputError } from '../common/input-error.js';
import { router } from '../common/router.js';
import { Catalogue, SHIPPED_INCIDENTS } from '../incident/catalogue.js';
import { Queues } from '../jobs/queues.js';
import { startWorkers } from '../jobs/workers.js';
import type { Practice } from '../practice/server.js';
import type { ScorerName } from '../ranking/result.js';
import { KEEP_ALIVE_MS } from '../recorder/http/listener.js';
import { followDataFolder } from '../store/moved-folder.js';
import { openStore } from '../store/store.js';
import { checkSections } from './sections.js';
import type { Service, ServiceContext } from './service.js';
import type { Settings } from './settings.js';
import type { Shutdown } from './shutdown.js';

const LOOPBACK = '127.0.0.1';

/** What `serve` starts, in this order, before it takes requests from Slack. */
const SERVICES: (() => Promise<{ start(context: ServiceContext): Promise<Service> }>)[] = [
  () => import('./services/housekeeping.js'),
  () => import('./services/recorder.js'),
];

export interface ServeOptions {
  port: number;
  host: string;
  grpcPort?: number;
  slackPort: number;
  slackHost: string;
  data: string;
  incidents: string[];
  scorer: ScorerName;
  concurrency?: number;
  /** False leaves all of the work to `faultline worker`. */
  worker: boolean;
  capacity: number;
  /** False for a Slack-compatible server that has no rate limits. */
  pacing: boolean;
}

export interface RunningServer {
  url: string;
  bot: Bot;
  practice: Practice | null;
}

/** Null means that no Slack is configured, and so the practice channel. */
function slackSettingsOf(settings: Settings, options: ServeOptions): SlackSettings | null {
  const { botToken, appToken, signingSecret, slackApiUrl: apiUrl } = settings;
  if (!botToken && !appToken && !signingSecret) {
    if (options.host === LOOPBACK) return null;
    throw new InputError(`The practice channel has no sign-in, so it only listens on ${LOOPBACK}. Leave out --host.`);
  }
  if (!botToken)
    throw new InputError('SLACK_BOT_TOKEN is missing. Set it, or unset the other SLACK_ settings to practise.');
  if (appToken) return { botToken, appToken, apiUrl };
  if (signingSecret)
    return { botToken, apiUrl, http: { signingSecret, port: options.slackPort, host: options.slackHost } };
  throw new InputError('SLACK_BOT_TOKEN also needs SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP).');
}

function answer(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** Starts the bot, a worker and the services. Each part adds what stops it to `shutdown`. */
export async function startServer(
  options: ServeOptions,
  settings: Settings,
  log: Logger,
  shutdown: Shutdown,
): Promise<RunningServer> {
  const configured = slackSettingsOf(settings, options);
  if (!options.worker && !settings.redisUrl && !settings.databaseUrl) {
    throw new InputError('--no-worker needs REDIS_URL or DATABASE_URL: no other worker can reach the embedded queue.');
  }
  const dataDir = resolve(options.data);
  const catalogue = new Catalogue([...options.incidents, SHIPPED_INCIDENTS], dataDir);
  const config = loadConfig();
  checkSections(config);
  const features = await loadFeatures();
  const services: Service[] = [];
  let practice: Practice | null = null;
  let ready = false;
  let running: RunningBot | undefined;

  const health = router({
    'GET /healthz': async ({ response }) => {
      const troubles = ready && running ? await running.troubles() : ['not ready'];
      answer(response, troubles.length > 0 ? 503 : 200, troubles.join('\n') || 'ok');
    },
  });
  const server = createServer((request, response) => {
    const routers = [
      health,
      ...services.map(({ handle }) => handle),
      practice?.route,
      ready ? practice?.routePage : null,
    ];
    if (routers.some((route) => route?.(request, response))) return;
    if (ready) for (const service of services) service.onUnknownPath?.(request);
    answer(response, ready ? 404 : 503, ready ? 'Not found' : 'Not ready');
  });
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  await once(server.listen(options.port, options.host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE'
      ? new InputError(`Port ${options.port} is in use. Choose another with --port.`)
      : error;
  });
  shutdown.add(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  if (!settings.databaseUrl && !existsSync(dataDir))
    log.info({ dataDir }, 'Creating the store, which takes a few seconds');
  const store = await openStore({
    dataDir,
    databaseUrl: settings.databaseUrl,
    onError: (err) =>
      settings.databaseUrl ? log.warn({ err }, 'Lost a connection to PostgreSQL') : shutdown.onFailure(err),
  });
  if (store.pglite) shutdown.addLocal(store.close);
  else shutdown.add(store.close);
  await followDataFolder(store.db, dataDir);
  const queues = await Queues.open({ ...settings, pglite: store.pglite }, log);
  shutdown.add(() => queues.close());

  let slack = configured;
  if (!slack) {
    const { openPractice } = await import('./practice.js');
    const opened = await openPractice(port, dataDir, features);
    server.on('upgrade', opened.handleUpgrade);
    shutdown.add(() => opened.close());
    slack = { botToken: opened.botToken, appToken: opened.appToken, apiUrl: opened.apiUrl };
    practice = opened;
  }
  async function prepare(bot: Bot): Promise<void> {
    if (options.worker) await startWorkers(queues, options.concurrency);
    for (const load of SERVICES) {
      const service = await (await load()).start({
        bot,
        store,
        server,
        host: options.host,
        grpcPort: options.grpcPort,
      });
      services.push(service);
      shutdown.add(() => service.stop());
    }
  }
  running = await startBot({
    db: store.db,
    catalogue,
    queues,
    config,
    dataDir,
    log,
    slack,
    features,
    scorer: options.scorer,
    prepare,
    alone: store.pglite !== null,
    paced: options.pacing,
    capacity: options.capacity,
    onStop: shutdown.add,
    // The practice channel has a new token at each start, and keeps what is typed in the data folder as it is.
    inboxSecret: configured?.botToken ?? 'practice',
  });
  const { bot } = running;
  const { entries, broken } = await catalogue.list({ workspace: bot.workspace, channel: '' });
  for (const { name, reason } of broken) log.warn({ incident: name }, reason);
  ready = true;
  shutdown.add(() => {
    ready = false;
  });
  log.info({ port, queue: queues.name, incidents: entries.length }, 'Ready');
  return { url: `http://${options.host.includes(':') ? `[${options.host}]` : options.host}:${port}`, bot, practice };
}
