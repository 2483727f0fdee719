/** All that the page knows. The server's feed changes it, and `view.ts` draws it. */
import type { Change, Channel, Message, PageAction, PageState, StoredFile, User } from '../model.js';

/** The page's copy of the workspace, and where this tab's person is looking. */
export const state = {
  users: [] as User[],
  channels: new Map<string, Channel>(),
  messages: new Map<string, Message>(),
  files: new Map<string, StoredFile>(),
  hints: [] as PageState['hints'],
  shortcuts: [] as PageState['shortcuts'],
  /** Kept per tab, so that three tabs can be three players. */
  me: sessionStorage.getItem('me') ?? '',
  channel: '',
  thread: undefined as string | undefined,
};

export function load({ channels, messages, files, ...rest }: PageState): void {
  Object.assign(state, rest);
  state.channels = new Map(channels.map((channel) => [channel.id, channel]));
  state.messages = new Map(messages.map((message) => [message.ts, message]));
  state.files = new Map(files.map((file) => [file.id, file]));
  if (!user(state.me)) state.me = state.users[0].id;
}

export function apply(change: Change): void {
  if ('message' in change) state.messages.set(change.message.ts, change.message);
  else if ('deleted' in change) state.messages.delete(change.deleted);
  else if ('file' in change) state.files.set(change.file.id, change.file);
  else state.channels.set(change.channel.id, change.channel);
}

export function user(id: string): User | undefined {
  return state.users.find((each) => each.id === id);
}

export function myChannels(): Channel[] {
  return [...state.channels.values()].filter((channel) => channel.members.includes(state.me));
}

/** What this person sees in the open channel, oldest first: top-level messages under `''`, replies under their thread. */
export function visibleByThread(): Map<string, Message[]> {
  const threads = new Map<string, Message[]>();
  for (const ts of [...state.messages.keys()].sort()) {
    const message = state.messages.get(ts) as Message;
    if (message.channel !== state.channel || (message.visibleTo ?? state.me) !== state.me) continue;
    const siblings = threads.get(message.thread_ts ?? '') ?? [];
    siblings.push(message);
    threads.set(message.thread_ts ?? '', siblings);
  }
  return threads;
}

async function post(path: string, query: Record<string, string>, body: BodyInit): Promise<Response> {
  const url = `/practice/${path}?${new URLSearchParams({ user: state.me, ...query })}`;
  const response = await fetch(url, { method: 'POST', body }).catch(() => {
    throw new Error('faultline is not running. Start it again, and this page will catch up.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function act(action: PageAction, sender = state.me): Promise<void> {
  await post('act', { user: sender }, JSON.stringify(action));
}

export async function upload(file: File): Promise<StoredFile> {
  return (await post('upload', { name: file.name }, file)).json();
}
