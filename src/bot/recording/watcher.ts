/** Turns what the live engine sees into threads. All that must survive a restart is in the store. */
import type { Symptom } from '../../ranking/result.js';
import type { Alert } from '../../recorder/alerts.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import {
  claimAlerts,
  type FiringAlert,
  firingAlerts,
  noteAlerts,
  type Outage,
  recentOutages,
  type Scope,
  saveOutage,
  type Watch,
  watchesOf,
  withOutages,
} from '../../store/outages.js';
import type { Question, Sight } from '../../watch/live-engine.js';
import { ALERT_HOLDS_MS, holdOf, nextSteps, RELAPSE_MS, type Step } from '../../watch/outage-course.js';
import { coversAlert, keyOf, PRODUCTION } from '../../watch/scope.js';
import { webhookOf } from '../../watch/webhook.js';
import type { Bot } from '../feature.js';
import { type Coverage, watchMessage } from './messages.js';
import { endWatch, freeze, linkThreads, scopesOf, tell } from './threads.js';
import { queueEvents } from './webhook.js';

/** The live engine, in a thread of its own. */
export interface LiveRanking {
  look(question: Question): Promise<Sight | null>;
  caveats(): Promise<string[]>;
  status(): Promise<RecorderStatus>;
  /** Frees its memory until the next look. */
  close(): Promise<void>;
}

/** What one look found, beside the harm. */
interface Look {
  now: number;
  isRecording: boolean;
  quiet: RecorderStatus['quiet'];
}

/** Each takes a ranking, and the alerts of a storm mostly have one cause. */
const MAX_SYMPTOMS = 5;

/** Stores the alerts for the next look, and gives the number of channels that will hear of them. */
export function takeAlerts(bot: Bot, alerts: Alert[]): Promise<number> {
  return withOutages(bot.db, async () => {
    const { length } = await watchesOf(bot.db, bot.workspace);
    if (length > 0 || webhookOf(bot)) await noteAlerts(bot.db, bot.workspace, alerts);
    return length;
  });
}

function inScope<Scoped extends { scope?: Scope }>(all: Scoped[], scope: Scope): Scoped[] {
  return all.filter((each) => keyOf(each.scope) === keyOf(scope));
}

/** What new alerts are about, and those that have opened an outage in which no harm has shown yet. */
function symptomsIn(outages: Outage[], alerts: FiringAlert[]): Symptom[] {
  const subjects = [
    ...outages.flatMap(({ ended, harmSince, symptom }) => (!ended && harmSince === undefined && symptom) || []),
    ...alerts.flatMap(({ isNew, subject: { service, kind } }) => (isNew && service ? { service, kind } : [])),
  ];
  return [...new Map(subjects.map((symptom) => [symptom.service, symptom])).values()].slice(0, MAX_SYMPTOMS);
}

export class Watcher {
  constructor(
    private readonly bot: Bot,
    private readonly liveRanking: LiveRanking,
    private readonly calmMs: number,
  ) {}

  async look(): Promise<void> {
    const { bot, liveRanking, calmMs } = this;
    const { db, workspace } = bot;
    const scopes = scopesOf(bot, await watchesOf(db, workspace));
    if (scopes.length === 0) return liveRanking.close();
    const recent = (): Promise<Outage[]> => recentOutages(db, workspace, Date.now() - RELAPSE_MS);
    const [before, firing] = [await recent(), await firingAlerts(db, workspace, Date.now() - ALERT_HOLDS_MS)];
    const alertsIn = (scope: Scope): FiringAlert[] => firing.filter(({ subject }) => coversAlert(scope, subject));
    const sight = await liveRanking.look({
      now: Date.now(),
      hold: holdOf(before),
      scopes: scopes.map((scope) => ({ scope, symptoms: symptomsIn(inScope(before, scope), alertsIn(scope)) })),
    });
    const [status, caveats] = [await liveRanking.status(), await liveRanking.caveats()];
    const look = { now: sight?.now ?? Date.now(), isRecording: sight !== null, quiet: status.quiet };
    await withOutages(db, async () => {
      // People may have pressed buttons, or stopped a watch, while the engine looked.
      const [outages, watches] = [await recent(), await watchesOf(db, workspace)];
      for (const [at, scope] of scopes.entries()) {
        if (!scopesOf(bot, watches).some((other) => keyOf(other) === keyOf(scope))) continue;
        const sighting = sight?.sightings[at] ?? null;
        const circumstances = { workspace, scope, now: look.now, sighting, alerts: alertsIn(scope), calmMs };
        for (const step of nextSteps(inScope(outages, scope), circumstances))
          await this.announce(step, inScope(watches, scope), look);
        for (const watch of inScope(watches, scope))
          await this.refresh(watch, status, sighting ? { ...sighting, caveats } : undefined);
      }
      await claimAlerts(db, workspace, firing);
      for (const outage of await recent()) {
        if (await linkThreads(bot, outage)) await saveOutage(db, outage);
      }
    });
  }

  /** Keeps a watch's own message current. It ends the watch if the bot cannot post in its channel. */
  private async refresh(watch: Watch, status: RecorderStatus, coverage?: Coverage): Promise<void> {
    const { outbox } = this.bot;
    const { workspace, channel, key } = watch;
    const [posted, message] = [await outbox.status(key), watchMessage(watch, status, coverage)];
    if (posted?.state === 'failed') await endWatch(this.bot, watch);
    else if (posted) await outbox.edit(key, message);
    // The outbox forgets a message after some days, and then cannot edit it.
    else if (status.quiet.length > 0 || coverage?.caveats.length)
      await outbox.post({ workspace, channel }, message, key);
  }

  private async announce(step: Step, audience: Watch[], look: Look): Promise<void> {
    const { bot } = this;
    const { outage, turn } = step;
    const toFreeze: Watch[] = [];
    for (const watch of audience) {
      const isNew = await tell(bot, step, watch, look);
      if (isNew || (turn === 'ended' && outage.threads.some(({ channel }) => channel === watch.channel)))
        toFreeze.push(watch);
    }
    if (look.isRecording) await freeze(bot, outage, toFreeze, look.now);
    // Staging must page nobody, and a list of services would page a second time.
    if (keyOf(outage.scope) === keyOf(PRODUCTION)) await queueEvents(bot, outage, turn, look.now);
    await saveOutage(bot.db, outage);
  }
}
