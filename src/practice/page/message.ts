/** Draws messages as Slack does. */
import type { Message, StoredFile } from '../model.js';
import { drawBlock, drawPicture } from './blocks.js';
import { type Child, h, holdingStill, keepingFocus, patch } from './dom.js';
import { emoji, PICKER } from './emoji.js';
import { mrkdwn } from './mrkdwn.js';
import { state, user } from './state.js';

const SAME_BREATH_S = 300;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const BYTES = new Intl.NumberFormat('en', { notation: 'compact', style: 'unit', unit: 'byte', unitDisplay: 'narrow' });

export interface Entry {
  message: Message;
  /** Shown as a link to the thread. Absent inside the thread itself. */
  replyCount?: number;
}

/** A list of messages on the page, which redraws only those that changed. */
export class MessageList {
  private readonly drawn = new Map<string, { element: HTMLElement; message: Message; context: string }>();

  constructor(private readonly list: HTMLElement) {}

  show(entries: Entry[]): void {
    const wanted = new Set(entries.map(({ message }) => message.ts));
    for (const [ts, { element }] of this.drawn) {
      if (wanted.has(ts)) continue;
      if (element.contains(document.activeElement)) this.list.closest('.pane')?.querySelector('textarea')?.focus();
      element.remove();
      this.drawn.delete(ts);
    }
    let next = this.list.firstElementChild;
    for (const [index, entry] of entries.entries()) {
      const element = this.draw(entry, index > 0 && continues(entries[index - 1].message, entry));
      if (element === next) next = next.nextElementSibling;
      else this.list.insertBefore(element, next);
    }
  }

  private draw(entry: Entry, continued: boolean): HTMLElement {
    const { message } = entry;
    const context = `${state.me} ${entry.replyCount} ${continued}`;
    const before = this.drawn.get(message.ts);
    if (before?.message === message && before.context === context) return before.element;
    const fresh = drawMessage(entry, continued);
    if (before) holdingStill(before.element, () => keepingFocus(before.element, () => patch(before.element, fresh)));
    const element = before?.element ?? fresh;
    this.drawn.set(message.ts, { element, message, context });
    return element;
  }
}

/** Replies in a row from one sender share a heading. */
function continues(previous: Message, { message }: Entry): boolean {
  return (
    previous.thread_ts !== undefined &&
    previous.user === message.user &&
    previous.visibleTo === message.visibleTo &&
    Number(message.ts) - Number(previous.ts) < SAME_BREATH_S
  );
}

export function drawAvatar(id: string): HTMLElement {
  const person = user(id);
  if (person?.is_bot) return h('img', { class: 'avatar', src: '/practice/icon.svg', alt: '' });
  const initials = (person?.real_name ?? '?').replace(/(\w)\S*\s*/g, '$1').toUpperCase();
  return h('span', { class: `avatar ${person?.name}`, 'aria-hidden': 'true' }, initials);
}

function drawMessage({ message, replyCount }: Entry, continued: boolean): HTMLElement {
  const sender = user(message.user);
  const sent = new Date(Number(message.ts) * 1000);
  const heading = h(
    'div',
    { class: 'heading' },
    h('strong', {}, sender?.real_name),
    sender?.is_bot && h('span', { class: 'badge' }, 'APP'),
    h('time', { datetime: sent.toISOString(), title: sent.toLocaleString() }, CLOCK.format(sent)),
    message.visibleTo && h('span', { class: 'private' }, 'Only visible to you'),
  );
  const content = message.blocks?.length
    ? message.blocks.map(drawBlock)
    : [h('div', { class: 'block' }, ...mrkdwn(message.text))];
  const files = (message.fileIds ?? []).map((id) => drawFile(state.files.get(id) as StoredFile));
  const kinds = ['message', continued && 'continued', message.visibleTo && 'ephemeral'].filter(Boolean);
  return h(
    'article',
    { class: kinds.join(' '), 'data-ts': message.ts, tabindex: '-1' },
    drawAvatar(message.user),
    h('div', { class: 'body' }, heading, h('div', {}, ...content, ...files), drawFooter(message, replyCount)),
    !message.visibleTo && drawTools(replyCount !== undefined),
  );
}

function drawFile(file: StoredFile): HTMLElement {
  const href = `/practice/files/${file.id}`;
  if (file.mimetype.startsWith('image/')) return h('figure', { class: 'block image' }, drawPicture(href, file.title));
  const about = `${file.title === file.name ? '' : `${file.name} · `}${BYTES.format(file.size)}`;
  return h('a', { class: 'file', href, target: '_blank' }, h('strong', {}, file.title), h('small', {}, about));
}

function drawFooter(message: Message, replyCount = 0): HTMLElement {
  const reactions = (message.reactions ?? []).map(({ name, users }) =>
    h(
      'button',
      {
        class: 'reaction',
        'data-do': 'react',
        'data-name': name,
        'aria-label': `:${name}: ${users.length}`,
        'aria-pressed': String(users.includes(state.me)),
        title: users.map((id) => user(id)?.real_name).join(', '),
      },
      `${emoji(name)} ${users.length}`,
    ),
  );
  const replies = `${replyCount} ${replyCount === 1 ? 'reply' : 'replies'}`;
  return h(
    'footer',
    {},
    ...reactions,
    replyCount > 0 && h('button', { class: 'replies', 'data-do': 'thread' }, replies),
  );
}

function drawTools(opensThread: boolean): HTMLElement {
  return h(
    'div',
    { class: 'tools' },
    opensThread && h('button', { 'data-do': 'thread' }, 'Reply'),
    h('button', { 'data-do': 'more', 'aria-label': 'Reactions and shortcuts' }, '•••'),
  );
}

/** The contents of a message's "•••" menu. */
export function drawMoreMenu(): Child[] {
  const picks = PICKER.map((name) =>
    h('button', { 'data-do': 'react', 'data-name': name, 'aria-label': `React with :${name}:` }, emoji(name)),
  );
  return [
    h('div', { class: 'picks' }, ...picks),
    ...state.shortcuts.map(({ callbackId, name }) =>
      h('button', { 'data-do': 'shortcut', 'data-name': callbackId }, name),
    ),
  ];
}
