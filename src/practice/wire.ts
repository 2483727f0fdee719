/** The workspace's records in the shapes that Slack sends. */
import { randomBytes } from 'node:crypto';
import { extname } from 'node:path';
import { Temporal } from 'temporal-polyfill';
import { APP_ID, BOT_ID, GRID, TEAM, USERS } from './directory.js';
import type { Channel, Message, StoredFile, User } from './model.js';
import type { PracticeSettings } from './settings.js';
import type { Workspace } from './workspace.js';

export type Json = Record<string, unknown>;

/** The workspace, how it behaves, and the address that its links start with. */
export interface Site {
  workspace: Workspace;
  settings: PracticeSettings;
  url: string;
}

export function newId(prefix: string): string {
  return prefix + randomBytes(8).toString('hex').toUpperCase();
}

export function wireMessage(site: Site, message: Message, withMetadata = true): Json {
  const { channel, fileIds, visibleTo, metadata, reactions, edited, ...plain } = message;
  const replies = site.workspace.under(message.ts);
  return {
    type: 'message',
    team: TEAM.id,
    ...plain,
    ...(message.user === USERS.bot && { bot_id: BOT_ID, app_id: APP_ID }),
    ...(edited && { edited: { user: message.user, ts: message.ts } }),
    ...(replies.length > 0 && { thread_ts: message.ts, reply_count: replies.length, latest_reply: replies.at(-1)?.ts }),
    ...(metadata && {
      metadata: withMetadata ? metadata : { event_type: metadata.event_type },
    }),
    ...(reactions?.length && { reactions: reactions.map((each) => ({ ...each, count: each.users.length })) }),
    ...(fileIds?.length && { files: fileIds.map((id) => wireFile(site, site.workspace.file(id))) }),
  };
}

export function wireFile(site: Site, file: StoredFile): Json {
  const url = `${site.url}/files-pri/${file.id}/${encodeURIComponent(file.name)}`;
  const ready = Date.now() >= file.readyAt;
  return {
    id: file.id,
    name: file.name,
    title: file.title,
    user: file.user,
    size: file.size,
    mode: 'hosted',
    mimetype: ready ? file.mimetype : '',
    filetype: ready ? extname(file.name).slice(1) : '',
    url_private: url,
    url_private_download: url,
    permalink: `${site.url}/practice/files/${file.id}`,
  };
}

/** A message as an event carries it. */
export function pushedMessage(site: Site, message: Message): Json {
  const stubs = message.fileIds?.map((id) => ({ id, mode: 'file_access', file_access: 'check_file_info' }));
  return { ...wireMessage(site, message), ...(site.settings.slackConnect && stubs && { files: stubs }) };
}

/** The workspace that Slack names as a person's. */
export function homeTeam({ settings }: Site): string {
  return settings.grid ? GRID.sibling : TEAM.id;
}

export function wireUser(site: Site, user: User): Json {
  return {
    ...user,
    team_id: homeTeam(site),
    ...(site.settings.grid && { enterprise_user: { enterprise_id: GRID.id, teams: [GRID.sibling, TEAM.id] } }),
    tz_offset: Temporal.Now.zonedDateTimeISO(user.tz).offsetNanoseconds / 1e9,
    profile: { real_name: user.real_name, display_name: user.real_name },
  };
}

export function wireChannel(channel: Channel): Json {
  if (channel.kind === 'im') return { id: channel.id, is_im: true, user: channel.members[0] };
  return {
    id: channel.id,
    name: channel.name,
    is_channel: true,
    is_im: false,
    is_private: channel.kind === 'private',
    is_archived: channel.archived === true,
    is_member: channel.members.includes(USERS.bot),
    topic: { value: channel.topic },
  };
}

export function permalink(site: Site, message: Message): string {
  const thread = message.thread_ts ? `?thread_ts=${message.thread_ts}&cid=${message.channel}` : '';
  return `${site.url}/archives/${message.channel}/p${message.ts.replace('.', '')}${thread}`;
}
