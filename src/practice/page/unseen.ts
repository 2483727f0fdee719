/** Points out new messages that have landed out of sight: below the fold, in a closed thread, or behind the open one. */
import type { Message } from '../model.js';
import { find } from './dom.js';
import { plainText } from './mrkdwn.js';
import { state } from './state.js';

/** How much of a message must show for it to count as seen. */
const SEEN_PX = 40;

const cue = find('#unseen');
const unseen = new Set<string>();

export function elementOf({ ts, thread_ts: thread }: Message): HTMLElement | null {
  return document.querySelector(`${thread ? '#thread' : '#channel'} [data-ts="${ts}"]`);
}

/** One that is above the screen has been scrolled past, which is as good as seen. */
function hasBeenReached(message: Message): boolean {
  const element = elementOf(message);
  const [box, frame] = [element, element?.closest('.scroller')].map((each) => each?.getBoundingClientRect());
  if (!box?.height || !frame) return false;
  return frame.bottom - box.top >= Math.min(SEEN_PX, box.height - 1);
}

function wording(messages: Message[]): string {
  const answer = messages.findLast(({ visibleTo }) => visibleTo);
  if (answer) return `Only for you: ${plainText(answer.text)}`;
  const [one, many] = messages.every(({ thread_ts }) => thread_ts) ? ['reply', 'replies'] : ['message', 'messages'];
  return `${messages.length} new ${messages.length === 1 ? one : many}`;
}

export function noteUnseen({ ts }: Message): void {
  unseen.add(ts);
}

/** Forgets what has been seen or left behind, and shows the cue for the rest. */
export function drawUnseen(): void {
  const messages = [...unseen]
    .flatMap((ts) => state.messages.get(ts) ?? [])
    .filter(({ channel, visibleTo }) => channel === state.channel && (visibleTo ?? state.me) === state.me)
    .filter((message) => !hasBeenReached(message));
  unseen.clear();
  for (const { ts } of messages) unseen.add(ts);
  cue.hidden = messages.length === 0;
  if (!cue.hidden) cue.textContent = wording(messages);
}

/** The message that the cue leads to. Pressing it dismisses the rest of its kind too. */
export function takeUnseen(): Message | undefined {
  const messages = [...unseen].flatMap((ts) => state.messages.get(ts) ?? []);
  const target = messages.findLast(({ visibleTo }) => visibleTo) ?? messages[0];
  for (const { ts, thread_ts } of messages) if (thread_ts === target.thread_ts) unseen.delete(ts);
  return target;
}

document.addEventListener('scroll', drawUnseen, { capture: true, passive: true });
