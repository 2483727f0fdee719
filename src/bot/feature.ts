/** What a file in `features/` exports as `feature`, and what its handlers are given. */
import type { WebClient } from '@slack/web-api';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Catalogue } from '../incident/catalogue.js';
import type { Queues } from '../jobs/queues.js';
import type { Lane } from '../jobs/task.js';
import type { TaskName } from '../jobs/task-list.js';
import type { ScorerName } from '../ranking/result.js';
import type { Database } from '../store/database.js';
import type { Message, Place } from '../store/message.js';
import type { Outbox } from '../store/outbox.js';

export interface Bot {
  /** The Slack team that the token belongs to, and the bot's user in it. */
  workspace: string;
  userId: string;
  db: Database;
  /** Every public message goes through here, never straight to `slack`. */
  outbox: Outbox;
  catalogue: Catalogue;
  queues: Queues;
  /** For reading. It never retries, and throws when rate-limited. */
  slack: WebClient;
  /** The operator's settings file. */
  config: { section<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> };
  dataDir: string;
  scorer: ScorerName;
  /** The most replays and games that play at once, over all bots. */
  capacity: number;
  log: Logger;
  features: Feature[];
  /** Whether something that a person did in this thread has been acknowledged and has yet to take effect. */
  hasRequestsWaiting(channel: string, threadTs: string): Promise<boolean>;
  /** Queues a task whose result belongs at `place`. It joins the current transaction, if there is one. */
  run<Input>(task: Task<Input, never>, input: Input, place: Place, due?: number): Promise<void>;
}

export interface SharedFile {
  id: string;
  name: string;
  size: number;
  url: string;
}

/** Something that a person did. Slack has had its acknowledgement already. An `InputError` is told to them privately. */
export interface Request {
  bot: Bot;
  user: string;
  /** Where answers go: the channel for a slash command, and otherwise the thread of the message concerned. */
  place: Place;
  /** What followed the verb, unescaped; a button's or option's value; or the text of a shortcut's message. */
  text: string;
  /** Files on the message that mentioned the bot, or that the shortcut was used on. */
  files: SharedFile[];
  /** Answers so that only this person sees it. A string is plain text. */
  tell(message: string | Pick<Message, 'text' | 'blocks'>): Promise<void>;
  /** Removes the private message whose button or menu was used. */
  dismiss(): Promise<void>;
}

/**
 * From its first write to its end, a handler is one transaction, so ask Slack and download before writing. If it throws
 * or its bot dies, none of its writes stay and it may run again. `tell` does not count as that first write.
 */
export type Handler = (request: Request) => Promise<void>;

export interface Verb {
  /** What follows the verb, such as `[incident] [speed]`. */
  usage?: string;
  /** One line of mrkdwn. A verb without it is an alias, and is left out of the help. */
  help?: string;
  run: Handler;
}

export interface Settled<Input> {
  bot: Bot;
  input: Input;
  place: Place;
}

/**
 * The Slack half of `src/jobs/tasks/NAME.ts`; import only types from there. `done` or `failed` takes effect once, in a
 * transaction: use the store, the outbox and `bot.run` in it, and not the network.
 */
export interface Task<Input, Output> {
  name: TaskName;
  lane?: Lane;
  done(result: Settled<Input> & { output: Output }): Promise<unknown>;
  /** By default the reason is posted at `place`. */
  failed?(result: Settled<Input> & { reason: string }): Promise<unknown>;
}

export interface Feature {
  /** `/faultline VERB`, and `@faultline VERB` too. A verb may be two words, and the longest that matches wins. */
  commands?: Record<string, Verb>;
  /** `@faultline VERB` only. Here one of these wins over a command of the same name. */
  mentions?: Record<string, Verb>;
  /** A mention that has files and no known verb. */
  files?: Handler;
  /** Buttons and menus, by the part of their `action_id` before any colon. */
  actions?: Record<string, Handler>;
  /** Message shortcuts, by the `callback_id` in slack-manifest.yaml. */
  shortcuts?: Record<string, Handler>;
  /** By emoji name. `place.threadTs` is the message that was reacted to. */
  reactions?: Record<string, (request: Request, added: boolean) => Promise<void>>;
  /** Every task that the feature runs, so that a result finds its handler after a restart. */
  tasks?: Task<never, never>[];
  /** Starts background work, and returns what stops it. */
  start?(bot: Bot): Promise<() => Promise<void>>;
}
