/** Puts what Slack sends into the inbox, and then acknowledges it. */
import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { App, type BlockAction, type MessageShortcut, type ReceiverEvent } from '@slack/bolt';
import { shortHash } from '../store/data-folder.js';
import { unescapeText } from './blocks.js';
import { type SlackFile, sharedFileOf } from './download.js';
import type { Bot } from './feature.js';
import type { Inbox } from './inbox.js';
import { asksNothing } from './phrasing.js';
import { type Arrival, handlerOf } from './requests.js';
import { respondTo, type SlackSettings, slackLogger } from './slack-client.js';
import { PersistentSocket } from './socket.js';

/** Slack waits three seconds for an acknowledgement. */
const PATIENCE_MS = 2000;
const NOT_SAVED =
  'I could not save that request, most likely because my disk is full. I am still trying it. If nothing follows, tell the operator and ask again.';

interface SlackMessage {
  ts: string;
  thread_ts?: string;
  text?: string;
  files?: SlackFile[];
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

/** A message with replies has its own `ts` as `thread_ts`, but it stands in the channel, and so must private answers. */
function about({ ts, thread_ts, files = [] }: SlackMessage): Pick<Arrival, 'messageTs' | 'threadTs' | 'files'> {
  return { messageTs: ts, threadTs: thread_ts === ts ? undefined : thread_ts, files: files.map(sharedFileOf) };
}

/** Goes round the outbox, which is likely to be on the same disk. */
function warnNotSaved({ slack, log }: Bot, { responseUrl, channel, threadTs, user }: Arrival): void {
  const sent = responseUrl
    ? respondTo(responseUrl, { text: NOT_SAVED, response_type: 'ephemeral', replace_original: false })
    : slack.chat.postEphemeral({ channel, thread_ts: threadTs, user, text: NOT_SAVED });
  sent.catch((err) => log.warn({ err }, 'Could not say that a request was not saved'));
}

function listen(app: App, bot: Bot, inbox: Inbox): void {
  /** Slack sends only events more than once, so anything else gets an id of ours. */
  async function accept(request: Omit<Arrival, 'id'>, eventId?: string): Promise<void> {
    const arrival = { ...request, id: eventId ?? randomUUID() };
    if (!handlerOf(bot, arrival)) return;
    const accepted = inbox.accept(arrival).then(() => true);
    if (await Promise.race([accepted, setTimeout(PATIENCE_MS, false, { ref: false })])) return;
    warnNotSaved(bot, arrival);
    // An event that goes unacknowledged is sent again, which may save it. Anything else would only be shown as failed.
    if (eventId) await accepted;
  }

  /**
   * A message may arrive both as a mention and as a direct message, and comes again with the same `ts` when it is edited.
   * So it is known by its `ts` and what it asks, and an edit runs only if it asks something new.
   */
  async function onMention(event: Mention): Promise<void> {
    const { user, channel, user_team: team = event.team } = event;
    if (!user || event.bot_id) return;
    const [before, ...after] = (event.text ?? '').split(new RegExp(`<@${bot.userId}(?:\\|[^>]*)?>[:,]?`));
    // What comes before the mention is said to other people, unless nothing but thanks comes after it.
    const following = after.join(' ').trim();
    const text = unescapeText(asksNothing(following) && before.trim() ? before.trim() : following);
    const id = `${channel}-${event.ts}-${shortHash(text)}`;
    await accept({ kind: 'mention', user, team, channel, text, ...about(event) }, id);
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
    if (event.channel_type !== 'im') return;
    if (!event.subtype || event.subtype === 'file_share') await onMention(event);
    if (event.subtype !== 'message_changed') return;
    const [now, before] = [event.message, event.previous_message] as Mention[];
    // A reply or a link's preview changes a message too.
    if (now.text !== before?.text) await onMention({ ...now, channel: event.channel });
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

export interface Connection {
  /** Why no request can arrive just now, if none can. */
  trouble(): string | undefined;
  stop(): Promise<unknown>;
}

/** Connects by Socket Mode, or listens for HTTP. */
export async function connect(
  bot: Bot,
  inbox: Inbox,
  { botToken, appToken = '', http, apiUrl }: SlackSettings,
  botId: string | undefined,
): Promise<Connection> {
  const socket = http ? undefined : new PersistentSocket(appToken, apiUrl, bot.log);
  const app = new LateAckApp({
    authorize: async () => ({ botToken, botId, botUserId: bot.userId }),
    receiver: socket,
    signingSecret: http?.signingSecret,
    clientOptions: apiUrl ? { slackApiUrl: apiUrl } : {},
    logger: slackLogger(bot.log),
    convoStore: false,
  });
  listen(app, bot, inbox);
  if (http) {
    const server = (await app.start({ port: http.port, host: http.host })) as Server;
    const { port } = server.address() as AddressInfo;
    bot.log.info({ slackPort: port }, `Slack's requests are expected at http://${http.host}:${port}/slack/events`);
  } else await app.start();
  return { trouble: () => socket?.trouble(), stop: () => app.stop() };
}
