/** Draws the page around the messages. */
import type { Channel } from '../model.js';
import { find, h, patchChildren } from './dom.js';
import { drawAvatar, MessageList } from './message.js';
import { myChannels, state, user, visibleByThread } from './state.js';
import { drawUnseen } from './unseen.js';

const channelList = new MessageList(find('#channel .messages'));
const threadList = new MessageList(find('#thread .messages'));

function label({ kind, name }: Channel): string {
  return `${{ public: '#', private: '🔒', im: '@' }[kind]} ${name}`;
}

/** Brings the whole page in line with `state`, and then announces `rendered`. */
export function render(): void {
  const channels = myChannels();
  const channel = channels.find(({ id }) => id === state.channel) ?? channels[0];
  state.channel = channel.id;
  const threads = visibleByThread();
  const top = threads.get('') ?? [];
  const root = top.find(({ ts }) => ts === state.thread);
  state.thread = root?.ts;

  drawSidebar(channels);
  find('#channel h1').textContent = label(channel);
  find('#channel .topic').textContent = channel.topic;
  find('#thread .topic').textContent = label(channel);
  find('#thread').hidden = !root;
  channelList.show(
    top.map((message) => ({
      message,
      replyCount: threads.get(message.ts)?.filter((reply) => !reply.visibleTo).length ?? 0,
    })),
  );
  threadList.show(root ? [root, ...(threads.get(root.ts) ?? [])].map((message) => ({ message })) : []);
  drawUnseen();
  dispatchEvent(new Event('rendered'));
}

function drawSidebar(channels: Channel[]): void {
  patchChildren(
    find('#channels'),
    channels.map((channel) => {
      const current = channel.id === state.channel && 'page';
      return h('button', { 'data-do': 'channel', 'data-name': channel.id, 'aria-current': current }, label(channel));
    }),
  );
  patchChildren(
    find('#me select'),
    state.users.filter((each) => !each.is_bot).map((each) => h('option', { value: each.id }, each.real_name)),
  );
  find<HTMLSelectElement>('#me select').value = state.me;
  patchChildren(find('#me .face'), [drawAvatar(state.me)]);
  find('#me .zone').textContent = `Time zone: ${user(state.me)?.tz}`;
  patchChildren(
    find('#starters'),
    state.hints
      .filter(({ text }) => text.startsWith('/'))
      .slice(0, 4)
      .map(({ text, description }) =>
        h('button', { 'data-do': 'start', 'data-name': text }, h('code', {}, text), h('span', {}, description)),
      ),
  );
}
