import type { Alert } from '../../recorder/alerts.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import {
  alertsFor,
  claimAlerts,
  deleteWatch,
  findOutage,
  noteAlerts,
  saveOutage,
  type Watch,
  watchesOf,
  withOutages,
} from '../../store/outages.js';
import type { HistoryBounds, LiveVerdict } from '../../watch/live-engine.js';
import { historyBoundsAfter, nextTurn } from '../../watch/outage-course.js';
import { webhookOf } from '../../watch/webhook.js';
import type { Bot } from '../feature.js';
import { watchMessage } from './messages.js';
import { freeze, linkThreads, tell } from './threads.js';
import { queueEvents } from './webhook.js';

/** The live engine, in a thread of its own. */
export interface LiveRanking {
  look(bounds: HistoryBounds): Promise<LiveVerdict | null>;
  status(): Promise<RecorderStatus>;
  /** Frees its memory until the next look. */
  close(): Promise<void>;
}

/** The engine is asked thousands of times a day, so one odd answer must not be enough to wake anyone. */
const CONFIRM_MS = 8000;

/** Stores the alerts for the next look, and gives the number of channels that will hear of them. */
export function takeAlerts(bot: Bot, alerts: Alert[]): Promise<number> {
  return withOutages(bot.db, async () => {
    const { length } = await watchesOf(bot.db, bot.workspace);
    if (length > 0 || webhookOf(bot)) await noteAlerts(bot.db, bot.workspace, alerts);
    return length;
  });
}

/** Turns what the live engine sees into threads. All that must survive a restart is in the store. */
export class Watcher {
  private troubleSince: number | null = null;

  constructor(
    private readonly bot: Bot,
    private readonly liveRanking: LiveRanking,
    private readonly calmMs: number,
  ) {}

  async look(): Promise<void> {
    const { db, workspace } = this.bot;
    if ((await watchesOf(db, workspace)).length === 0 && !webhookOf(this.bot)) return this.liveRanking.close();
    const live = await this.liveRanking.look(historyBoundsAfter(await findOutage(db, workspace)));
    const now = Date.now();
    this.troubleSince = live?.ongoing ? (this.troubleSince ?? now) : null;
    const confirmed = this.troubleSince !== null && now - this.troubleSince >= CONFIRM_MS;
    const status = await this.liveRanking.status();
    await withOutages(db, async () => {
      const audience: Watch[] = [];
      for (const watch of await watchesOf(db, workspace))
        if (await this.refresh(watch, status, live?.shed)) audience.push(watch);
      await this.follow(audience, status, { now, live, confirmed });
    });
  }

  /** Keeps a watch's own message current. False, having ended the watch, if the bot cannot post in its channel. */
  private async refresh(watch: Watch, status: RecorderStatus, shed?: number): Promise<boolean> {
    const { outbox, db } = this.bot;
    const { workspace, channel, key } = watch;
    const posted = await outbox.status(key);
    if (posted?.state === 'failed') await deleteWatch(db, watch);
    else if (posted) await outbox.edit(key, watchMessage(watch, status, shed));
    // The outbox forgets a message after some days, and then cannot edit it.
    else if (status.quiet.length > 0) await outbox.post({ workspace, channel }, watchMessage(watch, status, shed), key);
    return posted?.state !== 'failed';
  }

  private async follow(
    audience: Watch[],
    { quiet }: RecorderStatus,
    seen: { now: number; live: LiveVerdict | null; confirmed: boolean },
  ): Promise<void> {
    const { bot, calmMs } = this;
    const { db, workspace } = bot;
    const latest = await findOutage(db, workspace);
    const alerts = await alertsFor(db, workspace, latest?.id);
    const [outage, turn] = nextTurn(latest, { ...seen, workspace, alerts, calmMs }) ?? [latest];
    if (!outage || (!turn && outage.threads.every(({ incident }) => incident?.linked !== false))) return;
    if (turn) {
      const news = {
        turn,
        snapshot: seen.live?.snapshot,
        alerts: outage.alerts.filter((text) => !latest?.alerts.includes(text)),
      };
      const toFreeze: Watch[] = [];
      for (const watch of audience) {
        const isNew = await tell(bot, outage, watch, { ...news, quiet });
        if (isNew || (turn === 'ended' && outage.threads.some(({ channel }) => channel === watch.channel)))
          toFreeze.push(watch);
      }
      if (seen.live) await freeze(bot, outage, toFreeze, seen.now);
      await queueEvents(bot, outage, turn, seen.now);
      await claimAlerts(db, outage);
    }
    await linkThreads(bot, outage);
    await saveOutage(db, outage);
  }
}
