/** One look at the engine's state: the harm that is going on in a scope, and whose doing it is. */
import type { Service, State } from '../engine/state.js';
import { withOpenTraces } from '../engine/traces/open-traces.js';
import type { Episode } from '../ranking/harm/episodes.js';
import { episodesIn } from '../ranking/rank.js';
import type { ScorerName, Symptom } from '../ranking/result.js';
import { sceneOf } from '../ranking/scenes.js';
import type { Scope } from '../store/outages.js';
import { type Account, accountOf, START_DRIFT_MS } from './account.js';
import { isInScope, namesOf, surroundingsOf } from './scope.js';

/** Harm that is going on. */
export interface Trouble extends Account {
  /** The first of the unbroken run of searches that have found it, and of those that have named the same suspects. */
  seenAt: number;
  namedAt: number;
  judgedAt: number;
}

export interface Sighting {
  troubles: Trouble[];
  /** For each symptom that was asked about, by its service, where there is anything to tell. */
  explanations: Map<string, Account>;
  /** The scope's services that the engine knows, and the scope's names that match none. */
  services: string[];
  unknown: string[];
}

/** Judging costs far more than finding harm, so a verdict that has held for the first is renewed only at the second. */
const [SETTLED_MS, REJUDGE_MS] = [20_000, 10_000];
/** An alert's rule waits for some minutes before it fires, by when the harm may be over. */
const ALERT_LAG_MS = 5 * 60_000;

/** While two are too close to call, their order is noise. */
function namesIn({ finding }: Account): string {
  return finding.contenders.toSorted().join('\n');
}

/** Follows one scope from look to look. */
export class Lookout {
  private troubles: Trouble[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly scorer: ScorerName,
  ) {}

  look(state: State, now: number, symptoms: Symptom[]): Sighting {
    const { scope } = this;
    const surroundings = surroundingsOf(scope, state.services);
    const only = surroundings.map(({ name }) => name);
    const episodes = withOpenTraces(state, () => episodesIn(sceneOf(state, undefined, only)));
    this.troubles = episodes
      .filter(({ until }) => until === null)
      .map((episode) => this.follow(state, episode, only, now));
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
      explanations,
      services: watched.flatMap(({ name, observed }) => (observed ? name : [])),
      unknown: scope.filter((name) => !watched.some((service) => namesOf(service).includes(name))),
    };
  }

  private follow(state: State, episode: Episode, only: string[], now: number): Trouble {
    const drift = ({ start }: Trouble): number => Math.abs(start - episode.since);
    const [nearest] = this.troubles.toSorted((a, b) => drift(a) - drift(b));
    const before = nearest && drift(nearest) <= START_DRIFT_MS + episode.vagueness ? nearest : undefined;
    if (before && before.judgedAt - before.namedAt >= SETTLED_MS && now - before.judgedAt < REJUDGE_MS) return before;
    const account = accountOf(state, episode, { scorer: this.scorer, only, episodesFrom: Number.MAX_VALUE });
    const isNamedAgain = before && namesIn(before) === namesIn(account);
    return {
      ...account,
      seenAt: before?.seenAt ?? now,
      namedAt: isNamedAgain ? before.namedAt : now,
      judgedAt: now,
    };
  }

  /** Once it is known where to look, harm that is too slight to open a thread by itself can be traced. */
  private explain(state: State, { service, kind }: Symptom, surroundings: Service[]): Account | null {
    const known = surroundings.find(
      ({ name }) => name.replace(/ \([^()]+\)$/, '').toLowerCase() === service.toLowerCase(),
    );
    if (!known) return null;
    const [symptom, only] = [{ service: known.name, kind }, surroundings.map(({ name }) => name)];
    const episodesFrom = state.cursor - ALERT_LAG_MS;
    const episode = withOpenTraces(state, () => episodesIn(sceneOf(state, symptom, only))).findLast(
      ({ until, harms }) => (until ?? Infinity) >= episodesFrom && harms.some(({ isNoticed }) => isNoticed),
    );
    return episode ? accountOf(state, episode, { scorer: this.scorer, symptom, only, episodesFrom }) : null;
  }
}
