/** Starts a bot's parts in order: delivery, tasks and features first, and only then what listens to Slack. */
import { join } from 'node:path';
import type { AuthTestResponse, WebClient } from '@slack/web-api';
import { InputError } from '../common/input-error.js';
import { repeat } from '../common/repeat.js';
import { Dispatcher } from '../jobs/dispatcher.js';
import { LANES } from '../jobs/task.js';
import { Outbox } from '../store/outbox.js';
import { webhookOf } from '../watch/webhook.js';
import { ChannelPrivacy } from './channel-privacy.js';
import { Delivery } from './delivery.js';
import type { Bot } from './feature.js';
import { healthCheck } from './health.js';
import { Inbox } from './inbox.js';
import { InboxFolder } from './inbox-folder.js';
import { connect } from './listeners.js';
import type { Arrival } from './requests.js';
import { refusalOf, type SlackSettings, slackClient } from './slack-client.js';
import { botTaskProcessor, commitFor } from './task-handlers.js';

const BOT_TASKS_AT_ONCE = 4;
const PRIVACY_CHECK_MS = 20_000;

export interface BotOptions
  extends Pick<Bot, 'db' | 'catalogue' | 'queues' | 'config' | 'dataDir' | 'scorer' | 'capacity' | 'log' | 'features'> {
  slack: SlackSettings;
  /** No other process shares the store, so whatever is leased was leased by one that died. */
  alone: boolean;
  /** Whether to keep within Slack's rate limits without being told to. */
  paced: boolean;
  /** Encrypts the requests that wait in the data folder. Every bot must have the same, and again after a restart. */
  inboxSecret: string;
  /** Starts whatever else requests depend on, before the first is taken up. */
  prepare(bot: Bot): Promise<void>;
  /** Is given what undoes each part as it starts. Call those in reverse. */
  onStop(stop: () => Promise<unknown>): void;
}

export interface RunningBot {
  bot: Bot;
  /** Whatever stops it from working just now, in sentences. */
  troubles(): Promise<string[]>;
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

/** Starts everything that speaks to Slack. Resolves once commands are being answered. */
export async function startBot(options: BotOptions): Promise<RunningBot> {
  const { slack: settings, alone, paced, inboxSecret, prepare, onStop, ...parts } = options;
  const { db, queues, dataDir, log } = parts;
  const slack = slackClient(settings, log, db);
  const identity = await identify(slack);
  const workspace = String(identity.team_id);
  // Only this workspace's bots hold the token that its tasks need.
  const botLane = `bot-${workspace}`;
  const dispatcher = new Dispatcher(db, queues, dataDir, log, [...LANES, botLane]);
  const waiting = new InboxFolder<Arrival>(join(dataDir, 'inbox', workspace), inboxSecret);
  const bot: Bot = {
    ...parts,
    workspace,
    userId: String(identity.user_id),
    slack,
    outbox: new Outbox(db),
    checkChannelPrivacy: (asker) => privacy.refresh(asker),
    hasRequestsWaiting: (channel, threadTs) => waiting.hasAnyFrom(channel, threadTs),
    run: (task, input, place, due = Date.now()) => {
      const lane = 'work' in task ? botLane : (task.lane ?? 'general');
      return dispatcher.add({ name: task.name, lane, place, input, due });
    },
  };
  const privacy = new ChannelPrivacy(bot);
  onStop(repeat('check on channels', PRIVACY_CHECK_MS, log, () => privacy.refresh()).stop);
  // Before any replay carries on.
  await privacy.refresh();
  if (alone) await bot.outbox.releaseLeases();
  const delivery = new Delivery(bot, paced, webhookOf(bot));
  onStop(() => delivery.stop());
  onStop(() => dispatcher.stop());
  await dispatcher.start(commitFor(bot));
  const worker = queues.worker(botLane, botTaskProcessor(bot), BOT_TASKS_AT_ONCE);
  onStop(() => worker.close());
  for (const { start } of bot.features) {
    const stop = await start?.(bot);
    if (stop) onStop(stop);
  }
  await prepare(bot);
  const inbox = new Inbox(bot, waiting);
  onStop(() => inbox.stop());
  const connection = await connect(bot, inbox, settings, identity.bot_id);
  onStop(connection.stop);
  return { bot, troubles: healthCheck(bot, connection) };
}
