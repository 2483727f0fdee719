/** What is worth saying though it is nobody's fault: a clock that is off, and a rise in traffic. */

import { formatClock, formatDuration, formatList, formatValue } from '../common/format.js';
import { groupBy } from '../common/group-by.js';
import { peakOf } from '../engine/series/series.js';
import type { Service } from '../engine/state.js';
import { lengthOf } from './harm/harm.js';
import { sampleRises } from './harm/metric-harm.js';
import { HARM } from './parameters.js';
import type { Scene } from './scene.js';
import { rateRises } from './statistics/count-rises.js';
import type { Rise } from './statistics/rises.js';
import { logarithmicAbove } from './statistics/scale.js';

const TRAFFIC_RATIO = 2;
const MAX_CLOCKS = 3;

function clockNotes({ state }: Scene): string[] {
  const skewed = groupBy(
    state.instances.filter(({ clock }) => clock.offset !== 0),
    ({ clock }) => Math.round(clock.offset / 1000),
  );
  return [...skewed].slice(0, MAX_CLOCKS).map(([seconds, instances]) => {
    const names = [...new Set(instances.map(({ service }) => state.services[service].name))].sort();
    return `The clock of ${formatList(names)} is ${formatDuration(Math.abs(1000 * seconds))} ${seconds > 0 ? 'fast' : 'slow'}, so its times were corrected.`;
  });
}

/** The stretches in which a service got many more requests than before. */
export function surgesAt({ servedFlows, now }: Scene, { id, served, logged }: Service): Rise[] {
  const { windows, count } = served.failures.count > 0 ? served.failures : logged.failures;
  if (count > 0)
    return rateRises(windows, windows[0], now, { weight: 0, sum: 0 }, TRAFFIC_RATIO).filter(
      (rise) => lengthOf(rise) >= HARM.slowForMs && rise.usual > 0,
    );
  const traffic = servedFlows.get(id)?.traffic?.series;
  return traffic
    ? sampleRises(traffic, { scale: logarithmicAbove(peakOf(traffic.windows) / 100), ratio: TRAFFIC_RATIO, added: 0 })
    : [];
}

function trafficNote(scene: Scene): string[] {
  const { graph } = scene;
  const entries = graph.services.filter(
    ({ id }) => scene.isJudged(id) && graph.callers[id].length === 0 && graph.callees[id].length > 0,
  );
  for (const service of entries.length > 0 ? entries : graph.services.slice(0, MAX_CLOCKS)) {
    const surge = surgesAt(scene, service).at(-1);
    if (surge && surge.usual > 0)
      return [
        `Traffic to ${service.name} rose to ${formatValue(surge.level / surge.usual, '')} times its usual rate at ${formatClock(surge.since)}.`,
      ];
  }
  return [];
}

export function notesOn(scene: Scene): string[] {
  return [...trafficNote(scene), ...clockNotes(scene)];
}
