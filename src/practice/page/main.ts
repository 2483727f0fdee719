/** The page's entry: it follows the server's feed, and sends what the person does. */
import type { Change, Message, PageState } from '../model.js';
import { Composer } from './composer.js';
import { find, h } from './dom.js';
import { drawMoreMenu } from './message.js';
import { enlarge, follow, look, refresh } from './navigation.js';
import { act, apply, load, state, user } from './state.js';
import { drawUnseen, elementOf, noteUnseen, takeUnseen } from './unseen.js';

const RECONNECT_MS = 1000;
const NOTICE_MS = 6000;
/** For this long after someone acts, a thread that the bot starts replying in opens by itself. */
const FOLLOW_MS = 60_000;

const menu = find('#more');
const composer = new Composer(find('#channel'), false, watch);
const replyComposer = new Composer(find('#thread'), true, watch);
let lastActedAt = 0;
let frame = 0;

function watch(request: Promise<void>): void {
  lastActedAt = Date.now();
  request.catch((error: Error) => {
    const notice = h('p', {}, error.message);
    find('#notices').replaceChildren(notice);
    setTimeout(() => notice.remove(), NOTICE_MS);
  });
}

function messageAt(element: HTMLElement): Message {
  return state.messages.get(element.closest<HTMLElement>('[data-ts]')?.dataset.ts ?? '') as Message;
}

function useControl(control: HTMLElement, value?: string): void {
  if (control.dataset.confirm && !confirm(control.dataset.confirm)) return;
  const blockId = control.closest<HTMLElement>('[data-block]')?.dataset.block as string;
  watch(act({ kind: 'use', ts: messageAt(control).ts, blockId, actionId: control.dataset.action as string, value }));
}

const DEEDS: Record<string, (element: HTMLElement, name: string) => void> = {
  press: (element) => useControl(element),
  channel: (_, name) => look(name),
  shortcut: (element, callbackId) => watch(act({ kind: 'shortcut', ts: messageAt(element).ts, callbackId })),
  react(element, name) {
    const { ts, reactions } = messageAt(element);
    const mine = reactions?.some((reaction) => reaction.name === name && reaction.users.includes(state.me));
    watch(act({ kind: 'react', ts, name, on: !mine }));
  },
  thread(element) {
    look(state.channel, messageAt(element).ts);
    if (matchMedia('(pointer: fine)').matches) replyComposer.input.focus();
  },
  close() {
    lastActedAt = 0;
    look(state.channel);
  },
  start(_, hint) {
    composer.fill(hint);
    composer.send();
  },
  more(element) {
    menu.dataset.ts = messageAt(element).ts;
    menu.replaceChildren(h('div', {}, ...drawMoreMenu()));
    menu.showPopover();
    const { right, bottom } = element.getBoundingClientRect();
    menu.style.left = `${Math.max(8, right - menu.offsetWidth)}px`;
    menu.style.top = `${Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8)}px`;
  },
  zoom: (element) => enlarge(find('img', element)),
  unseen() {
    const message = takeUnseen();
    if (!message) return;
    // Where both fit, a thread stays open beside the channel.
    look(state.channel, message.thread_ts ?? (find('#channel').offsetParent ? state.thread : undefined));
    elementOf(message)?.scrollIntoView({ block: 'start' });
    elementOf(message)?.focus({ preventScroll: true });
    drawUnseen();
  },
};

document.addEventListener('click', (event) => {
  const target = event.target as HTMLElement;
  const permalink = target.closest<HTMLAnchorElement>('a[href^="/archives/"]');
  const element = target.closest<HTMLElement>('[data-do]');
  if (permalink) {
    event.preventDefault();
    follow(permalink);
  } else if (element) {
    DEEDS[element.dataset.do as string](element, element.dataset.name as string);
    if (menu.contains(element)) menu.hidePopover();
  }
});

document.addEventListener('change', ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target.dataset.action) {
    useControl(target, target.value);
    // Back to what the message says, so that the same option can be chosen again and the next person doesn't see it.
    for (const option of target.options) option.selected = option.defaultSelected;
    return;
  }
  state.me = target.value;
  sessionStorage.setItem('me', state.me);
  refresh();
});

addEventListener('popstate', () => {
  lastActedAt = 0;
});

/** Newcomers miss replies that hide behind a link, so a thread that their action has just started opens by itself. */
function onNewMessage(message: Message): void {
  const { user: sender, channel, thread_ts: thread, visibleTo } = message;
  if (sender === state.me || channel !== state.channel) return;
  const isAnswer = user(sender)?.is_bot && Date.now() - lastActedAt < FOLLOW_MS;
  const isFresh = isAnswer && !visibleTo && Number(thread) * 1000 >= lastActedAt;
  if (isFresh && thread !== state.thread && !replyComposer.input.value) look(channel, thread);
  if (isAnswer || visibleTo || !thread || thread === state.thread) noteUnseen(message);
}

/** A chart that was on its way when the server stopped would otherwise stay broken. */
function reloadBrokenImages(): void {
  for (const image of [...document.images]) {
    if (image.complete && image.naturalWidth === 0) image.replaceWith(image.cloneNode());
  }
}

function connect(): void {
  const socket = new WebSocket(`ws://${location.host}/practice/feed`);
  socket.addEventListener('message', ({ data }) => {
    const update: PageState | Change = JSON.parse(data);
    if ('users' in update) {
      load(update);
      find('#offline').hidden = true;
      follow(location);
      reloadBrokenImages();
      return;
    }
    const isNew = 'message' in update && !state.messages.has(update.message.ts);
    apply(update);
    if (isNew) onNewMessage(update.message);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(refresh);
  });
  socket.addEventListener('close', () => {
    find('#offline').hidden = false;
    setTimeout(connect, RECONNECT_MS);
  });
}

connect();
