/** Work left in a queue: a depth that grows, messages that wait, or a consumer that stops while its producers go on. */

import { formatDuration, formatValue } from '../../common/format.js';
import { parseAttributes, textUnder } from '../../engine/attributes.js';
import { metricsOf } from '../../engine/fleet.js';
import { spellings } from '../../engine/peers.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { meansOf, peakOf, totalsOver, windowsBetween } from '../../engine/series/series.js';
import type { Instance, Metric, Operation, Site } from '../../engine/state.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { levelRises } from '../statistics/level-rises.js';
import { AS_STORED, logarithmicAbove } from '../statistics/scale.js';
import { FOR_LOGARITHMS, risesIn } from '../statistics/settled.js';
import { queueOf, quoted } from '../wording.js';
import { msPer } from './flows.js';
import type { Harm } from './harm.js';
import { endOf, lengthOf, withoutHabits } from './harm.js';
import { sampledHarm, sampleRises } from './metric-harm.js';
import { pausesIn, stoppageOf } from './stoppage-harm.js';

const GROUP = spellings('messaging.consumer.group.name', 'consumergroup', 'consumer_group', 'group', 'consumer');

/** A broker or a producer may report the depth, but it is the consumer that has fallen behind. */
function consumerOf({ state, graph }: Scene, reporter: number, metric: Metric): number {
  const group = textUnder(parseAttributes(metric.attributes), ...GROUP);
  const named = graph.services
    .filter(({ name }) => group?.includes(name))
    .sort((a, b) => b.name.length - a.name.length)[0];
  if (named) return named.id;
  const queue = queueOf(metric);
  const consumers = state.operations.filter(
    ({ kind, destination }) => kind === 'consumer' && (queue === null || destination === null || destination === queue),
  );
  if (consumers.some(({ service }) => service === reporter)) return reporter;
  const isBroker = state.services[reporter].kind === 'queue';
  return (
    consumers.find(({ destination }) => queue !== null && destination === queue)?.service ??
    graph.consumers[reporter][0] ??
    (isBroker ? (consumers[0]?.service ?? graph.callees[reporter][0]) : undefined) ??
    reporter
  );
}

function depthHarm(scene: Scene, instance: Instance, metric: Metric): Harm[] {
  const { series, unit } = readingsOf(metric);
  const ms = msPer(unit);
  const added = ms === null ? HARM.leastBacklog : HARM.leastQueueWaitMs / ms;
  if (!(peakOf(series.windows) >= added)) return [];
  const service = consumerOf(scene, instance.service, metric);
  const queue = queueOf(metric);
  const name = `${queue === null ? 'the queue' : `the ${quoted(queue)} queue`} of ${scene.state.services[service].name}`;
  return sampleRises(series, { scale: logarithmicAbove(added / 4), ratio: HARM.backlogRatio, added }).map((rise) => {
    const levels = meansOf(windowsBetween(series.windows, rise.since, rise.until), false);
    const level = greatestOf(levels);
    const growth = (60_000 * (levels[levels.length - 1] - levels[0])) / (rise.last - rise.since);
    const shown = ms === null ? '' : unit;
    const grows = rise.until === null && growth > 0 ? `, and grows by ${formatValue(growth, shown)} a minute` : '';
    const text = `the backlog in ${name} reached ${formatValue(level, shown)}, usually ${formatValue(Math.round(rise.usual), shown)}${grows}`;
    return sampledHarm(
      scene,
      { instance, metric, series, unit },
      { ...rise, level },
      {
        service,
        kind: 'backlog',
        gravity: 0.8,
        served: true,
        operation: queue ?? undefined,
        measure: 'backlog',
        unit: shown,
        text,
        related: [],
      },
    );
  });
}

function queuePhrase({ destination }: Operation): string {
  return destination === null ? 'its queue' : `the ${quoted(destination)} queue`;
}

function waitHarm(scene: Scene, operation: Operation): Harm[] {
  const { queueWait: series, service } = operation;
  const test = { scale: AS_STORED, ratio: HARM.backlogRatio, added: HARM.leastQueueWaitMs, cadence: 0 };
  return risesIn(series, FOR_LOGARITHMS, ({ windows, baseline }) => withoutHabits(levelRises(windows, baseline, test)))
    .filter((rise) => rise.count >= HARM.leastSlowRequests && lengthOf(rise) >= HARM.failingForMs)
    .map((rise): Harm => {
      const { since, level: value, usual } = rise;
      const until = endOf(rise, 0, scene);
      const text = `messages waited ${formatDuration(value)} for ${scene.state.services[service].name} in the backlog of ${queuePhrase(operation)}, usually ${formatDuration(usual)}`;
      const fact = {
        signal: 'spans',
        measure: 'wait in its queue',
        time: since,
        until,
        value,
        usual,
        unit: 'ms',
        text,
        related: [] as string[],
      } as const;
      const plot = { windows: series.windows, logarithmic: true, spread: value / 20 };
      return {
        service,
        kind: 'backlog',
        since,
        until,
        vagueness: 0,
        gravity: 0.8,
        served: true,
        operation: operation.destination ?? undefined,
        fact,
        plot,
      };
    });
}

function stoppedConsumer({ state, now }: Scene, operation: Operation, producers: Site[]): Harm[] {
  const consumer = state.services[operation.service];
  return pausesIn(operation.requests.failures, now).flatMap((pause) => {
    const sentBy = ({ operation, selfTime }: Site): Series[] => [
      state.operations[operation].requests.failures,
      selfTime,
    ];
    const series = [...new Set(producers.flatMap(sentBy))];
    const sent = series.reduce((total, { windows }) => total + totalsOver(windows, pause.since, pause.until).count, 0);
    if (sent < HARM.leastMissing / 2 || sent < (pause.usual * ((pause.until ?? now) - pause.since)) / 3000) return [];
    const rate = formatValue((60_000 * sent) / ((pause.until ?? now) - pause.since), '');
    const text = `${consumer.name} stopped taking messages from ${queuePhrase(operation)}, whose backlog grew by ${rate} a minute to about ${Math.round(sent)}`;
    const related = [
      ...new Set(producers.map(({ instance }) => state.services[state.instances[instance].service].name)),
    ];
    return [stoppageOf(consumer, pause, 'backlog', { signal: 'spans', text, related })];
  });
}

export function backlogHarm(scene: Scene): Harm[] {
  const { instances, operations, sites } = scene.state;
  const producers = sites.filter(({ operation }) => operations[operation].consumers.size > 0);
  return [
    ...instances.flatMap((instance) =>
      metricsOf(instance)
        .filter(({ nature }) => nature === 'backlog')
        .flatMap((metric) => depthHarm(scene, instance, metric)),
    ),
    ...operations
      .filter(({ kind }) => kind === 'consumer')
      .flatMap((operation) => [
        ...waitHarm(scene, operation),
        ...stoppedConsumer(
          scene,
          operation,
          producers.filter((site) => operations[site.operation].consumers.has(operation.service)),
        ),
      ]),
  ];
}
