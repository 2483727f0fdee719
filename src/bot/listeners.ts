/** Puts what Slack sends into the inbox, and then acknowledges it. */
import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { App, type BlockAction, type MessageShortcut, type ReceiverEvent } from '@slack/bolt';
import { InputError } from '../common/input-error.js';
import { unescapeText } from './blocks.js';
import type { Bot } from './feature.js';
import type { Inbox } from './inbox.js';
import { type Arrival, handlerOf } from './requests.js';
import { refusalOf, type SlackSettings, slackLogger } from './slack-client.js';

interface SlackMessage {
  ts: string;
  thread_ts?: string;
  text?: string;
  files?: { id: string; name?: string | null; size?: number; url_private?: string }[];
}

interface Mention extends SlackMessage {
  channel: string;
  user?: string;
  bot_id?: string;
  team?: string;
  user_team?: string;
}

/** Bolt acknowledges an event before its listeners run. This acknowledges everything, and only after they have. */
class LateAckApp extends App {
  override async processEvent(event: ReceiverEvent): Promise<void> {
    await super.processEvent({ ...event, ack: async () => {} });
    await event.ack();
  }
}

function about({ ts, thread_ts, files = [] }: SlackMessage): Pick<Arrival, 'messageTs' | 'threadTs' | 'files'> {
  return {
    messageTs: ts,
    threadTs: thread_ts,
    files: files.map(({ id, name, size = 0, url_private: url = '' }) => ({ id, name: name ?? id, size, url })),
  };
}

function listen(app: App, bot: Bot, inbox: Inbox): void {
  /** Slack sends only events more than once, so anything else gets an id of ours. */
  async function accept(request: Omit<Arrival, 'id'>, id: string = randomUUID()): Promise<void> {
    const arrival = { ...request, id };
    if (handlerOf(bot, arrival)) await inbox.accept(arrival);
  }

  /** A message may arrive both as a mention and as a direct message, so its `ts` identifies it, not the event's id. */
  async function onMention(event: Mention): Promise<void> {
    const { user, channel, user_team: team = event.team } = event;
    if (!user || event.bot_id) return;
    const [before, ...after] = (event.text ?? '').split(new RegExp(`<@${bot.userId}(?:\\|[^>]*)?>[:,]?`));
    const text = unescapeText(after.join(' ').trim() || before);
    await accept({ kind: 'mention', user, team, channel, text, ...about(event) }, `${channel}-${event.ts}`);
  }

  app.command(/.*/, ({ command }) => {
    const { user_id: user, team_id: team, channel_id: channel, text = '', response_url: responseUrl } = command;
    return accept({ kind: 'command', user, team, channel, text: unescapeText(text), responseUrl });
  });

  app.action<BlockAction>({ type: 'block_actions' }, async ({ body, action }) => {
    if (!body.channel) return;
    const chosen = 'selected_option' in action ? action.selected_option?.value : undefined;
    await accept({
      kind: 'action',
      name: action.action_id.split(':')[0],
      user: body.user.id,
      team: body.user.team_id ?? body.team?.id,
      channel: body.channel.id,
      text: chosen ?? ('value' in action ? action.value : undefined) ?? '',
      responseUrl: body.response_url,
      threadTs: body.container?.thread_ts,
      ...(body.message && !body.container?.is_ephemeral && about(body.message)),
    });
  });

  app.shortcut<MessageShortcut>({ type: 'message_action' }, ({ shortcut }) =>
    accept({
      kind: 'shortcut',
      name: shortcut.callback_id,
      user: shortcut.user.id,
      team: shortcut.user.team_id ?? shortcut.team?.id,
      channel: shortcut.channel.id,
      text: unescapeText(shortcut.message.text ?? ''),
      responseUrl: shortcut.response_url,
      ...about(shortcut.message),
    }),
  );

  app.event('app_mention', ({ event }) => onMention(event));

  app.event('message', async ({ event }) => {
    if (event.channel_type === 'im' && (!event.subtype || event.subtype === 'file_share')) await onMention(event);
  });

  for (const kind of ['reaction_added', 'reaction_removed'] as const) {
    app.event(kind, async ({ event: { user, reaction, item }, body }) => {
      if (item.type !== 'message') return;
      const [name] = reaction.split('::');
      await accept({ kind, name, user, channel: item.channel, text: '', messageTs: item.ts }, body.event_id);
    });
  }

  app.error(async (err) => bot.log.error({ err }, 'Could not handle something from Slack'));
}

/** Connects by Socket Mode, or listens for HTTP. Returns what stops that. */
export async function connect(
  bot: Bot,
  inbox: Inbox,
  { botToken, appToken, http, apiUrl }: SlackSettings,
  botId: string | undefined,
): Promise<() => Promise<unknown>> {
  const app = new LateAckApp({
    authorize: async () => ({ botToken, botId, botUserId: bot.userId }),
    ...(http ? { signingSecret: http.signingSecret } : { socketMode: true, appToken }),
    clientOptions: apiUrl ? { slackApiUrl: apiUrl } : {},
    logger: slackLogger(bot.log),
    convoStore: false,
  });
  listen(app, bot, inbox);
  const server = await (http ? app.start({ port: http.port, host: http.host }) : app.start()).catch((error) => {
    throw refusalOf(error) ? new InputError(`Slack refused SLACK_APP_TOKEN: ${refusalOf(error)}.`) : error;
  });
  if (http) {
    const { port } = (server as Server).address() as AddressInfo;
    bot.log.info({ slackPort: port }, `Slack's requests are expected at http://${http.host}:${port}/slack/events`);
  }
  return () => app.stop();
}
