/** A weekly game. The store says which channels have one, and BullMQ's scheduler keeps the time. */

import type { Job } from 'bullmq';
import { InputError } from '../../common/input-error.js';
import { repeat } from '../../common/repeat.js';
import { cronOf, describeDrill, parseDrillTime } from '../../replay/drill-time.js';
import { type Drill, deleteDrill, drillsOf, saveDrill } from '../../store/drills.js';
import { markSeen } from '../../store/seen-events.js';
import { markdown, mention, sentence } from '../blocks.js';
import type { Bot, Feature, Request } from '../feature.js';
import { zoneOf } from '../new-incident.js';
import { startFreshGame } from '../replay/start-game.js';

const RECONCILE_MS = 60_000;
/** A drill that was missed by more than this, because faultline was down, is skipped. */
const TOO_LATE_MS = 60 * 60_000;

const queueName = ({ workspace }: Bot): string => `drills-${workspace}`;

async function drillIn(bot: Bot, channel: string): Promise<Drill | undefined> {
  return (await drillsOf(bot.db, bot.workspace)).find((drill) => drill.channel === channel);
}

/** Makes the schedulers match the store, which also restores them to a Redis that has lost its data. */
async function reconcile(bot: Bot): Promise<void> {
  const queue = bot.queues.queue(queueName(bot));
  const drills = await drillsOf(bot.db, bot.workspace);
  const schedulers = await queue.getJobSchedulers();
  for (const { key } of schedulers) {
    if (!drills.some(({ channel }) => channel === key)) await queue.removeJobScheduler(key);
  }
  for (const drill of drills) {
    const [pattern, tz] = [cronOf(drill), drill.zone];
    if (schedulers.some((each) => each.key === drill.channel && each.pattern === pattern && each.tz === tz)) continue;
    const opts = { attempts: 5, backoff: { type: 'exponential', delay: 2000 }, removeOnComplete: 10, removeOnFail: 10 };
    await queue.upsertJobScheduler(drill.channel, { pattern, tz }, { name: drill.channel, opts });
  }
}

async function holdDrill(bot: Bot, job: Job): Promise<void> {
  const drill = await drillIn(bot, job.name);
  if (!drill || Date.now() - (job.opts.prevMillis ?? Date.now()) > TOO_LATE_MS) return;
  const place = { workspace: drill.workspace, channel: drill.channel };
  await bot.db.transaction(async () => {
    if (!(await markSeen(bot.db, `drill-${job.id}`))) return;
    await startFreshGame(bot, place, drill.host).catch((error) => {
      if (!(error instanceof InputError)) throw error;
      return bot.outbox.post(place, sentence(`No drill this week. ${error.message}`));
    });
  });
}

async function schedule(request: Request): Promise<void> {
  const { bot, place, user, text } = request;
  const current = await drillIn(bot, place.channel);
  if (!text) {
    return request.tell(
      current
        ? `The drill here is ${describeDrill(current)}. /faultline schedule off cancels it.`
        : 'This channel has no drill. Set one with /faultline schedule friday 15:00.',
    );
  }
  const change = async (write: () => Promise<void>, news: string): Promise<void> => {
    await request.commit(() => write().then(() => bot.outbox.post(place, { text: news, blocks: [markdown(news)] })));
    // Not awaited: with Redis down it would hold up this person's next command.
    reconcile(bot).catch((err) => bot.log.warn({ err }, 'Could not schedule a drill yet'));
  };
  if (/^(off|stop|cancel|none)$/i.test(text)) {
    if (!current) throw new InputError('This channel has no drill to cancel.');
    return change(
      () => deleteDrill(bot.db, place.workspace, place.channel),
      `📅 ${mention(user)} cancelled the weekly drill.`,
    );
  }
  const time = parseDrillTime(text);
  // Slack's channels have no time zone, so a channel takes that of whoever first sets its drill, and keeps it.
  const zone = time.zone ?? current?.zone ?? (await zoneOf(request));
  if (!zone) throw new InputError('Slack did not tell me your time zone. Add one, as in friday 15:00 Europe/Berlin.');
  const drill = { ...time, zone, workspace: place.workspace, channel: place.channel, host: user };
  await change(() => saveDrill(bot.db, drill), `📅 ${mention(user)} will host a drill here ${describeDrill(drill)}.`);
}

export const feature: Feature = {
  commands: {
    schedule: {
      usage: 'DAY TIME [zone]',
      help: 'A weekly game, such as `friday 15:00`; `off` cancels it',
      run: schedule,
    },
  },
  async start(bot) {
    const worker = bot.queues.worker(queueName(bot), (job) => holdDrill(bot, job));
    const reconciler = repeat('schedule drills', RECONCILE_MS, bot.log, () => reconcile(bot));
    reconciler.wake();
    return () => reconciler.stop().then(() => worker.close());
  },
};
