/** Keeps the address and the browser's history in step with the page, so that Back closes what was last opened. */
import { find } from './dom.js';
import { state } from './state.js';
import { render } from './view.js';

const zoom = find<HTMLDialogElement>('#zoom');

function currentPath(): string {
  return `/archives/${state.channel}${state.thread ? `/p${state.thread.replace('.', '')}` : ''}`;
}

/** Draws the page, which may first move it somewhere that still exists. */
export function refresh(): void {
  render();
  if (location.pathname !== currentPath()) history.replaceState(history.state, '', currentPath());
}

/** Goes to a channel or one of its threads, as a step that Back undoes. */
export function look(channel: string, thread?: string): void {
  Object.assign(state, { channel, thread });
  render();
  if (location.pathname !== currentPath()) history.pushState(null, '', currentPath());
}

function placeAt({ pathname, search }: Location | HTMLAnchorElement): {
  channel: string;
  thread?: string;
  ts?: string;
} {
  const [, channel = '', digits] = /^\/archives\/(\w+)(?:\/p(\d+))?/.exec(pathname) ?? [];
  const ts = digits?.replace(/(\d{6})$/, '.$1');
  return { channel, thread: new URLSearchParams(search).get('thread_ts') ?? ts, ts };
}

/** Opens what a permalink, or the page's own address, points at. */
export function follow(link: Location | HTMLAnchorElement): void {
  const { channel, thread, ts } = placeAt(link);
  if (link === location) {
    Object.assign(state, { channel, thread });
    refresh();
  } else look(channel, thread);
  if (ts === thread) return;
  const target = document.querySelector<HTMLElement>(`#thread [data-ts="${ts}"]`);
  target?.scrollIntoView({ block: 'center' });
  target?.focus();
}

export function enlarge(image: HTMLImageElement): void {
  find('div', zoom).replaceChildren(image.cloneNode());
  zoom.showModal();
  history.pushState('enlarged', '');
}

zoom.addEventListener('click', () => zoom.close());
zoom.addEventListener('close', () => {
  if (history.state === 'enlarged') history.back();
});
addEventListener('popstate', () => {
  zoom.close();
  follow(location);
});
