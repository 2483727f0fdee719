/** Requests that stop coming. Nothing fails when the way in is down, or when a consumer no longer takes its messages. */

import { memoized } from '../../common/memoized.js';
import { sumOf } from '../../common/sum-of.js';
import { metricsOf } from '../../engine/fleet.js';
import { COUNT, STRIDE } from '../../engine/series/layout.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { quantile } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, meansOf, totalsBetween } from '../../engine/series/series.js';
import type { Service } from '../../engine/state.js';
import { isIdle } from '../../engine/time/watermarks.js';
import { overlap, type Plot } from '../finding.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import { typicalOf } from '../statistics/level-analysis.js';
import type { Harm, HarmKind } from './harm.js';

export interface Stoppage {
  since: number;
  until: number | null;
  /** Per second, for events, and otherwise in the metric's unit. */
  usual: number;
  plot?: Plot;
}

/** A pause is this many times as long as any before it. */
const TIMES_LONGER = 3;
const RECENT_EVENTS = 60;

/** The pauses in a stream of requests that chance cannot explain. */
export function pausesIn({ windows }: Series, now: number): Stoppage[] {
  const stoppages: Stoppage[] = [];
  let [events, longestWait, openingRate] = [0, 0, Infinity];
  for (let at = 0; at < windows.length; at += STRIDE) {
    const [start, count, end] = [windows[at], windows[at + COUNT], windows[at + STRIDE] ?? now];
    let [from, recent] = [at, 0];
    for (; from > 0 && recent < RECENT_EVENTS; from -= STRIDE) recent += windows[from - STRIDE + COUNT];
    const recentRate = recent / (start - windows[from]);
    // The end of a surge is no stoppage, so the rate before it counts too.
    if (events >= RECENT_EVENTS && openingRate === Infinity) openingRate = recentRate;
    const rate = Math.min(recentRate, openingRate);
    const expected = rate * (end - start);
    const isPause =
      events >= HARM.leastMissing && expected >= HARM.leastMissing && count <= HARM.trafficLeft * expected;
    if (isPause && end - start >= Math.max(HARM.restartMs, TIMES_LONGER * longestWait)) {
      const usual = 1000 * rate;
      const plot: Plot = { windows, logarithmic: false, spread: usual / 4, rate: { unit: '/s', usual } };
      stoppages.push({ since: start + count / rate, until: windows[at + STRIDE] ?? null, usual, plot });
    } else longestWait = Math.max(longestWait, (end - start) / count);
    events += count;
  }
  return stoppages;
}

/** The stretches in which a count of requests fell at once to next to nothing. */
function fallsIn(windows: readonly number[]): Stoppage[] {
  const levels = meansOf(windows, false);
  const stoppages: Stoppage[] = [];
  for (let window = 2; window < levels.length - 1; window++) {
    if (levels[window] > HARM.trafficLeft * levels[window - 2]) continue;
    const usual = quantile(levels, 0.1, 0, window - 1);
    let end = window;
    while (levels[end] <= HARM.trafficLeft * usual) end++;
    const until = windows[end * STRIDE] ?? null;
    const since = windows[window * STRIDE];
    const isLong =
      totalsBetween(windows, since, until ?? Infinity).count >= 2 &&
      (until ?? windows[windows.length - STRIDE]) - since >= HARM.restartMs;
    if (usual > 0 && isLong)
      stoppages.push({ since, until, usual, plot: { windows, logarithmic: false, spread: usual / 6 } });
    window = Math.max(window, end);
  }
  return stoppages;
}

export function stoppageOf(
  service: Service,
  { since, until, usual, plot }: Stoppage,
  kind: HarmKind,
  fact: Pick<Fact, 'signal' | 'text' | 'related'>,
): Harm {
  const measure = 'requests served';
  return {
    service: service.id,
    kind,
    since,
    until,
    vagueness: 0,
    gravity: 1,
    served: true,
    fact: { ...fact, measure, time: since, until, value: 0, usual, unit: '/s' },
    plot,
  };
}

/** Whether the service sent no metric during a stoppage. Its platform may go on reporting for it, so its count of requests decides. */
export function wasSilent({ instances }: Service, { since, until }: Pick<Stoppage, 'since' | 'until'>): boolean {
  const metrics = [...instances.values()].flatMap(metricsOf);
  const counts = metrics.filter(({ nature }) => nature === 'traffic');
  return (counts.length > 0 ? counts : metrics).every(
    (metric) =>
      totalsBetween(readingsOf(metric).series.windows, since + HARM.restartMs, (until ?? Infinity) - HARM.failingForMs)
        .count === 0,
  );
}

/** Requests that were under way, and a last export, may follow a death by this much. */
const DYING_MS = 5000;

/**
 * A traced way in that has just died. Counts of requests take minutes to show that, so it is enough that nothing behind
 * it is asked anything, and that another service has been heard from since it last was.
 */
function deathOf({ state, graph, now }: Scene, service: Service): Stoppage | undefined {
  const { id, served, instances } = service;
  // By arrival, since a clock that is behind looks like a pause.
  if ([...instances.values()].some(({ partitions: { spans } }) => spans && !isIdle(spans, state.cursor)))
    return undefined;
  const pause = pausesIn(served.failures, Math.max(now, state.cursor - state.traceLag)).at(-1);
  if (pause?.until !== null || now <= pause.since + DYING_MS) return undefined;
  if (!wasSilent(service, { since: pause.since + DYING_MS - HARM.restartMs, until: null })) return undefined;
  const behind = graph.callees[id]
    .map((callee) => state.services[callee].served.failures)
    .filter(({ count }) => count > 0);
  const asked = sumOf(
    behind.map(({ windows }) => totalsBetween(windows, pause.since + DYING_MS)),
    'count',
  );
  const missing = (pause.usual * (now - pause.since)) / 1000;
  return behind.length > 0 && asked <= HARM.trafficLeft * missing ? pause : undefined;
}

/** When everything stops reporting at once, it is the recording that has a gap, so somebody must go on. */
export function stoppageHarm(scene: Scene): Harm[] {
  const { graph, now, servedFlows } = scene;
  const trafficOf = (service: number): Series | undefined => servedFlows.get(service)?.traffic?.series;
  const fallsAt = memoized((service: number): Stoppage[] => fallsIn(trafficOf(service)?.windows ?? []));
  const isEntry = ({ id }: Service): boolean =>
    graph.callers[id].length + graph.producers[id].length === 0 &&
    (graph.callees[id].length > 0 || graph.calls.length === 0);
  const harms: Harm[] = [];
  for (const service of graph.services.filter(isEntry)) {
    const { id, name, served, logged, lastSeen, quiet } = service;
    const requests = served.failures.count > 0 ? served.failures : logged.failures;
    const counted = requests.count > 0 ? undefined : trafficOf(id);
    const usual = counted ? typicalOf(counted) : 0;
    const silences = [
      { since: lastSeen, until: null, usual },
      { since: quiet.from, until: quiet.to, usual },
    ].filter(
      ({ since, until }) =>
        counted && (until ?? now) - since > Math.max(HARM.restartMs, 2.5 * cadenceOf(counted.windows, counted.count)),
    );
    const stoppages = requests.count > 0 ? pausesIn(requests, now) : [...silences, ...fallsAt(id)];
    const death = deathOf(scene, service);
    for (const stoppage of death ? [...stoppages.filter(({ until }) => until !== null), death] : stoppages) {
      const measured = [...servedFlows.keys()].filter(trafficOf);
      const stopped = measured.flatMap((other) =>
        fallsAt(other)
          .filter((fall) => overlap(fall, stoppage))
          .map(() => other),
      );
      const others = stopped.filter((other) => other !== id);
      const isSilent = stoppage === death || wasSilent(service, stoppage);
      const below =
        graph.calls.length > 0
          ? measured.filter((other) => graph.below(id).marks[other] === 1)
          : measured.filter((other) => other !== id);
      const othersStopped =
        others.length > 0 && others.filter((other) => below.includes(other)).length >= below.length / 2;
      const othersReport =
        graph.calls.length > 0 &&
        requests.count > 0 &&
        below.length === 0 &&
        graph.services.some((other) => !wasSilent(other, stoppage));
      if (
        isSilent
          ? stoppage !== death && !othersStopped && !othersReport
          : !(othersStopped && stopped.includes(id) && graph.calls.length > 0)
      )
        continue;
      const text = isSilent
        ? `${name} went silent, and no requests reached the services behind it`
        : `no requests reached ${name} or the services behind it`;
      harms.push(
        stoppageOf(service, stoppage, 'throughput', {
          signal: requests.count > 0 ? 'spans' : 'metrics',
          text,
          related: [],
        }),
      );
    }
  }
  return harms;
}
