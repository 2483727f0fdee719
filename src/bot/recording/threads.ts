/** What an outage says in each watching channel. Everything here runs inside `withOutages`. */
import { formatList } from '../../common/format.js';
import type { FreezeInput, FreezeOutput } from '../../jobs/tasks/freeze.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import type { Place } from '../../store/message.js';
import {
  deleteWatch,
  findOutage,
  type Outage,
  recentOutages,
  type Scope,
  saveOutage,
  type Watch,
  watchesOf,
  withOutages,
} from '../../store/outages.js';
import { linkThread, threadLink } from '../../store/thread-links.js';
import { firstTold, newsOf } from '../../watch/news.js';
import type { Step } from '../../watch/outage-course.js';
import { windowOf } from '../../watch/outage-window.js';
import { keyOf, PRODUCTION } from '../../watch/scope.js';
import { webhookOf } from '../../watch/webhook.js';
import { endingOf } from '../../watch/wording.js';
import { button, code, controls, markdown, notice, prose, sentence } from '../blocks.js';
import type { Bot, Task } from '../feature.js';
import { beatMessage } from '../replay/beat-message.js';
import { outageMessage } from './messages.js';

export function threadPlace({ workspace, id }: Outage, { channel }: { channel: string }): Place & { under: string } {
  return { workspace, channel, under: `outage-${id}-${channel}` };
}

export const freezeTask: Task<FreezeInput & { outage: string; channels: string[]; isWhole: boolean }, FreezeOutput> = {
  name: 'freeze',
  done: ({ bot, input, place, output: { joined = [], ...picture } }) =>
    withOutages(bot.db, async () => {
      const outage = await findOutage(bot.db, place.workspace, input.outage);
      if (!outage) return;
      const { id, handle, dir, name } = await bot.catalogue.find(place, input.name);
      const what = input.isWhole ? 'The whole outage' : 'The outage so far';
      const hint = 'Ask `@faultline why` or `@faultline summarize` here.';
      for (const thread of outage.threads.filter(({ channel }) => input.channels.includes(channel))) {
        thread.incident = { id, dir, linked: false };
        await bot.outbox.post(threadPlace(outage, thread), {
          text: notice(`${what} is kept as ${name}.`),
          blocks: [
            markdown(`${what} is kept as ${code(name)}. ${hint}`),
            ...(joined.length > 0 ? [prose(joined)] : []),
            controls(button('Replay', 'replay:new', handle)),
          ],
          picture,
        });
      }
      // Now, since the reply invites questions that need the link.
      await linkThreads(bot, outage);
      await saveOutage(bot.db, outage);
    }),
};

/** Public channels share one copy. A private channel has its own, which only it can see. */
export async function freeze(bot: Bot, outage: Outage, watches: Watch[], now: number): Promise<void> {
  const shared = watches.filter(({ visibility }) => visibility === 'workspace');
  const own = watches.filter((watch) => !shared.includes(watch)).map((watch) => [watch]);
  const isWhole = outage.ended !== null;
  for (const group of shared.length > 0 ? [shared, ...own] : own) {
    const [{ channel, visibility }] = group;
    const place = threadPlace(outage, { channel });
    const channels = group.map((watch) => watch.channel);
    const window = windowOf(outage, now);
    // Nothing is in the catalogue until its task has run, so the names of copies that are asked for together must differ.
    const wanted = [
      window.title.replace(':', ''),
      outage.id.slice(0, 4),
      isWhole && 'whole',
      visibility === 'channel' && 'private',
    ].filter(Boolean);
    const input = {
      ...window,
      ...(await bot.catalogue.placeFor(place, visibility, wanted.join(' '), { channels })),
      withServers: group.some(({ withServers }) => withServers),
      scorer: bot.scorer,
    };
    await bot.run(freezeTask, { ...input, outage: outage.id, channels, isWhole }, place);
  }
}

/** A link needs the root's `ts`, which Slack gives only once it is posted. A confirmed answer keeps its incident. */
export async function linkThreads(bot: Bot, outage: Outage): Promise<boolean> {
  let isChanged = false;
  for (const thread of outage.threads) {
    if (thread.incident?.linked !== false) continue;
    const { under, ...channel } = threadPlace(outage, thread);
    const threadTs = (await bot.outbox.status(under))?.ts;
    if (!threadTs) continue;
    const place = { ...channel, threadTs };
    if (!(await threadLink(bot.db, place))?.culprit) await linkThread(bot.db, place, thread.incident);
    thread.incident.linked = isChanged = true;
  }
  return isChanged;
}

/** Brings one channel up to date, and returns true if that took a new thread. A snoozed channel gets only edits. */
export async function tell(
  bot: Bot,
  { outage, turn, account, alerts }: Step,
  watch: Watch,
  { now, quiet }: { now: number; quiet: RecorderStatus['quiet'] },
): Promise<boolean> {
  const isSnoozed = watch.snoozedUntil > Date.now();
  const known = outage.threads.find(({ channel }) => channel === watch.channel);
  if (!known && (isSnoozed || outage.ended)) return false;
  const thread = known ?? { channel: watch.channel, told: firstTold(outage, now) };
  const place = threadPlace(outage, thread);
  thread.stoppedAt = undefined;
  if (!isSnoozed) thread.snoozed = undefined;
  if (known) await bot.outbox.edit(place.under, await outageMessage(bot, outage, thread, quiet), turn !== 'continued');
  else {
    outage.threads.push(thread);
    await bot.outbox.post({ ...place, under: undefined }, await outageMessage(bot, outage, thread, quiet), place.under);
  }
  if (isSnoozed) return false;
  const say = (text: string): Promise<string> => bot.outbox.post(place, sentence(text));
  const relapse = `🔴 It is back. ${outage.finding.lines[0]}`;
  if (known && turn === 'relapsed') await bot.outbox.post(place, { ...sentence(relapse), blocks: [prose([relapse])] });
  if (known && alerts.length > 0) await say(`🔔 Also firing: ${formatList(alerts.map(({ text }) => text))}`);
  for (const beat of newsOf(thread.told, outage, account, now)) await bot.outbox.post(place, beatMessage(bot, beat));
  if (turn === 'ended') await say(endingOf(outage));
  return !known;
}

/** Ends a watch, and its threads with it. An outage that nothing else follows ends too. */
export async function endWatch(bot: Bot, watch: Watch): Promise<void> {
  const { db, workspace } = bot;
  const now = Date.now();
  await deleteWatch(db, watch);
  const scope = keyOf(watch.scope);
  const isFollowed = scopesOf(bot, await watchesOf(db, workspace)).some((other) => keyOf(other) === scope);
  for (const outage of await recentOutages(db, workspace, now)) {
    if (outage.ended || keyOf(outage.scope) !== scope) continue;
    if (!isFollowed) outage.ended = { at: now, how: 'unwatched' };
    for (const thread of outage.threads.filter(({ channel }) => channel === watch.channel)) {
      thread.stoppedAt = now;
      await bot.outbox.edit(threadPlace(outage, thread).under, await outageMessage(bot, outage, thread, []), true);
    }
    await saveOutage(db, outage);
  }
}

/** Those that a channel watches, and production if the webhook is to hear of it. */
export function scopesOf(bot: Bot, watches: Watch[]): Scope[] {
  const scopes = [...watches.map(({ scope = PRODUCTION }) => scope), ...(webhookOf(bot) ? [PRODUCTION] : [])];
  return [...new Map(scopes.map((scope) => [keyOf(scope), scope])).values()];
}
