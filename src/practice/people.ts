/** Turns what people do into the payloads that Slack would send the app. */
import type { Ack, AppLink } from './app-link.js';
import { controlsOf, escapeText, optionsOf } from './block-kit.js';
import { APP_ID, CHANNELS, DIRECTORY, TEAM, USERS } from './directory.js';
import type { Block, Control, Message, StoredFile } from './model.js';
import { Refusal } from './refusal.js';
import type { Origin, ResponseUrls } from './response-urls.js';
import { homeTeam, type Json, newId, pushedMessage, type Site, wireMessage } from './wire.js';

const COMMAND = '/faultline';

/** Who acts, and where. By default the on-call engineer, at the top level of the public channel. */
export interface As {
  user?: string;
  channel?: string;
  /** The `ts` of the thread's first message. */
  thread?: string;
}

/** What a person can do in Slack. The page and the test driver both act through this. */
export class People {
  constructor(
    protected readonly site: Site,
    protected readonly link: AppLink,
    private readonly responses: ResponseUrls,
  ) {}

  /** Types a slash command, such as `/faultline replay`. Resolves when the app acknowledges it. */
  async command(typed: string, as: As = {}): Promise<Ack> {
    const [, command, text] = /^(\S*)\s*(.*)$/s.exec(typed.trim()) as RegExpExecArray;
    if (command.toLowerCase() !== COMMAND) {
      throw new Refusal('unknown_command', [`${command} is not a command here. Try ${COMMAND} help.`]);
    }
    if (as.thread) {
      throw new Refusal('not_in_threads', ['Slack has no slash commands in threads. Mention @faultline instead.']);
    }
    const origin = this.origin(as);
    const channel = this.site.workspace.channel(origin.channel, origin.user);
    const ack = await this.link.request('slash_commands', {
      team_id: TEAM.id,
      team_domain: TEAM.domain,
      api_app_id: APP_ID,
      channel_id: channel.id,
      channel_name: { public: channel.name, private: 'privategroup', im: 'directmessage' }[channel.kind],
      user_id: origin.user,
      user_name: this.site.workspace.user(origin.user).name,
      command: COMMAND,
      text: escapeText(text),
      is_enterprise_install: 'false',
      response_url: this.responses.issue(origin),
      trigger_id: newId(''),
    });
    if (ack.payload?.text || ack.payload?.blocks) this.responses.answer(origin, ack.payload);
    return ack;
  }

  /** Types a message. `@faultline` in it is a mention. `at` dates it, in epoch milliseconds. */
  post(typed: string, as: As & { at?: number; fileIds?: string[] } = {}): Message {
    const { workspace } = this.site;
    const { channel, user } = this.origin(as);
    const fileIds = as.fileIds?.length ? as.fileIds.map((id) => workspace.file(id).id) : undefined;
    const message = workspace.post({ channel, thread_ts: as.thread, user, text: encodeText(typed), fileIds }, as.at);
    this.announce(message);
    return message;
  }

  /** Changes one's own message. */
  edit({ channel, ts }: Message, typed: string): Message {
    const before = this.site.workspace.message(channel, ts);
    const message = this.site.workspace.put({ ...before, text: encodeText(typed), edited: true });
    this.announce(message, before);
    return message;
  }

  /** An edited mention comes again with its old `ts`. In a direct conversation, an edit comes wrapped as a change. */
  private announce(message: Message, before?: Message): void {
    const { channel, user, fileIds } = message;
    const pushed = { ...pushedMessage(this.site, message), user_team: homeTeam(this.site) };
    const event = { ...pushed, channel, event_ts: before ? actionTs() : message.ts };
    if (this.site.workspace.channel(channel, user).kind !== 'im') {
      if (!message.text.includes(`<@${USERS.bot}>`)) return;
      if (this.botIsIn(channel)) this.link.publish({ ...event, type: 'app_mention' });
      else
        this.responses.answer({ channel, user }, { text: 'faultline is not in this channel, so it cannot hear you.' });
    } else if (before) {
      const change = { subtype: 'message_changed', message: pushed, previous_message: wireMessage(this.site, before) };
      this.link.publish({ type: 'message', ...change, channel, channel_type: 'im', ts: event.event_ts });
    } else this.link.publish({ ...event, channel_type: 'im', ...(fileIds && { subtype: 'file_share' }) });
  }

  /** Stores a file, to be shared by the `post` that names its id. */
  addFile(name: string, bytes: Uint8Array, user: string = USERS.onCall): StoredFile {
    return this.site.workspace.addFile({ id: newId('F'), name, title: name, user, readyAt: Date.now() }, bytes);
  }

  /** Presses a button or, given the value of an option, chooses from a menu. */
  async use(message: Message, block: Block, control: Control, value: string | undefined, as: As = {}): Promise<Ack> {
    const option = optionsOf(control).find((each) => each.value === value);
    if (control.type !== 'button' && !option) throw new Refusal('no_such_option', [`The menu has no ${value}.`]);
    const ids = { type: control.type, action_id: control.action_id, block_id: block.block_id };
    const chosen =
      control.type === 'button' ? { text: control.text, value: control.value } : { selected_option: option };
    const state = option && { [block.block_id]: { [control.action_id]: { type: control.type, ...chosen } } };
    const wired = wireMessage(this.site, message);
    return this.link.request('interactive', {
      ...this.interaction(message, as),
      type: 'block_actions',
      container: {
        type: 'message',
        channel_id: message.channel,
        message_ts: message.ts,
        is_ephemeral: message.visibleTo !== undefined,
        // Once a message has replies, this is its own `ts`.
        thread_ts: wired.thread_ts,
      },
      // Slack does not keep ephemeral messages, so it cannot send one back.
      message: message.visibleTo ? undefined : wired,
      state: { values: state ?? {} },
      actions: [{ ...ids, ...chosen, action_ts: actionTs() }],
    });
  }

  /** Runs a message shortcut on a message. */
  async shortcut(message: Message, callbackId: string, as: As = {}): Promise<Ack> {
    return this.link.request('interactive', {
      ...this.interaction(message, as),
      response_url: this.responses.issue(this.origin({ ...as, channel: message.channel })),
      type: 'message_action',
      callback_id: callbackId,
      action_ts: actionTs(),
      message_ts: message.ts,
      message: pushedMessage(this.site, this.site.workspace.message(message.channel, message.ts)),
    });
  }

  /** Adds a reaction, such as `mag`, or with `on: false` takes it back. */
  react({ channel, ts }: Message, name: string, as: As & { on?: boolean } = {}): void {
    const { user } = this.origin({ ...as, channel });
    const message = this.site.workspace.message(channel, ts);
    const on = as.on ?? true;
    this.site.workspace.setReaction(message, name, user, on);
    if (!this.botIsIn(channel)) return;
    const item = { type: 'message', channel, ts };
    this.link.publish({
      type: on ? 'reaction_added' : 'reaction_removed',
      user,
      reaction: name,
      item,
      item_user: message.user,
      event_ts: actionTs(),
    });
  }

  private origin({ user = USERS.onCall, channel = CHANNELS.public }: As): Origin {
    return { user, channel: this.site.workspace.joinedChannel(channel, user).id };
  }

  private botIsIn(channel: string): boolean {
    return this.site.workspace.channels.get(channel)?.members.includes(USERS.bot) === true;
  }

  private interaction(message: Message, as: As): Json {
    const origin = this.origin({ user: as.user ?? message.visibleTo, channel: message.channel });
    if (message.visibleTo && message.visibleTo !== origin.user) throw new Refusal('message_not_found');
    const { name } = this.site.workspace.user(origin.user);
    return {
      api_app_id: APP_ID,
      team: { id: TEAM.id, domain: TEAM.domain },
      user: { id: origin.user, username: name, name, team_id: homeTeam(this.site) },
      channel: { id: origin.channel, name: this.site.workspace.channel(origin.channel, origin.user).name },
      is_enterprise_install: false,
      response_url: this.responses.issue({ ...origin, ts: message.ts }),
      trigger_id: newId(''),
    };
  }
}

/** Each control in a message, with the block that holds it. */
export function controlsIn(message: Message): { block: Block; control: Control }[] {
  return (message.blocks ?? []).flatMap((block) => controlsOf(block).map((control) => ({ block, control })));
}

let lastActionMicros = 0;

/** Apps tell two presses of one button apart by this, so it never repeats. */
function actionTs(): string {
  lastActionMicros = Math.max(Date.now() * 1000, lastActionMicros + 1);
  return (lastActionMicros / 1e6).toFixed(6);
}

/** What Slack's client makes of typed text: entities, then links and mentions in angle brackets. */
function encodeText(typed: string): string {
  return escapeText(typed).replace(/https?:\/\/\S*[^\s.,)]|(?<![\w.])@(\w+)/g, (match, handle?: string) => {
    if (handle === undefined) return `<${match}>`;
    if (handle === 'here' || handle === 'channel') return `<!${handle}>`;
    const user = DIRECTORY.find(({ name }) => name === handle.toLowerCase());
    return user ? `<@${user.id}>` : match;
  });
}
