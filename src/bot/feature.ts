/** What a file in `features/` exports as `feature`, and what its handlers are given. */
import type { WebClient } from '@slack/web-api';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Catalogue } from '../incident/catalogue.js';
import type { Queues } from '../jobs/queues.js';
import type { Lane } from '../jobs/task.js';
import type { TaskName } from '../jobs/task-list.js';
import type { ScorerName } from '../ranking/result.js';
import type { RecorderStatus } from '../recorder/recorder.js';
import type { Database } from '../store/database.js';
import type { Message, Place } from '../store/message.js';
import type { Outbox } from '../store/outbox.js';
import type { SharedFile } from '../store/thread-imports.js';

export interface Bot {
  /** The Slack team that the token belongs to, and the bot's user in it. */
  workspace: string;
  userId: string;
  db: Database;
  /** Every public message goes through here, never straight to `slack`. */
  outbox: Outbox;
  catalogue: Catalogue;
  queues: Queues;
  /** For reading. It never retries, and throws when rate-limited or inside a transaction. */
  slack: WebClient;
  /** The operator's settings file. */
  config: { section<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> };
  dataDir: string;
  scorer: ScorerName;
  /** The most replays and games that play at once, over all bots. */
  capacity: number;
  log: Logger;
  features: Feature[];
  /** Set once the recorder has started. It gives null where another process is the one that records. */
  recorderStatus?(): Promise<RecorderStatus | null>;
  /** Brings the catalogue up to date with channels that have turned private, before `asker` is shown anything. */
  checkChannelPrivacy(asker: string): Promise<void>;
  /** Whether something that a person did in this thread has been acknowledged and has yet to take effect. */
  hasRequestsWaiting(channel: string, threadTs: string): Promise<boolean>;
  /** Queues a task whose result belongs at `place`. It joins the current transaction, if there is one. */
  run<Input>(task: AnyTask<Input>, input: Input, place: Place, due?: number): Promise<void>;
}

/** Something that a person did. Slack has had its acknowledgement already. An `InputError` is told to them privately. */
export interface Request {
  bot: Bot;
  user: string;
  /** Where answers go: the channel for a slash command, and otherwise the thread of the message concerned. */
  place: Place;
  /** Where this person is looking, for an answer that only they see. Under a channel's message it would be hidden. */
  privatePlace: Place;
  /** The message that was reacted to, or on which a shortcut was used. */
  messageTs?: string;
  /** What followed the verb, unescaped; a button's or option's value; or the text of a shortcut's message. */
  text: string;
  /** Files on the message that mentioned the bot, or that the shortcut was used on. */
  files: SharedFile[];
  /**
   * The request's one transaction, which also marks it as done. So what `work` writes takes effect once, however often
   * the handler runs. Ask Slack and download before it.
   */
  commit<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Commits one task, whose result belongs at `place`. */
  run<Input>(task: AnyTask<Input>, input: Input): Promise<void>;
  /** Commits one public message at `place`. */
  post(message: Message): Promise<void>;
  /** Answers so that only this person sees it. A string is plain text. */
  tell(message: string | Pick<Message, 'text' | 'blocks'>): Promise<void>;
  /** Removes the private message whose button or menu was used. */
  dismiss(): Promise<void>;
}

/** If it throws or its bot dies it may run again, so it writes only through the request's `commit`, `run` or `post`. */
export type Handler = (request: Request) => Promise<void>;

export interface Verb {
  /**
   * What follows the verb, such as `[incident] [speed]`. `run` gets it without words such as "please" and "the", unless
   * this has `TEXT`, `QUERY`, `WORDS` or a flag in it. If this is empty, or absent beside `help`, nothing may follow.
   */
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

/**
 * A task that waits on Slack or on another service of the team's, and so runs in a bot and not in a worker. `work` may
 * run more than once. An `InputError` from it goes to `failed`, and after any other the queue tries it again.
 */
export interface BotTask<Input, Output> extends Omit<Task<Input, Output>, 'name' | 'lane'> {
  name: string;
  work(job: Settled<Input> & { isLastTry: boolean }): Promise<Output>;
}

export type AnyTask<Input> = Task<Input, unknown> | BotTask<Input, unknown>;

export interface Feature {
  /** `/faultline VERB`, and `@faultline VERB` too. A verb may be two words, and the longest that matches wins. */
  commands?: Record<string, Verb>;
  /** `@faultline VERB` only. Here one of these wins over a command of the same name. */
  mentions?: Record<string, Verb>;
  /** A mention that has files, unless they are all pictures and it starts with a verb. */
  files?: Handler;
  /** Buttons and menus, by the part of their `action_id` before any colon. */
  actions?: Record<string, Handler>;
  /** The actions that get every click, such as Faster. For any other, a double click is one click. */
  repeatable?: string[];
  /** Message shortcuts, by the `callback_id` in slack-manifest.yaml. */
  shortcuts?: Record<string, Handler>;
  /** By emoji name. `place.threadTs` is the message that was reacted to. */
  reactions?: Record<string, (request: Request, added: boolean) => Promise<void>>;
  /** Every task that the feature runs, so that a result finds its handler after a restart. */
  tasks?: AnyTask<never>[];
  /** Starts background work, and returns what stops it, if anything has to. */
  start?(bot: Bot): Promise<(() => Promise<void>) | undefined>;
}
