/** Slack's markup as DOM nodes. */
import type { TextObject } from '../model.js';
import { type Child, h } from './dom.js';
import { withEmoji } from './emoji.js';
import { state, user } from './state.js';

const INLINE = /`[^`\n]+`|<[^<>]+>|(?<![\p{L}\p{N}])([*_~])(?!\s)((?:<[^<>\n]+>|(?!\1)[^<\n])+)\1(?![\p{L}\p{N}])/gu;
const STYLES = { '*': 'strong', _: 'em', '~': 's' } as const;
const QUOTED_LINES = /((?:^(?:>|&gt;).*\n?)+)/m;

export function textObject({ type, text }: TextObject): Child[] {
  return type === 'mrkdwn' ? mrkdwn(text) : [plainText(text)];
}

export function plainText(text: string): string {
  return withEmoji(decode(text));
}

export function mrkdwn(text: string): Child[] {
  return text
    .split(/```\n?(.+?)```\n?/s)
    .flatMap((part, index) => (index % 2 ? [h('pre', {}, decode(part))] : withQuotes(part)));
}

/** A link that opens elsewhere, unless it is a permalink. Anything but a web address stays text. */
export function link(url: string, attributes: Record<string, string>, ...label: Child[]): HTMLElement {
  if (!/^https?:\/\//i.test(url)) return h('span', {}, ...label);
  const { port, pathname, search } = URL.canParse(url) ? new URL(url) : location;
  const isPermalink = /^http:\/\/127\.0\.0\.1:\d+\/archives\//.test(url) && port === location.port;
  const target = isPermalink ? { href: pathname + search } : { href: url, target: '_blank', rel: 'noreferrer' };
  return h('a', { ...attributes, ...target }, ...label);
}

function withQuotes(text: string): Child[] {
  return text
    .split(QUOTED_LINES)
    .flatMap((part, index) =>
      index % 2 ? [h('blockquote', {}, ...inline(part.replace(/^(>|&gt;) ?/gm, '')))] : inline(part),
    );
}

function inline(text: string): Child[] {
  const nodes: Child[] = [];
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, mark, inner] = match;
    nodes.push(plainText(text.slice(done, match.index)));
    if (mark) nodes.push(h(STYLES[mark as keyof typeof STYLES], {}, ...inline(inner)));
    else if (whole.startsWith('`')) nodes.push(h('code', {}, decode(whole.slice(1, -1))));
    else nodes.push(bracketed(whole.slice(1, -1)));
    done = match.index + whole.length;
  }
  return [...nodes, plainText(text.slice(done))];
}

function bracketed(body: string): Child {
  const [target, ...rest] = decode(body).split('|');
  const label = rest.join('|');
  const name = target.slice(1);
  if (target.startsWith('!date')) return label;
  if (target.startsWith('!')) return h('span', { class: 'mention everyone' }, `@${name}`);
  if (target.startsWith('@')) return h('span', { class: 'mention' }, `@${user(name)?.real_name ?? name}`);
  if (target.startsWith('#')) return h('span', { class: 'mention' }, `#${state.channels.get(name)?.name ?? name}`);
  return link(target, {}, label || target);
}

function decode(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
