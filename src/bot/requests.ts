/** Hands a request to the feature that wants it, so that it takes effect once however often that is done. */
import { setTimeout } from 'node:timers/promises';
import { InputError } from '../common/input-error.js';
import { OUR_FAULT } from '../jobs/dispatcher.js';
import { shortHash } from '../store/data-folder.js';
import { isDiskFull } from '../store/database.js';
import { isDoubleClick, markSeen, wasSeen } from '../store/seen-events.js';
import type { SharedFile } from '../store/thread-imports.js';
import { sentence } from './blocks.js';
import { withDetails } from './download.js';
import type { Bot, Feature, Handler, Request } from './feature.js';
import { refuseOtherWorkspace } from './permissions.js';
import { withoutServerPaths } from './server-paths.js';
import { respondTo } from './slack-client.js';
import { runVerb } from './verbs.js';

/** A lost connection to the store looks like any other failure, so each is given more than one chance. */
const TRIES = 3;
const RETRY_MS = 500;
const THREAD_CHECK_MS = 50;

/** What we keep of something that a person did. */
export interface Arrival {
  /** The same for each copy that Slack sends. */
  id: string;
  kind: 'command' | 'mention' | 'action' | 'shortcut' | 'reaction_added' | 'reaction_removed';
  /** Of the action, the shortcut or the emoji. */
  name?: string;
  user: string;
  /** The person's own workspace, where Slack gives it. In a shared channel it need not be ours. */
  team?: string;
  channel: string;
  text: string;
  /** The public message that this came from or is about, with its thread and its files. */
  messageTs?: string;
  threadTs?: string;
  files?: SharedFile[];
  responseUrl?: string;
  /** When the inbox took it. */
  at?: number;
}

/** Stops a second copy of a request before it has changed anything. */
class AlreadyDone extends Error {}

function named<Kind extends 'actions' | 'shortcuts' | 'reactions'>(
  { features }: Bot,
  kind: Kind,
  name: string,
): NonNullable<Feature[Kind]>[string] | undefined {
  const handlers = features.find((feature) => Object.hasOwn(feature[kind] ?? {}, name))?.[kind];
  return handlers?.[name] as NonNullable<Feature[Kind]>[string] | undefined;
}

export function handlerOf(bot: Bot, { kind, name = '' }: Arrival): Handler | undefined {
  if (kind === 'command' || kind === 'mention') return (request) => runVerb(request, kind);
  if (kind === 'action' || kind === 'shortcut') return named(bot, `${kind}s`, name);
  const react = named(bot, 'reactions', name);
  return react && ((request) => react(request, kind === 'reaction_added'));
}

export function requestOf(
  bot: Bot,
  { id, kind, user, channel, text, messageTs, threadTs, files = [], responseUrl }: Arrival,
): Request {
  const { workspace, db, outbox, log } = bot;
  const respond = (url: string, body: object): Promise<boolean | undefined> =>
    respondTo(url, body).then(
      () => true,
      (err) => void log.warn({ err }, 'Could not answer at a response URL'),
    );
  const place = { workspace, channel, threadTs: threadTs ?? messageTs, responseUrl };
  const privatePlace = { workspace, channel, threadTs, onlyFor: user };
  let hasBegun = false;
  const commit: Request['commit'] = (work) =>
    db.transaction(async () => {
      if (hasBegun) throw new Error('A request has one transaction. Make all of its changes in one commit.');
      hasBegun = true;
      if (!(await markSeen(db, id))) throw new AlreadyDone();
      return work();
    });
  return {
    bot,
    user,
    text,
    files,
    place,
    privatePlace,
    messageTs,
    commit,
    run: (task, input) => commit(() => bot.run(task, input, place)),
    post: (message) => commit(async () => void (await outbox.post(place, message))),
    async tell(answer) {
      const body = typeof answer === 'string' ? sentence(answer) : answer;
      // A response URL works where the bot is no member, but it cannot reach a thread or wait for a commit.
      const isDirect = responseUrl && !threadTs && !db.inTransaction;
      if (isDirect && (await respond(responseUrl, { ...body, response_type: 'ephemeral', replace_original: false })))
        return;
      await outbox.post(privatePlace, body, `${id}-${shortHash(body)}`);
    },
    async dismiss() {
      if (kind === 'action' && responseUrl && !messageTs)
        db.afterCommit(() => respond(responseUrl, { delete_original: true }));
    },
  };
}

async function repeatsLastClick(bot: Bot, arrival: Arrival): Promise<boolean> {
  const { id: request, kind, name = '', user, channel, threadTs, messageTs, text, at } = arrival;
  if (kind !== 'action' || at === undefined) return false;
  const click = {
    who: shortHash(user, channel, threadTs ?? messageTs),
    what: shortHash(messageTs, name, text),
    request,
    at,
  };
  return (await isDoubleClick(bot.db, click)) && !bot.features.some(({ repeatable }) => repeatable?.includes(name));
}

async function once(bot: Bot, arrival: Arrival, handler: Handler, signal: AbortSignal): Promise<void> {
  const request = requestOf(bot, arrival);
  const { place } = request;
  while (place.threadTs && (await bot.outbox.mayBeUnrecorded(place, place.threadTs))) {
    await setTimeout(THREAD_CHECK_MS, undefined, { signal });
  }
  try {
    if (!(await repeatsLastClick(bot, arrival))) await handler(request);
  } catch (error) {
    if (error instanceof InputError) await request.tell(withoutServerPaths(bot, error.message));
    else if (!(error instanceof AlreadyDone)) throw error;
  }
  // For a request that committed nothing.
  await markSeen(bot.db, arrival.id);
}

/** Waits for as long as the store is out of reach or full, which uses up no tries. Rejects only through `signal`. */
async function retryWhileStoreIsDown(
  bot: Bot,
  arrival: Arrival,
  attempts: Handler[],
  signal: AbortSignal,
): Promise<void> {
  while (attempts.length > 0) {
    let isStoreUp = false;
    try {
      if (await wasSeen(bot.db, arrival.id)) return;
      isStoreUp = true;
      return await once(bot, arrival, attempts[0], signal);
    } catch (err) {
      signal.throwIfAborted();
      if (isStoreUp && !isDiskFull(err)) attempts.shift();
      bot.log.error({ err }, 'A request failed');
    }
    await setTimeout(RETRY_MS, undefined, { signal });
  }
}

const APOLOGIES: Handler[] = Array(TRIES).fill(({ tell }: Request) => tell(OUR_FAULT));

export function carryOut(bot: Bot, arrival: Arrival, signal: AbortSignal): Promise<void> {
  const handler: Handler = async (request) => {
    if (arrival.team) await refuseOtherWorkspace(request, arrival.team);
    await bot.checkChannelPrivacy(arrival.channel);
    const files = await Promise.all(request.files.map((file) => withDetails(bot.slack, file)));
    await handlerOf(bot, arrival)?.({ ...request, files });
  };
  return retryWhileStoreIsDown(bot, arrival, [...Array(TRIES).fill(handler), ...APOLOGIES], signal);
}

export function giveUp(bot: Bot, arrival: Arrival, signal: AbortSignal): Promise<void> {
  bot.log.error({ kind: arrival.kind, name: arrival.name }, 'Gave up on a request that no bot has lived to finish');
  return retryWhileStoreIsDown(bot, arrival, [...APOLOGIES], signal);
}
