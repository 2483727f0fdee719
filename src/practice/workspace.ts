/** The state of the made-up workspace. Each change is archived, and then announced to open pages. */
import { EventEmitter } from 'node:events';
import { extname } from 'node:path';
import type { Archive } from './archive.js';
import { DIRECTORY, startingChannels } from './directory.js';
import { expired } from './expiry.js';
import type { Change, Channel, Message, StoredFile, User } from './model.js';
import { Refusal } from './refusal.js';

const MIME_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.md': 'text/markdown',
  '.txt': 'text/plain',
  '.log': 'text/plain',
  '.csv': 'text/csv',
  '.html': 'text/html',
  '.json': 'application/json',
};

/** Channels, messages and files. A message is never changed in place, so one that was handed out stays as it was. */
export class Workspace extends EventEmitter<{ change: [Change] }> {
  readonly channels = new Map(startingChannels().map((channel) => [channel.id, channel]));
  readonly messages = new Map<string, Message>();
  readonly files = new Map<string, StoredFile>();
  /** The `ts` of each lasting message, under its thread or, at the top level, its channel. */
  private readonly children = new Map<string, Set<string>>();
  private lastMicros = 0;

  constructor(readonly archive: Archive) {
    super();
    this.setMaxListeners(0);
    for (const change of archive.load()) this.apply(change);
    this.tidy();
  }

  /** Forgets old threads and the files that nothing shows any more, and shortens the archive's history. */
  tidy(): void {
    const { messages, fileIds } = expired([...this.messages.values()], [...this.files.values()], Date.now());
    for (const { ts } of messages) this.delete(ts);
    for (const id of fileIds) {
      this.files.delete(id);
      this.archive.removeFile(id);
    }
    this.archive.compact([
      ...[...this.channels.values()].map((channel) => ({ channel })),
      ...[...this.files.values()].map((file) => ({ file })),
      ...[...this.messages.values()].filter(({ visibleTo }) => !visibleTo).map((message) => ({ message })),
    ]);
  }

  user(id: string): User {
    const user = DIRECTORY.find((each) => each.id === id);
    if (!user) throw new Refusal('user_not_found');
    return user;
  }

  /** To someone outside it, a private conversation does not exist. */
  channel(id: string, viewer: string): Channel {
    const channel = this.channels.get(id);
    if (!channel || (channel.kind !== 'public' && !channel.members.includes(viewer))) {
      throw new Refusal('channel_not_found');
    }
    return channel;
  }

  joinedChannel(id: string, member: string): Channel {
    const channel = this.channel(id, member);
    if (!channel.members.includes(member)) throw new Refusal('not_in_channel');
    return channel;
  }

  /** A lasting message: the Web API cannot address an ephemeral one. */
  message(channel: string, ts: string, missing = 'message_not_found'): Message {
    const message = this.messages.get(ts);
    if (!message || message.channel !== channel || message.visibleTo) throw new Refusal(missing);
    return message;
  }

  file(id: string): StoredFile {
    const file = this.files.get(id);
    if (!file) throw new Refusal('file_not_found');
    return file;
  }

  /** A channel's top-level messages, or the replies to a message, oldest first. */
  under(channelOrTs: string): Message[] {
    return [...(this.children.get(channelOrTs) ?? [])].sort().map((ts) => this.messages.get(ts) as Message);
  }

  /** Adds a message, dated now or at the given epoch milliseconds. */
  post(draft: Omit<Message, 'ts'>, at?: number): Message {
    if (draft.thread_ts && this.message(draft.channel, draft.thread_ts, 'thread_not_found').thread_ts) {
      throw new Refusal('invalid_thread_ts', ['thread_ts must be the ts of the parent, not of a reply.']);
    }
    let micros = at === undefined ? Math.max(Date.now() * 1000, this.lastMicros + 1) : Math.round(at * 1000);
    while (this.messages.has(toTs(micros))) micros++;
    if (at === undefined) this.lastMicros = micros;
    return this.put({ ...draft, ts: toTs(micros) });
  }

  put(message: Message): Message {
    this.commit({ message });
    return message;
  }

  delete(ts: string): void {
    this.commit({ deleted: ts });
  }

  setReaction(message: Message, name: string, user: string, on: boolean): void {
    const reactions = message.reactions ?? [];
    const existing = reactions.find((reaction) => reaction.name === name);
    const users = existing?.users ?? [];
    if (users.includes(user) === on) throw new Refusal(on ? 'already_reacted' : 'no_reaction');
    const changed = { name, users: on ? [...users, user] : users.filter((each) => each !== user) };
    const all = existing ? reactions.map((each) => (each === existing ? changed : each)) : [...reactions, changed];
    this.put({ ...message, reactions: all.filter((reaction) => reaction.users.length > 0) });
  }

  join(channel: Channel, user: string): void {
    if (!channel.members.includes(user)) this.commit({ channel: { ...channel, members: [...channel.members, user] } });
  }

  changeChannel(id: string, change: Partial<Channel>): void {
    this.commit({ channel: { ...(this.channels.get(id) as Channel), ...change } });
  }

  addFile(file: Omit<StoredFile, 'mimetype' | 'size'>, bytes: Uint8Array): StoredFile {
    const mimetype = MIME_TYPES[extname(file.name).toLowerCase()] ?? 'application/octet-stream';
    const stored = { ...file, mimetype, size: bytes.length };
    this.archive.writeFile(file.id, bytes);
    this.commit({ file: stored });
    return stored;
  }

  private commit(change: Change): void {
    const isEphemeral = 'message' in change && change.message.visibleTo !== undefined;
    if (!isEphemeral) this.archive.append(change);
    this.apply(change);
    this.emit('change', change);
  }

  private apply(change: Change): void {
    if ('channel' in change) this.channels.set(change.channel.id, change.channel);
    else if ('file' in change) this.files.set(change.file.id, change.file);
    else if ('deleted' in change) {
      const message = this.messages.get(change.deleted);
      if (message) this.children.get(message.thread_ts ?? message.channel)?.delete(message.ts);
      this.messages.delete(change.deleted);
      this.children.delete(change.deleted);
    } else {
      this.messages.set(change.message.ts, change.message);
      if (!change.message.visibleTo) this.siblings(change.message).add(change.message.ts);
    }
  }

  private siblings(message: Message): Set<string> {
    const parent = message.thread_ts ?? message.channel;
    const siblings = this.children.get(parent) ?? new Set();
    this.children.set(parent, siblings);
    return siblings;
  }
}

function toTs(micros: number): string {
  const digits = String(micros).padStart(16, '0');
  return `${digits.slice(0, -6)}.${digits.slice(-6)}`;
}
