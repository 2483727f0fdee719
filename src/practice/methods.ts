/** The Web API methods for messages, reactions, channels and people. */

import { shownFileIds } from './block-kit.js';
import { readContent } from './content.js';
import { BOT_ID, directChannel, TEAM, USERS } from './directory.js';
import type { Channel, Message } from './model.js';
import type { Tier } from './rate-limits.js';
import { Refusal } from './refusal.js';
import { type Json, permalink, type Site, wireChannel, wireMessage, wireUser } from './wire.js';

export interface Method {
  tier: Tier;
  run(args: Json): Json;
}

const MAX_UPDATE_TEXT = 4000;

export function optionalText(value: unknown): string | undefined {
  return value === undefined || value === '' ? undefined : String(value);
}

export function conversationMethods(site: Site): Record<string, Method> {
  const { workspace, settings } = site;

  function channelOf(args: Json): string {
    const id = String(args.channel);
    return workspace.joinedChannel(id.startsWith('U') ? directChannel(id) : id, USERS.bot).id;
  }

  function channelsOfTypes({ types = 'public_channel' }: Json): Channel[] {
    const wanted = String(types).split(',');
    return [...workspace.channels.values()].filter(({ kind }) =>
      wanted.includes(kind === 'im' ? kind : `${kind}_channel`),
    );
  }

  function refuseIfArchived(args: Json, error: string): void {
    if (workspace.channels.get(channelOf(args))?.archived) throw new Refusal(error);
  }

  function messageOf(args: Json, key = 'ts'): Message {
    return workspace.message(channelOf(args), String(args[key]));
  }

  function ownMessage(args: Json, otherwise: string): Message {
    const message = messageOf(args);
    if (message.user !== USERS.bot) throw new Refusal(otherwise);
    return message;
  }

  function post(args: Json, visibleTo?: string): Message {
    refuseIfArchived(args, 'is_archived');
    const place = { channel: channelOf(args), thread_ts: optionalText(args.thread_ts) };
    const content = readContent(workspace, visibleTo ? { ...args, metadata: undefined } : args);
    return workspace.post({ ...place, user: USERS.bot, ...content, visibleTo });
  }

  function page(args: Json, messages: Message[], parent: Message[] = []): Json {
    const [oldest, latest] = [Number(args.oldest || 0), Number(args.latest || Infinity)];
    const within = messages.filter(({ ts }) =>
      args.inclusive === true ? +ts >= oldest && +ts <= latest : +ts > oldest && +ts < latest,
    );
    const cursor = optionalText(args.cursor);
    const from = cursor ? within.findIndex(({ ts }) => btoa(ts) === cursor) : 0;
    if (from < 0) throw new Refusal('invalid_cursor');
    // A short page is not the end in Slack either.
    const to = from + Math.min(Number(args.limit) || 100, settings.pageSize);
    return {
      messages: [...parent, ...within.slice(from, to)].map((message) =>
        wireMessage(site, message, args.include_all_metadata === true && settings.readableMetadata),
      ),
      has_more: to < within.length,
      response_metadata: { next_cursor: to < within.length ? btoa(within[to].ts) : '' },
    };
  }

  function react(on: boolean): Method['run'] {
    return (args) => {
      if (!/^[\w+'-]+(::skin-tone-\d)?$/.test(String(args.name ?? ''))) throw new Refusal('invalid_name');
      workspace.setReaction(messageOf(args, 'timestamp'), String(args.name), USERS.bot, on);
      return {};
    };
  }

  return {
    'auth.test': {
      tier: 'unlimited',
      run: () => ({
        url: `${site.url}/`,
        team: TEAM.name,
        team_id: TEAM.id,
        user: 'faultline',
        user_id: USERS.bot,
        bot_id: BOT_ID,
      }),
    },
    'chat.postMessage': {
      tier: 'posting',
      run(args) {
        const message = post(args);
        return { channel: message.channel, ts: message.ts, message: wireMessage(site, message) };
      },
    },
    'chat.postEphemeral': {
      tier: 4,
      run(args) {
        const { members } = workspace.channel(channelOf(args), USERS.bot);
        if (!members.includes(String(args.user))) throw new Refusal('user_not_in_channel');
        return { message_ts: post(args, String(args.user)).ts };
      },
    },
    'chat.update': {
      tier: 3,
      run(args) {
        refuseIfArchived(args, 'is_inactive');
        const before = ownMessage(args, 'cant_update_message');
        const content = readContent(workspace, args);
        if (content.text.length > MAX_UPDATE_TEXT) throw new Refusal('msg_too_long');
        const shown = shownFileIds(before.blocks);
        if (shownFileIds(content.blocks).some((id) => !shown.includes(id))) {
          throw new Refusal('invalid_blocks', ['Slack shows a private image that an edit brings in as broken.']);
        }
        const message = workspace.put({ ...before, blocks: undefined, ...content, edited: true });
        return { channel: message.channel, ts: message.ts, text: message.text, message: wireMessage(site, message) };
      },
    },
    'chat.delete': {
      tier: 3,
      run(args) {
        const { channel, ts } = ownMessage(args, 'cant_delete_message');
        workspace.delete(ts);
        return { channel, ts };
      },
    },
    'chat.getPermalink': {
      tier: 'unlimited',
      run: (args) => ({ channel: args.channel, permalink: permalink(site, messageOf(args, 'message_ts')) }),
    },
    'conversations.history': { tier: 3, run: (args) => page(args, workspace.under(channelOf(args)).reverse()) },
    'conversations.replies': {
      tier: 3,
      run(args) {
        const parent = workspace.message(channelOf(args), String(args.ts), 'thread_not_found');
        return page(args, workspace.under(parent.ts), [parent]);
      },
    },
    'conversations.info': {
      tier: 3,
      run: (args) => ({ channel: wireChannel(workspace.channel(String(args.channel), USERS.bot)) }),
    },
    'conversations.list': {
      tier: 2,
      run: (args) => ({
        channels: channelsOfTypes(args)
          .filter(({ kind, members }) => kind === 'public' || members.includes(USERS.bot))
          .map(wireChannel),
      }),
    },
    'users.conversations': {
      tier: 3,
      run: (args) => ({
        channels: channelsOfTypes(args)
          .filter(({ members }) => members.includes(USERS.bot))
          .map(wireChannel),
      }),
    },
    'conversations.members': {
      tier: 4,
      run: (args) => ({ members: workspace.channel(String(args.channel), USERS.bot).members }),
    },
    'conversations.join': {
      tier: 3,
      run(args) {
        const channel = workspace.channel(String(args.channel), USERS.bot);
        if (channel.kind !== 'public') throw new Refusal('method_not_supported_for_channel_type');
        workspace.join(channel, USERS.bot);
        return { channel: wireChannel(workspace.channel(channel.id, USERS.bot)) };
      },
    },
    'reactions.add': { tier: 3, run: react(true) },
    'reactions.remove': { tier: 2, run: react(false) },
    'reactions.get': {
      tier: 3,
      run: (args) => ({
        type: 'message',
        channel: args.channel,
        message: wireMessage(site, messageOf(args, 'timestamp')),
      }),
    },
    'users.info': { tier: 4, run: (args) => ({ user: wireUser(site, workspace.user(String(args.user))) }) },
  };
}
