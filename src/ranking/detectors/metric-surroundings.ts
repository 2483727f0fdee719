/** What a metric is judged against: the same metric on other services, and what else is known of its own. */
import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { memoized } from '../../common/memoized.js';
import { metricsOf } from '../../engine/fleet.js';
import type { Nature } from '../../engine/series/metric-nature.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { median } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import type { Instance, Metric, Service } from '../../engine/state.js';
import { joinedLate } from '../instances.js';
import type { Scene } from '../scene.js';
import { backgroundOf, roughnessOf, searchedView, typicalOf } from '../statistics/level-analysis.js';
import { OPTIONS, READINGS } from './metric-readings.js';

/** What a metric is like across services. */
interface Peers {
  level: number;
  roughness: number;
}

function peersAmong(scene: Scene, members: Metric[]): Peers {
  const middleOf = (measure: (series: Series, nature: Nature) => number): number =>
    median(
      members
        .map((metric) =>
          Math.abs(measure(searchedView(scene, readingsOf(metric).series, OPTIONS[metric.nature]), metric.nature)),
        )
        .filter((value) => value > 0),
    ) || 0;
  const occasional = members.some(({ nature }) => READINGS[nature as 'errors'].fault === 'errors');
  return {
    level: middleOf((series, nature) => (occasional ? backgroundOf(series, OPTIONS[nature]) : typicalOf(series))),
    roughness: middleOf(roughnessOf),
  };
}

/** The series that count an instance's requests, by name. */
function requestsOf(instance: Instance): Series[] {
  return metricsOf(instance)
    .filter(({ nature }) => nature === 'traffic')
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.attributes, b.attributes))
    .map((metric) => readingsOf(metric).series);
}

/** What a metric is judged against. Few metrics have shifted, so each answer is worked out only when first asked for. */
export interface Surroundings {
  peersOf(name: string): Peers;
  requestsOf(instance: Instance): Series[];
  isRollingOut(service: Service): boolean;
  hasCpuMetric(service: Service): boolean;
}

export function surroundingsIn(scene: Scene): Surroundings {
  const byName = new Map<string, Metric[]>();
  // An instance that may have been sick from its first sample cannot say what is usual.
  for (const instance of scene.state.instances.filter((instance) => !scene.standIns.has(instance))) {
    groupBy(
      metricsOf(instance).filter(({ nature }) => nature !== 'inert'),
      ({ name }) => name,
      byName,
    );
  }
  return {
    peersOf: memoized((name) => peersAmong(scene, byName.get(name) ?? [])),
    requestsOf: memoized(requestsOf),
    isRollingOut: memoized(({ instances }) => [...instances.values()].some((instance) => joinedLate(scene, instance))),
    hasCpuMetric: memoized(({ instances }) =>
      [...instances.values()].flatMap(metricsOf).some(({ nature }) => nature === 'cpu'),
    ),
  };
}
