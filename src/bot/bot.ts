import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { App } from '@slack/bolt';
import type { AuthTestResponse, WebClient } from '@slack/web-api';
import { InputError } from '../engine/input-error.js';
import { type Commit, Dispatcher } from '../jobs/dispatcher.js';
import { importFolder } from '../store/import-folder.js';
import { Outbox } from '../store/outbox.js';
import { sentence } from './blocks.js';
import { Delivery } from './delivery.js';
import type { Bot, Feature, Task } from './feature.js';
import { listen } from './listeners.js';
import { refusalOf, type SlackSettings, slackClient, slackLogger } from './slack-client.js';

export interface BotOptions
  extends Pick<Bot, 'db' | 'catalogue' | 'queues' | 'config' | 'dataDir' | 'scorer' | 'capacity' | 'log' | 'features'> {
  slack: SlackSettings;
  /** No other process shares the store, so whatever is leased was leased by one that died. */
  alone: boolean;
  /** Whether to keep within Slack's rate limits without being told to. */
  paced: boolean;
  /** Is given what undoes each part as it starts. Call those in reverse. */
  onStop(stop: () => Promise<unknown>): void;
}

export async function loadFeatures(): Promise<Feature[]> {
  const modules = await importFolder<{ feature: Feature }>(new URL('./features/', import.meta.url));
  return [...modules.values()].map(({ feature }) => feature);
}

async function identify(slack: WebClient): Promise<AuthTestResponse> {
  try {
    return await slack.auth.test();
  } catch (error) {
    const refusal = refusalOf(error);
    if (refusal) throw new InputError(`Slack refused SLACK_BOT_TOKEN: ${refusal}. See docs/slack-setup.md.`);
    throw new InputError(`Cannot reach Slack at ${slack.slackApiUrl}: ${(error as Error).message}.`);
  }
}

function commitFor(bot: Bot): Commit {
  const tasks = bot.features.flatMap((feature) => feature.tasks ?? []) as Task<unknown, unknown>[];
  return async ({ name, input, place }, outcome) => {
    const task = tasks.find((each) => each.name === name);
    if (!task) bot.log.error({ task: name }, 'No feature lists this task, so its result is dropped');
    else if ('output' in outcome) await task.done({ bot, input, place, output: outcome.output });
    else if (task.failed) await task.failed({ bot, input, place, reason: outcome.refused });
    else await bot.outbox.post(place, sentence(outcome.refused));
  };
}

async function connect(bot: Bot, settings: SlackSettings, identity: AuthTestResponse): Promise<() => Promise<void>> {
  const { botToken, appToken, http, apiUrl } = settings;
  const app = new App({
    authorize: async () => ({ botToken, botId: identity.bot_id, botUserId: identity.user_id }),
    ...(http ? { signingSecret: http.signingSecret } : { socketMode: true, appToken }),
    clientOptions: apiUrl ? { slackApiUrl: apiUrl } : {},
    logger: slackLogger(bot.log),
    convoStore: false,
  });
  const finishRequests = listen(app, bot);
  const server = await (http ? app.start({ port: http.port, host: http.host }) : app.start()).catch((error) => {
    throw refusalOf(error) ? new InputError(`Slack refused SLACK_APP_TOKEN: ${refusalOf(error)}.`) : error;
  });
  if (http) {
    const { port } = (server as Server).address() as AddressInfo;
    bot.log.info({ slackPort: port }, `Slack's requests are expected at http://${http.host}:${port}/slack/events`);
  }
  return async () => {
    await app.stop();
    await finishRequests();
  };
}

/** Starts everything that speaks to Slack. Resolves once commands are being answered. */
export async function startBot({ slack: settings, alone, paced, onStop, ...parts }: BotOptions): Promise<Bot> {
  const { db, queues, dataDir, log } = parts;
  const slack = slackClient(settings, log);
  const identity = await identify(slack);
  const dispatcher = new Dispatcher(db, queues, dataDir, log);
  const bot: Bot = {
    ...parts,
    workspace: String(identity.team_id),
    userId: String(identity.user_id),
    slack,
    outbox: new Outbox(db),
    run: ({ name, lane = 'general' }, input, place, due = Date.now()) =>
      dispatcher.add({ name, lane, place, input, due }),
  };
  if (alone) await bot.outbox.releaseLeases();
  const delivery = new Delivery(bot, paced);
  onStop(() => delivery.stop());
  onStop(() => dispatcher.stop());
  await dispatcher.start(commitFor(bot));
  for (const feature of bot.features) if (feature.start) onStop(await feature.start(bot));
  onStop(await connect(bot, settings, identity));
  return bot;
}
