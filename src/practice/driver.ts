/** The practice channel, worked from code. */
import type { Ack, AppLink } from './app-link.js';
import { optionsOf, shownFileIds, textsOf } from './block-kit.js';
import { CHANNELS, USERS } from './directory.js';
import type { Block, Channel, Control, Message, StoredFile } from './model.js';
import { type As, controlsIn, People } from './people.js';
import type { ResponseUrls } from './response-urls.js';
import type { ApiCall, Fault, WebApi } from './web-api.js';
import type { Site } from './wire.js';

const PATIENCE_MS = 90_000;

/** A pattern or a substring to find in `textOf(message)`, or a test of the message. */
export type Match = string | RegExp | ((message: Message) => unknown);

/** Everything readable in a message: its fallback text, then its blocks, a line each. */
export function textOf(message: Message): string {
  return [message.text, ...textsOf(message.blocks)].join('\n');
}

/** For tests and benchmarks: act as people, see what the app sent, and make Slack misbehave. */
export class Driver extends People {
  /** Every Web API call since the driver was made, oldest first. Answers to a `response_url` have that as method. */
  readonly calls: ApiCall[] = [];

  constructor(
    site: Site,
    link: AppLink,
    responses: ResponseUrls,
    private readonly api: WebApi,
  ) {
    super(site, link, responses);
    api.on('call', (call) => this.calls.push(call));
  }

  /** Presses the button with this `action_id`, label or value. */
  async click(message: Message, name: string | RegExp, as?: As): Promise<Ack> {
    const found = this.findControl(
      message,
      name,
      (control) => control.type === 'button' && isNamed(name, control.action_id, control.text.text, control.value),
    );
    return this.use(found.message, found.block, found.control, undefined, as);
  }

  /** Chooses the option with this label or value, from the first menu that has it or the one whose `action_id` is `menu`. */
  async choose(message: Message, name: string | RegExp, as: As & { menu?: string } = {}): Promise<Ack> {
    const valueIn = (control: Control): string | undefined =>
      optionsOf(control).find((option) => isNamed(name, option.text.text, option.value))?.value;
    const found = this.findControl(
      message,
      name,
      (control) => (as.menu ?? control.action_id) === control.action_id && valueIn(control) !== undefined,
    );
    return this.use(found.message, found.block, found.control, valueIn(found.control), as);
  }

  /** Shares files, given by name, with a message. */
  upload(files: Record<string, string | Uint8Array>, text: string, as: As = {}): Message {
    const fileIds = Object.entries(files).map(([name, data]) => this.addFile(name, Buffer.from(data), as.user).id);
    return this.post(text, { ...as, fileIds });
  }

  /** A channel's top-level messages, oldest first. */
  messages(channel: string = CHANNELS.public): Message[] {
    return this.site.workspace.under(channel);
  }

  replies(root: Message): Message[] {
    return this.site.workspace.under(root.ts);
  }

  ephemerals(user: string = USERS.onCall): Message[] {
    return [...this.site.workspace.messages.values()].filter((message) => message.visibleTo === user);
  }

  /** The message as it is now, after any edits. */
  current(message: Message): Message {
    return this.site.workspace.messages.get(message.ts) ?? message;
  }

  /** The files that a message shares or shows as images. */
  async filesOf(message: Message): Promise<(StoredFile & { bytes: Buffer })[]> {
    const { workspace } = this.site;
    const ids = [...(message.fileIds ?? []), ...shownFileIds(message.blocks)];
    return Promise.all(ids.map(async (id) => ({ ...workspace.file(id), bytes: await workspace.archive.readFile(id) })));
  }

  /** The first message from the bot, ephemeral or not, that matches now or comes to. `after` is a `ts`. */
  waitForMessage(
    match: Match,
    where: { channel?: string; thread?: string; visibleTo?: string; after?: string; timeoutMs?: number } = {},
  ): Promise<Message> {
    const fits = (message: Message): unknown =>
      message.user === USERS.bot &&
      message.ts > (where.after ?? '') &&
      (where.channel ?? message.channel) === message.channel &&
      (where.thread ?? message.thread_ts) === message.thread_ts &&
      (where.visibleTo ?? message.visibleTo) === message.visibleTo &&
      matches(match, message);
    const find = (): Message | undefined => [...this.site.workspace.messages.values()].find(fits);
    return this.waitFor(find, `a message matching ${match}`, where.timeoutMs);
  }

  /** Resolves with the first truthy result of `check`, which runs now and after each change and each API call. */
  waitFor<T>(check: () => T, what = String(check), timeoutMs = PATIENCE_MS): Promise<NonNullable<T>> {
    const { workspace } = this.site;
    return new Promise((resolve, reject) => {
      const stop = (): void => {
        clearTimeout(timer);
        workspace.off('change', look);
        this.api.off('call', look);
      };
      const look = (): void => {
        try {
          const found = check();
          if (!found) return;
          resolve(found);
        } catch (error) {
          reject(error);
        }
        stop();
      };
      const timer = setTimeout(() => {
        stop();
        reject(new Error(`Gave up waiting for ${what}.\n${this.recentHistory()}`));
      }, timeoutMs);
      workspace.on('change', look);
      this.api.on('call', look);
      look();
    });
  }

  /** Resolves once the app has a socket open. */
  connected(): Promise<void> {
    return this.link.connected(AbortSignal.timeout(PATIENCE_MS));
  }

  /** Makes the next calls of a Web API method fail. */
  fail(method: string, fault: Fault, times = 1): void {
    for (let count = 0; count < times; count++) this.api.failNext(method, fault);
  }

  /** Makes a channel private, archives it or changes who is in it. As in Slack, the app is not told. */
  changeChannel(id: string, change: Partial<Channel>): void {
    this.site.workspace.changeChannel(id, change);
  }

  dropSockets(): void {
    this.link.dropSockets();
  }

  refreshSockets(): void {
    this.link.refreshSockets();
  }

  /** Delivers the next mention or reaction twice, with one `event_id`. */
  duplicateNextEvent(): void {
    this.link.duplicates++;
  }

  /** Switches to HTTP mode: signed requests go to this address, such as `http://127.0.0.1:3001/slack/events`. */
  deliverTo(requestUrl: string): void {
    this.link.requestUrl = requestUrl;
  }

  /** Looks in the message as it is now and then as it was given, so that a test can press a stale button too. */
  private findControl(
    given: Message,
    name: string | RegExp,
    fits: (control: Control) => boolean,
  ): { message: Message; block: Block; control: Control } {
    for (const message of [this.current(given), given]) {
      const found = controlsIn(message).find(({ control }) => fits(control));
      if (found) return { message, ...found };
    }
    throw new Error(`There is no ${name} to press or choose in:\n${textOf(this.current(given))}`);
  }

  private recentHistory(): string {
    const messages = [...this.site.workspace.messages.values()].slice(-8);
    const failures = this.calls.filter((call) => call.outcome !== 'ok').slice(-5);
    return [
      ...messages.map((message) => `${message.user}: ${textOf(message).replaceAll('\n', ' | ').slice(0, 400)}`),
      ...failures.map((call) => `${call.method} failed: ${call.outcome} ${call.details?.join('; ') ?? ''}`),
    ].join('\n');
  }
}

function isNamed(name: string | RegExp, ...names: (string | undefined)[]): boolean {
  return names.some((each) => each !== undefined && (typeof name === 'string' ? each === name : name.test(each)));
}

function matches(match: Match, message: Message): unknown {
  if (typeof match === 'function') return match(message);
  return typeof match === 'string' ? textOf(message).includes(match) : match.test(textOf(message));
}
