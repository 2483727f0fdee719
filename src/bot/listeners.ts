/** Turns what Slack sends into requests, and hands each to the feature that wants it. */
import type { App, BlockAction, MessageShortcut } from '@slack/bolt';
import { InputError } from '../engine/input-error.js';
import { OUR_FAULT } from '../jobs/dispatcher.js';
import { firstSight } from '../store/seen-events.js';
import { sentence, unescapeText } from './blocks.js';
import type { Bot, Feature, Handler, Request } from './feature.js';
import { refuseOtherWorkspace } from './permissions.js';
import { respondTo } from './slack-client.js';
import { runVerb } from './verbs.js';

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

interface Origin {
  user: string;
  /** The person's own workspace, where Slack gives it. In a shared channel it need not be ours. */
  team?: string;
  channel: string;
  text: string;
  /** The public message that this came from or is about. */
  message?: SlackMessage;
  responseUrl?: string;
}

function requestOf(bot: Bot, { user, channel, text, message, responseUrl }: Origin): Request {
  const { workspace } = bot;
  return {
    bot,
    user,
    text,
    place: { workspace, channel, threadTs: message?.thread_ts ?? message?.ts, responseUrl },
    files: (message?.files ?? []).map(({ id, name, size = 0, url_private = '' }) => {
      return { id, name: name ?? id, size, url: url_private };
    }),
    async tell(answer) {
      const body = typeof answer === 'string' ? sentence(answer) : answer;
      // A private message shows in a thread only if the thread exists. A response URL works where the bot is no member.
      const threadTs = message?.thread_ts;
      if (threadTs || !responseUrl) await bot.outbox.post({ workspace, channel, threadTs, onlyFor: user }, body);
      else await respondTo(responseUrl, { ...body, response_type: 'ephemeral', replace_original: false });
    },
    async dismiss() {
      if (responseUrl && !message) await respondTo(responseUrl, { delete_original: true });
    },
  };
}

function handlerOf<Kind extends 'actions' | 'shortcuts' | 'reactions'>(
  { features }: Bot,
  kind: Kind,
  name: string,
): NonNullable<Feature[Kind]>[string] | undefined {
  const handlers = features.find((feature) => Object.hasOwn(feature[kind] ?? {}, name))?.[kind];
  return handlers?.[name] as NonNullable<Feature[Kind]>[string] | undefined;
}

/** Returns a function that waits for the requests under way, which Slack will not send again. */
export function listen(app: App, bot: Bot): () => Promise<unknown> {
  const underWay = new Set<Promise<void>>();

  /** False if it failed through a fault of ours. */
  async function handle(origin: Origin, handler: Handler | undefined, eventId?: string): Promise<boolean> {
    if (!handler) return true;
    let isHandled = true;
    const request = requestOf(bot, origin);
    const work = (async () => {
      try {
        if (eventId !== undefined && !(await firstSight(bot.db, eventId))) return;
        if (origin.team) refuseOtherWorkspace(bot, origin.team);
        await handler(request);
      } catch (err) {
        isHandled = err instanceof InputError;
        if (!isHandled) bot.log.error({ err }, 'A request failed');
        await request.tell(err instanceof InputError ? err.message : OUR_FAULT);
      }
    })().catch((err) => bot.log.error({ err }, 'Could not tell someone that their request failed'));
    underWay.add(work);
    await work;
    underWay.delete(work);
    return isHandled;
  }

  /** A message may arrive both as a mention and as a direct message, so its `ts` identifies it, not the event's id. */
  async function onMention(event: Mention): Promise<void> {
    if (!event.user || event.bot_id) return;
    const [before, ...after] = (event.text ?? '').split(new RegExp(`<@${bot.userId}(?:\\|[^>]*)?>[:,]?`));
    const text = unescapeText(after.join(' ').trim() || before);
    const origin = {
      user: event.user,
      team: event.user_team ?? event.team,
      channel: event.channel,
      text,
      message: event,
    };
    await handle(origin, (request) => runVerb(request, 'mention'), `${event.channel}-${event.ts}`);
  }

  app.command(/.*/, async ({ ack, command }) => {
    await ack();
    const { user_id: user, team_id: team, channel_id: channel, text = '', response_url: responseUrl } = command;
    const origin = { user, team, channel, text: unescapeText(text), responseUrl };
    await handle(origin, (request) => runVerb(request, 'command'));
  });

  app.action<BlockAction>({ type: 'block_actions' }, async ({ ack, body, action }) => {
    const name = action.action_id.split(':')[0];
    const acksLast = bot.features.some(({ storedActions }) => storedActions?.includes(name));
    if (!acksLast) await ack();
    if (!body.channel) return;
    const chosen = 'selected_option' in action ? action.selected_option?.value : undefined;
    const text = chosen ?? ('value' in action ? action.value : undefined) ?? '';
    const message = body.container?.is_ephemeral ? undefined : body.message;
    const team = body.user.team_id ?? body.team?.id;
    const origin = {
      user: body.user.id,
      team,
      channel: body.channel.id,
      text,
      message,
      responseUrl: body.response_url,
    };
    const isHandled = await handle(origin, handlerOf(bot, 'actions', name));
    if (acksLast && isHandled) await ack();
  });

  app.shortcut<MessageShortcut>({ type: 'message_action' }, async ({ ack, shortcut }) => {
    await ack();
    const { user, channel, message, callback_id, response_url: responseUrl } = shortcut;
    const team = user.team_id ?? shortcut.team?.id;
    const origin = {
      user: user.id,
      team,
      channel: channel.id,
      text: unescapeText(message.text ?? ''),
      message,
      responseUrl,
    };
    await handle(origin, handlerOf(bot, 'shortcuts', callback_id));
  });

  app.event('app_mention', ({ event }) => onMention(event));

  app.event('message', async ({ event }) => {
    if (event.channel_type === 'im' && (!event.subtype || event.subtype === 'file_share')) await onMention(event);
  });

  for (const type of ['reaction_added', 'reaction_removed'] as const) {
    app.event(type, async ({ event, body }) => {
      const react = handlerOf(bot, 'reactions', event.reaction.split('::')[0]);
      if (!react || event.item.type !== 'message') return;
      const origin = { user: event.user, channel: event.item.channel, text: '', message: { ts: event.item.ts } };
      await handle(origin, (request) => react(request, type === 'reaction_added'), body.event_id);
    });
  }

  app.error(async (err) => bot.log.error({ err }, 'Could not handle something from Slack'));
  return () => Promise.all(underWay);
}
