/** Sets the scene for a whole recording, and narrows it to one episode. */

import { groupBy } from '../common/group-by.js';
import { isBesideProduction } from '../engine/services.js';
import type { State } from '../engine/state.js';
import { tumble } from '../engine/time/windows.js';
import { CallGraph } from '../engine/traces/call-graph.js';
import { logGroupsOf } from './detectors/log-groups.js';
import { overlap } from './finding.js';
import type { Episode } from './harm/episodes.js';
import { flowsOf } from './harm/flows.js';
import { findStandIns } from './instances.js';
import { EPISODES, HARM } from './parameters.js';
import type { Symptom } from './result.js';
import type { Scene } from './scene.js';
import { viewOf, WHOLE_VIEW } from './views.js';

/** An episode is looked at beside this many times its length of calm, and no less than the least. */
const [CALM_BEFORE, LEAST_CALM_MS, LEAST_CALM_SAMPLES] = [3, 300_000, 12];

const CALM_STEPS = 16;

export function sceneOf(state: State, symptom?: Symptom, only?: readonly string[]): Scene {
  const { services, start } = state;
  const deployments = groupBy(state.deployments, ({ service }) => service);
  const noticedAt = services.find(({ name }) => name === symptom?.service);
  const isOutside = services.map(isBesideProduction);
  const looksOutside = noticedAt !== undefined && isOutside[noticedAt.id];
  const flows = services.flatMap(flowsOf);
  return {
    state,
    graph: new CallGraph(state),
    from: start,
    now: Math.max(start, ...services.map(({ lastSeen }) => lastSeen).filter(Number.isFinite)),
    view: WHOLE_VIEW,
    symptom: noticedAt ? { service: noticedAt.id, kind: symptom?.kind } : null,
    isJudged: (service) => (only ? only.includes(services[service].name) : isOutside[service] === looksOutside),
    flows,
    servedFlows: new Map(flows.filter(({ callee }) => callee === null).map((flow) => [flow.service, flow])),
    standIns: findStandIns(state, deployments),
    logGroups: services.map((service) => logGroupsOf(state, service)),
    deployments,
    pools: new Map(),
  };
}

/** Each series is searched only for its worst stretch, so other episodes and the distant past are taken out of sight. */
export function narrowedTo(scene: Scene, episode: Episode, all: readonly Episode[]): Scene {
  const { since, until, vagueness } = episode;
  const calm = Math.max(CALM_BEFORE * ((until ?? scene.now) - since), LEAST_CALM_MS, LEAST_CALM_SAMPLES * vagueness);
  const grave = all.filter(({ harms }) => harms[0].gravity >= EPISODES.defining * episode.harms[0].gravity);
  // One that began during another is seen against that one, whose culprit would otherwise lead both.
  const under = grave.filter(
    (other) => other.since < since - EPISODES.togetherMs && (other.until ?? Infinity) > since + HARM.failingForMs,
  );
  // In round steps, so that the next snapshot of an episode that goes on sees the same stretch.
  const calmFrom = tumble(since - calm, 2 ** Math.floor(Math.log2(calm / CALM_STEPS)));
  const from = Math.max(scene.from, calmFrom, ...under.map((other) => other.since + HARM.failingForMs));
  const now = Math.min(scene.now, (until ?? Infinity) + calm / 2);
  const others = grave.filter((other) => !overlap(other, episode) && overlap(other, { since: from, until: now }));
  if (from === scene.from && now === scene.now && others.length === 0) return scene;
  const inSight: [from: number, to: number][] = [];
  let next = from;
  for (const other of others) {
    if (other.since > next) inSight.push([next, other.since]);
    next = Math.max(next, other.until ?? Infinity);
  }
  inSight.push([next, now < scene.now ? now + 1 : Infinity]);
  return { ...scene, from, now, view: viewOf(inSight), pools: new Map() };
}
