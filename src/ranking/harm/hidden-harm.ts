/** Harm that is too slight or brief to be found unaided, and is certain once something else says when to look. */

import { Period } from '../accounting/period.js';
import type { Finding } from '../finding.js';
import { isResourceFault, overlap } from '../finding.js';
import { EPISODES } from '../parameters.js';
import type { Scene } from '../scene.js';
import type { Episode } from './episodes.js';
import { episodeOf } from './episodes.js';
import { withoutGrowingPains } from './find-harm.js';
import { isTraced } from './flows.js';
import type { Harm } from './harm.js';
import { gravityOfWaiting } from './harm.js';
import { harmDuring } from './request-harm.js';

/** Slowness this odd, at the very time that a resource ran short, is no coincidence. */
const CORROBORATES = 0.2;
/** Anything that works harder is a little slower. */
const LEAST_GRAVITY = 0.2;

/** The episode in which a service was short of a resource and its requests were slow, or null if they were not. */
export function episodeBehind(scene: Scene, [shortage, ...others]: readonly Finding[]): Episode | null {
  if (!shortage || !isResourceFault(shortage)) return null;
  const { service } = shortage;
  const ofRequests = harmDuring(scene, new Period(shortage, []), (other) => other === service);
  const slow = others.find(
    (finding) =>
      (finding.fault === 'latency' || finding.fault === 'network') &&
      finding.strength >= CORROBORATES &&
      overlap(finding, shortage) &&
      finding.since >= shortage.since - shortage.vagueness - EPISODES.togetherMs &&
      (finding.fact.signal === 'spans' || !isTraced(scene.state.services[service], shortage.since, shortage.until)),
  );
  const ofFinding = (slow ? [slow] : []).map(({ since, until, vagueness, fact }): Harm => {
    const gravity = gravityOfWaiting(fact.value / Number(fact.usual), null);
    return { service, kind: 'latency', since, until, vagueness, gravity, served: true, fact };
  });
  const harms = withoutGrowingPains(
    scene,
    ofRequests.some(({ gravity }) => gravity >= LEAST_GRAVITY) ? ofRequests : [...ofRequests, ...ofFinding],
  );
  return harms.some(({ gravity }) => gravity >= LEAST_GRAVITY) ? { ...episodeOf(harms), foundAt: service } : null;
}

/** The episode with what the callers of its sufferers felt of it, where that had not been found. */
export function withHarmAbove(scene: Scene, episode: Episode, all: readonly Episode[]): Episode {
  const { graph } = scene;
  const isHurt = new Set(episode.harms.flatMap(({ service, served }) => (served ? service : [])));
  const isAbove = new Set(episode.harms.map(({ service }) => service));
  for (const service of isAbove) for (const caller of graph.callers[service]) isAbove.add(caller);
  const felt = harmDuring(scene, new Period(episode, all), (service) => isAbove.has(service) && !isHurt.has(service));
  const [gravest] = episode.harms;
  return {
    ...episode,
    harms: [
      ...episode.harms,
      ...felt.map((harm) => ({ ...harm, gravity: Math.min(harm.gravity, gravest.gravity) })),
    ].sort((a, b) => b.gravity - a.gravity),
  };
}
