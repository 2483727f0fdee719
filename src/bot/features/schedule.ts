/** A weekly game. The store says which channels have one, and BullMQ's scheduler keeps the time. */

import type { Job } from 'bullmq';
import { InputError } from '../../common/input-error.js';
import { repeat } from '../../common/repeat.js';
import { cronOf, describeDrill, nextDrillDate, parseDrillTime } from '../../replay/drill-time.js';
import { type Drill, deleteDrill, drillsOf, saveDrill } from '../../store/drills.js';
import { markSeen } from '../../store/seen-events.js';
import { button, controls, markdown, mention, sentence } from '../blocks.js';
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

function booking(drill: Drill): string {
  return `${describeDrill(drill)}. The next is on ${nextDrillDate(drill, Date.now())}.`;
}

/** The drill that the words ask for, or null for none. */
async function wanted(request: Request, current: Drill | undefined): Promise<Drill | null> {
  const { place, user, text } = request;
  if (/^(off|stop|cancel|none)$/i.test(text)) {
    if (!current) throw new InputError('This channel has no drill to cancel.');
    return null;
  }
  const time = parseDrillTime(text);
  // Slack's channels have no time zone, so a channel takes that of whoever first sets its drill, and keeps it.
  const zone = time.zone ?? current?.zone ?? (await zoneOf(request));
  if (!zone) throw new InputError('Slack did not tell me your time zone. Add one, as in friday 15:00 Europe/Berlin.');
  return { ...time, zone, workspace: place.workspace, channel: place.channel, host: user };
}

/** `overruled` is the host whose drill the person has agreed to change. */
async function schedule(request: Request, overruled?: string): Promise<void> {
  const { bot, place, user, text, tell } = request;
  const current = await drillIn(bot, place.channel);
  const standing = current && `${mention(current.host)} hosts the drill here ${booking(current)}`;
  if (!text) {
    if (!standing) return tell('This channel has no drill. Set one with /faultline schedule friday 15:00.');
    return tell({ text: standing, blocks: [markdown(`${standing} \`/faultline schedule off\` cancels it.`)] });
  }
  const drill = await wanted(request, current);
  const isAnothers = current !== undefined && current.host !== user;
  if (standing && isAnothers && current.host !== overruled) {
    const confirm = button(drill ? 'Replace it' : 'Cancel it', 'replace-drill', `${current.host} ${text}`, 'danger');
    return tell({ text: standing, blocks: [markdown(`${standing} A channel has one drill.`), controls(confirm)] });
  }
  const theirs = isAnothers && `${mention(current.host)}'s drill, ${describeDrill(current)}`;
  const news = drill
    ? `📅 ${mention(user)} will host a drill here ${booking(drill)}${theirs ? ` It replaces ${theirs}.` : ''}`
    : `📅 ${mention(user)} cancelled ${theirs || 'the weekly drill'}.`;
  await request.commit(async () => {
    await (drill ? saveDrill(bot.db, drill) : deleteDrill(bot.db, place.workspace, place.channel));
    await bot.outbox.post(place, { text: news, blocks: [markdown(news)] });
    await request.dismiss();
  });
  // Not awaited: with Redis down it would hold up this person's next command.
  reconcile(bot).catch((err) => bot.log.warn({ err }, 'Could not schedule a drill yet'));
}

function replaceDrill(request: Request): Promise<void> {
  const [host, ...words] = request.text.split(' ');
  return schedule({ ...request, text: words.join(' ') }, host);
}

export const feature: Feature = {
  commands: {
    schedule: {
      usage: 'DAY TIME [zone]',
      help: 'A weekly game, such as `friday 15:00`; `off` cancels it',
      run: (request) => schedule(request),
    },
  },
  actions: { 'replace-drill': replaceDrill },
  async start(bot) {
    const worker = bot.queues.worker(queueName(bot), (job) => holdDrill(bot, job));
    const reconciler = repeat('schedule drills', RECONCILE_MS, bot.log, () => reconcile(bot));
    reconciler.wake();
    return () => reconciler.stop().then(() => worker.close());
  },
};
