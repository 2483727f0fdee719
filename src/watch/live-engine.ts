/** The engine as the watch uses it, live or in a back-test: it knows the last hours, and the same time yesterday. */
import { setTimeout as sleep } from 'node:timers/promises';
import { clamp } from '../common/clamp.js';
import { DAY_MS, HOUR_MS } from '../common/time-units.js';
import type { ScorerName, Symptom } from '../ranking/result.js';
import type { Scope } from '../store/outages.js';
import { type Archive, Follower } from './follower.js';
import { Lookout, type Sighting } from './lookout.js';
import { LOOK_MS } from './patience.js';
import { keyOf } from './scope.js';

export interface Question {
  now: number;
  /** The start of the oldest outage that is open. The engine must know the time before it, or would take it as normal. */
  hold?: number;
  scopes: { scope: Scope; symptoms: Symptom[] }[];
}

export interface Sight {
  /** By the watch's own clock, which goes on when the machine's is set back. */
  now: number;
  /** One for each scope of the question. */
  sightings: Sighting[];
}

/** Enough to have seen an hourly job three times. */
const HISTORY_MS = 3.5 * HOUR_MS;
/** A new engine forgets the instances that have gone, and has yesterday's next hours as its baseline. */
const LIFETIME_MS = 8 * HOUR_MS;
const BEFORE_OUTAGE_MS = HOUR_MS;
const MAX_HISTORY_MS = DAY_MS + BEFORE_OUTAGE_MS;
const BEFORE_YESTERDAY_MS = HOUR_MS / 2;
/** Where the hours take longer than the first to read, an engine that knows only the second keeps watch meanwhile. */
const [MAX_BLIND_MS, STOPGAP_MS] = [15_000, 15 * 60_000];

export class LiveEngine {
  private follower: Follower | null = null;
  private openedAt = 0;
  /** How far the watch's clock is ahead of the machine's. */
  private skew = 0;
  private renewal: Promise<void> | null = null;
  private lookouts = new Map<string, Lookout>();

  constructor(
    private readonly archive: Archive,
    private readonly scorer: ScorerName,
  ) {}

  /** Null while there is no telemetry. */
  async look(question: Question): Promise<Sight | null> {
    const { scopes, hold } = question;
    const age = question.now - this.openedAt;
    if (!this.follower || (hold === undefined && age >= LIFETIME_MS) || age >= DAY_MS) await this.renew(question);
    const { follower } = this;
    if (!follower) return null;
    const { state } = follower;
    if (state.cursor > question.now + this.skew + LOOK_MS) this.skew = state.cursor + LOOK_MS - question.now;
    const now = question.now + this.skew;
    await follower.playTo(now);
    const lookouts = scopes.map(({ scope }) => this.lookouts.get(keyOf(scope)) ?? new Lookout(scope, this.scorer));
    this.lookouts = new Map(scopes.map(({ scope }, at) => [keyOf(scope), lookouts[at]]));
    const changes = follower.tripwire.check(now);
    return { now, sightings: scopes.map(({ symptoms }, at) => lookouts[at].look(state, now, symptoms, changes)) };
  }

  caveats(): string[] {
    return this.follower?.caveats() ?? [];
  }

  private async renew({ now, hold = Infinity }: Question): Promise<void> {
    this.openedAt = now;
    this.renewal ??= this.open(now, now - clamp(now - hold + BEFORE_OUTAGE_MS, HISTORY_MS, MAX_HISTORY_MS)).finally(
      () => {
        this.renewal = null;
      },
    );
    const { renewal, archive } = this;
    if (!archive.isLive) return renewal;
    // Reading hours takes a while, in which the old engine keeps watch. If that fails, it does for another lifetime.
    if (this.follower) return void renewal.catch((error) => process.emitWarning(error));
    if (await Promise.race([renewal.then(() => true), sleep(MAX_BLIND_MS, false, { ref: false })])) return;
    const stopgap = await Follower.open(archive, [Math.min(now, hold) - STOPGAP_MS, now]);
    this.follower ??= stopgap;
  }

  private async open(now: number, from: number): Promise<void> {
    const yesterday = now - DAY_MS;
    const until = Math.min(yesterday + LIFETIME_MS, from);
    const normal = Math.min(yesterday, until) - BEFORE_YESTERDAY_MS;
    this.follower = await Follower.open(this.archive, [from, now], [normal, until]);
    this.skew = 0;
  }
}
