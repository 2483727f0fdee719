/** One look at the engine's state: the harm that is going on in a scope, and whose doing it is. */

import { clamp } from '../common/clamp.js';
import { partsOfName } from '../engine/resource.js';
import type { Service, State } from '../engine/state.js';
import { withOpenTraces } from '../engine/traces/open-traces.js';
import type { Episode } from '../ranking/harm/episodes.js';
import { episodesIn } from '../ranking/rank.js';
import type { ScorerName, Symptom } from '../ranking/result.js';
import { sceneOf } from '../ranking/scenes.js';
import type { Scope } from '../store/outages.js';
import { type Account, accountOf, START_DRIFT_MS, type Trouble } from './account.js';
import { isHabit } from './habits.js';
import { isConfirmed, isNamed, LOOK_MS, matters } from './patience.js';
import { isInScope, namesOf, surroundingsOf } from './scope.js';
import type { Changes } from './tripwire.js';

export interface Sighting {
  troubles: Trouble[];
  /** The episodes that are over. */
  past: { start: number; end: number }[];
  /** For each symptom that was asked about, by its service, where there is anything to tell. */
  explanations: Map<string, Account>;
  /** The scope's services that the engine knows, and the scope's names that match none. */
  services: string[];
  unknown: string[];
}

/** Judging costs far more than finding harm, so a verdict that has held for the first is renewed only after the second. */
const [SETTLED_MS, REJUDGE_MS] = [14_000, 30_000];
/** Most harm is certain this soon after it begins. After that, the time to the next search grows with the time since. */
const FRESH_MS = 60_000;
const TOLD_WAIT_MS = 6000;
/** With no sign of change: what finds a slow leak, and what keeps a thread's figures current. */
const MAX_WAIT_MS = { calm: 20 * 60_000, trouble: 5 * 60_000, alert: 10_000 };
/** An alert's rule waits for some minutes before it fires, by when the harm may be over. */
const ALERT_LAG_MS = 5 * 60_000;

/** While two are too close to call, their order is noise. */
function namesIn({ finding }: Account): string {
  return finding.contenders.toSorted().join('\n');
}

function isSettled(trouble: Trouble): boolean {
  return trouble.judgedAt - trouble.namedAt >= (isNamed(trouble) ? SETTLED_MS : FRESH_MS);
}

/** How long to wait between searches, this long after a change. */
function waitAfter(age: number): number {
  return age < FRESH_MS ? Math.max(LOOK_MS, age / 8) : age / 3;
}

/** Follows one scope from look to look. */
export class Lookout {
  private troubles: Trouble[] = [];
  private last: { sighting: Sighting; at: number; state: State; events: number; asked: string } | null = null;

  constructor(
    private readonly scope: Scope,
    private readonly scorer: ScorerName,
  ) {}

  /** What the last search found, unless another is due. */
  look(state: State, now: number, symptoms: Symptom[], changes: Changes): Sighting {
    const { last } = this;
    const { spans, metrics, logs, deployments } = state.events;
    const events = spans + metrics + logs + deployments;
    const asked = symptoms.map(({ service }) => service).join('\n');
    if (last?.state === state && last.asked === asked) {
      const isStill = last.events === events && spans === 0;
      if (isStill) for (const trouble of this.troubles) trouble.heldAt = now;
      if (isStill || now - last.at < this.waitAt(now, changes, symptoms.length > 0)) return last.sighting;
    }
    const sighting = this.search(state, now, symptoms);
    this.last = { sighting, at: now, state, events, asked };
    return sighting;
  }

  private waitAt(now: number, { worsenedAt, changedAt, newAt }: Changes, isAsked: boolean): number {
    const { troubles } = this;
    const stirredAt = troubles.length > 0 ? Math.max(changedAt, ...troubles.map(({ namedAt }) => namedAt)) : worsenedAt;
    const longest = MAX_WAIT_MS[isAsked ? 'alert' : troubles.length > 0 ? 'trouble' : 'calm'];
    // A fault keeps many series changing, and all that is left to see is its end or another fault.
    const least =
      troubles.length > 0 && troubles.every((each) => isNamed(each) && isConfirmed(each)) ? TOLD_WAIT_MS : 0;
    return clamp(Math.min(waitAfter(now - stirredAt), waitAfter(now - newAt + FRESH_MS)), least, longest);
  }

  private search(state: State, now: number, symptoms: Symptom[]): Sighting {
    const { scope } = this;
    const surroundings = surroundingsOf(scope, state.services);
    const only = surroundings.map(({ name }) => name);
    const { episodes, ongoing } = withOpenTraces(state, () => {
      const episodes = episodesIn(sceneOf(state, undefined, only));
      return {
        episodes,
        ongoing: episodes.filter(
          (episode) => episode.until === null && matters(episode, state) && !isHabit(state, episode),
        ),
      };
    });
    this.troubles = ongoing.map((episode) => this.follow(state, episode, only, now));
    const explanations = new Map<string, Account>();
    for (const symptom of symptoms) {
      const account = this.explain(state, symptom, surroundings);
      if (account) explanations.set(symptom.service, account);
    }
    const watched = surroundings.filter((service) => isInScope(scope, service));
    const names = watched.map(({ name }) => name);
    return {
      troubles: this.troubles.filter(({ hurt, finding }) =>
        [...hurt, ...finding.contenders].some((name) => names.includes(name)),
      ),
      past: episodes.flatMap(({ since, until }) => (until === null ? [] : { start: since, end: until })),
      explanations,
      services: watched.flatMap(({ name, observed }) => (observed ? name : [])),
      unknown: scope.filter((name) => !watched.some((service) => namesOf(service).includes(name))),
    };
  }

  private follow(state: State, episode: Episode, only: string[], now: number): Trouble {
    const drift = ({ start }: Trouble): number => Math.abs(start - episode.since);
    const [nearest] = this.troubles.toSorted((a, b) => drift(a) - drift(b));
    const before = nearest && drift(nearest) <= START_DRIFT_MS + episode.vagueness ? nearest : undefined;
    if (before && isSettled(before) && now - before.judgedAt < REJUDGE_MS) return before;
    const account = accountOf(state, episode, { scorer: this.scorer, only, episodesFrom: Number.MAX_VALUE });
    const isNamedAgain = before && namesIn(before) === namesIn(account);
    return {
      ...account,
      seenAt: before?.seenAt ?? now,
      namedAt: isNamedAgain ? before.namedAt : now,
      judgedAt: now,
      heldAt: now,
    };
  }

  /** Once it is known where to look, harm that is too slight to open a thread by itself can be traced. */
  private explain(state: State, { service, kind }: Symptom, surroundings: Service[]): Account | null {
    const known = surroundings.find(({ name }) => partsOfName(name).bare.toLowerCase() === service.toLowerCase());
    if (!known) return null;
    const [symptom, only] = [{ service: known.name, kind }, surroundings.map(({ name }) => name)];
    const episodesFrom = state.cursor - ALERT_LAG_MS;
    const episode = withOpenTraces(state, () => episodesIn(sceneOf(state, symptom, only))).findLast(
      ({ until, harms }) => (until ?? Infinity) >= episodesFrom && harms.some(({ isNoticed }) => isNoticed),
    );
    return episode ? accountOf(state, episode, { scorer: this.scorer, symptom, only, episodesFrom }) : null;
  }
}
