/** `watch`, and the buttons on an outage's first message. */
import { randomUUID } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import { HOUR_MS } from '../../common/time-units.js';
import {
  findOutage,
  type Outage,
  type OutageThread,
  type Scope,
  saveOutage,
  saveWatch,
  type Watch,
  watchesOf,
  withOutages,
} from '../../store/outages.js';
import { keyOf, PRODUCTION, parseScope } from '../../watch/scope.js';
import { code, markdown, mention, sentence } from '../blocks.js';
import type { Feature, Handler, Request } from '../feature.js';
import { visibilityIn } from '../incidents.js';
import { hasServersFor, recordingFor } from '../recording/access.js';
import { askForBackTest, backTestTask } from '../recording/back-test.js';
import { outageMessage, watchMessage } from '../recording/messages.js';
import { endWatch, freezeTask, threadPlace } from '../recording/threads.js';

const SNOOZE_MS = HOUR_MS;

function commitToOutages({ bot, commit }: Request, work: () => Promise<void>): Promise<void> {
  return commit(() => withOutages(bot.db, work));
}

async function watchHere({ bot, place }: Request): Promise<Watch | undefined> {
  return (await watchesOf(bot.db, place.workspace)).find(({ channel }) => channel === place.channel);
}

async function start(request: Request, scope: Scope): Promise<void> {
  const { bot, place, user } = request;
  const { workspace, channel, responseUrl } = place;
  const status = await (await recordingFor(request)).status();
  const watch = {
    workspace,
    channel,
    user,
    key: randomUUID(),
    visibility: await visibilityIn(bot, channel),
    snoozedUntil: 0,
    scope,
    withServers: await hasServersFor(request),
  };
  await commitToOutages(request, async () => {
    const before = await watchHere(request);
    if (before) await bot.outbox.edit(before.key, sentence('This watch goes on in a later message.'));
    if (before && keyOf(before.scope) !== keyOf(scope)) await endWatch(bot, before);
    await saveWatch(bot.db, watch);
    await bot.outbox.post({ workspace, channel, responseUrl }, watchMessage(watch, status), watch.key);
  });
}

async function stop(request: Request): Promise<void> {
  const { bot, place, user } = request;
  await recordingFor(request);
  return commitToOutages(request, async () => {
    const watch = await watchHere(request);
    if (!watch) throw new InputError('This channel is not watching. /faultline watch starts that.');
    await endWatch(bot, watch);
    await bot.outbox.edit(watch.key, sentence('This watch has been stopped.'));
    const text = `${mention(user)} stopped the watch. Outages will not be posted here, and telemetry is still recorded.`;
    await bot.outbox.post(place, { text, blocks: [markdown(text)] });
  });
}

function watch(request: Request): Promise<void> {
  if (/^(?:off|stop)$/i.test(request.text)) return stop(request);
  return start(request, parseScope(request.text.replace(/^(?:on|start)(?:\s+|$)/i, '')));
}

/** A button on an outage's first message. `change` gives the reply, as our own mrkdwn, or null if nothing changed. */
function onOutage(change: (thread: OutageThread, outage: Outage, request: Request) => Promise<string | null>): Handler {
  return async (request) => {
    const { bot, place, text: id } = request;
    const status = await (await recordingFor(request)).status();
    await commitToOutages(request, async () => {
      const outage = await findOutage(bot.db, place.workspace, id);
      const thread = outage?.threads.find(({ channel }) => channel === place.channel);
      if (!outage || !thread) throw new InputError('That outage is over a week old, and is no longer kept.');
      const text = await change(thread, outage, request);
      if (text === null) return;
      await saveOutage(bot.db, outage);
      const replies = threadPlace(outage, thread);
      await bot.outbox.edit(replies.under, await outageMessage(bot, outage, thread, status?.quiet ?? []), true);
      await bot.outbox.post(replies, { text, blocks: [markdown(text)] });
    });
  };
}

const acknowledge = onOutage(async (thread, _, { user }) => {
  if (thread.acknowledgedBy) return null;
  thread.acknowledgedBy = user;
  return `🙋 ${mention(user)} acknowledged this.`;
});

const snooze = onOutage(async (thread, _, request) => {
  const watch = await watchHere(request);
  if (!watch) throw new InputError('This channel is no longer watching, so there is nothing to snooze.');
  thread.snoozed = { user: request.user, until: Date.now() + SNOOZE_MS };
  await saveWatch(request.bot.db, { ...watch, snoozedUntil: thread.snoozed.until });
  const again = keyOf(watch.scope) === keyOf(PRODUCTION) ? '' : ` ${watch.scope?.join(' ')}`;
  return `💤 ${mention(request.user)} snoozed this channel's watch for an hour: no replies and no new threads. ${code(`/faultline watch${again}`, 500)} wakes it.`;
});

const dispute = onOutage(async (thread, { finding: { contenders, leaders } }, { user }) => {
  const [service] = contenders;
  if (service === undefined || thread.disputed?.service === service) return null;
  thread.disputed = { user, service };
  const others = leaders.filter((leader) => leader.service !== service).map((leader) => code(leader.service));
  const next =
    others.length > 0 ? `Next in the ranking: ${others.join(', then ')}.` : 'The engine has no other suspect.';
  return `✋ ${mention(user)} says that it is not ${code(service)}. ${next} Once you know, \`@faultline culprit SERVICE\` here keeps the right answer with the incident.`;
});

export const feature: Feature = {
  commands: {
    watch: {
      usage: '[environment | services | off]',
      help: 'Open a thread here for each outage in the live telemetry',
      run: watch,
    },
    'watch back-test': {
      usage: '[environment | services] [24h]',
      help: 'List the threads that a watch would have opened',
      run: askForBackTest,
    },
    ...Object.fromEntries(
      ['watch backtest', 'watch last', 'back-test', 'backtest'].map((verb) => [verb, { run: askForBackTest }]),
    ),
  },
  actions: { 'outage-acknowledge': acknowledge, 'outage-snooze': snooze, 'outage-wrong': dispute },
  tasks: [freezeTask, backTestTask],
};
