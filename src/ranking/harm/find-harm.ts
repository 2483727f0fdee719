/** The first question: is anyone hurt? */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { totalsBetween } from '../../engine/series/series.js';
import { isSettingChange } from '../../engine/setting-changes.js';
import { HARM } from '../parameters.js';
import { isRelayed } from '../relayed-errors.js';
import type { Scene } from '../scene.js';
import { backlogHarm } from './backlog-harm.js';
import type { Harm, HarmDetector } from './harm.js';
import { logHarm } from './log-harm.js';
import { metricHarm } from './metric-harm.js';
import { requestHarm } from './request-harm.js';
import { stoppageHarm } from './stoppage-harm.js';
import { symptomHarm } from './symptom-harm.js';

const DETECTORS: HarmDetector[] = [requestHarm, metricHarm, logHarm, stoppageHarm, backlogHarm];

/** A rollout is often recorded a little before or after its first instance serves. */
const NEAR_START_MS = 30_000;
const MAX_WARM_UP_RATIO = 8;
const [FADING, WORSENING] = [0.75, 1.3];

interface Start {
  service: number;
  time: number;
  /** It is only known by an instance's first event, which in a quiet log may come at any time. */
  isInferred: boolean;
}

/** When each service was deployed or gained an instance. */
function startsOf({ state, standIns }: Scene): Start[] {
  return [
    ...state.deployments.flatMap(({ service, time, version }) =>
      isSettingChange(version) ? [] : { service, time, isInferred: false },
    ),
    ...[...standIns.keys()].map(({ service, firstSeen }) => ({ service, time: firstSeen, isInferred: true })),
  ];
}

/** The slowness of its later half, as a multiple of that of its earlier half. */
function trendOf({ plot, since, fact }: Harm, now: number): number {
  if (!plot) return 1;
  const half = (since + now) / 2;
  const [early, late] = [totalsBetween(plot.windows, since, half), totalsBetween(plot.windows, half)].map(
    ({ count, sum }) => (plot.logarithmic ? Math.exp(sum / count) : sum / count) - (fact.usual ?? 0),
  );
  return late / early;
}

/** A new process is slow at first, and one that restarts refuses calls for a moment. Both pass by themselves. */
function isGrowingPain({ now }: Scene, harm: Harm): boolean {
  const { kind, since, until, vagueness, fact } = harm;
  const length = (until ?? now) - since - (fact.signal === 'metrics' ? vagueness : 0);
  if (kind !== 'latency')
    return length < HARM.restartMs && (until !== null || fact.signal === 'logs' || length < HARM.restartMs * 0.75);
  if (fact.value > MAX_WARM_UP_RATIO * (fact.usual ?? 0) && until === null) return length < HARM.restartMs;
  if (length >= HARM.warmUpMs || until !== null) return length < HARM.warmUpMs;
  const trend = trendOf(harm, now);
  // A whole service gets slower as a rollout replaces more of it, but one instance that is warming up never does.
  const isWorsening = fact.instance !== undefined && trend > WORSENING;
  return trend < FADING || (length < HARM.warmUpMs / 3 && !isWorsening);
}

/** What differs from the baseline throughout may have been so for days. It gives way to more trouble that was seen to begin. */
function withoutChronic(harms: Harm[], { from, now }: Scene): Harm[] {
  const isChronic = ({ fromStart, until }: Harm): boolean =>
    fromStart === true && (until ?? now) - from >= 0.75 * (now - from);
  const [chronic, seen] = [harms.filter(isChronic), harms.filter((harm) => !isChronic(harm))];
  const reach = (some: Harm[]): number =>
    sumOf(
      [
        ...groupBy(
          some.toSorted((a, b) => b.gravity - a.gravity),
          ({ service }) => service,
        ).values(),
      ].map(([gravest]) => gravest),
      'gravity',
    );
  const isNoticed = (some: Harm[]): boolean => some.some((harm) => harm.isNoticed);
  return isNoticed(seen) || (!isNoticed(chronic) && reach(seen) > reach(chronic)) ? seen : harms;
}

export function withoutGrowingPains(scene: Scene, harms: Harm[]): Harm[] {
  const { graph } = scene;
  const starts = startsOf(scene);
  const followsAStart = ({ service, kind, since, vagueness, fact }: Harm): boolean =>
    starts.some(
      (start) =>
        !(start.isInferred && kind === 'error-lines' && !isRelayed(fact.logLine) && scene.state.requests.count === 0) &&
        Math.abs(since - start.time) <= NEAR_START_MS + vagueness &&
        (start.service === service ||
          graph.callers[start.service].length === 0 ||
          graph.below(service).marks[start.service] === 1),
    );
  return harms.filter((harm) => !(isGrowingPain(scene, harm) && followsAStart(harm)));
}

/** Oldest first. */
export function findHarm(scene: Scene): Harm[] {
  const { symptom } = scene;
  const found = withoutGrowingPains(
    scene,
    DETECTORS.flatMap((detect) => detect(scene)).filter(({ service }) => scene.isJudged(service)),
  );
  for (const harm of found)
    harm.isNoticed = harm.served && harm.service === symptom?.service && harm.kind === (symptom.kind ?? harm.kind);
  return withoutChronic([...found, ...symptomHarm(scene, found)], scene).sort(
    (a, b) => a.since - b.since || compareText(a.fact.text, b.fact.text),
  );
}
