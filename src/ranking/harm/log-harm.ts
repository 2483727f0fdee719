/** Harm as error lines show it. Where requests are not measured, an error that normal times never had is all there is to see. */

import { counted, formatValue } from '../../common/format.js';
import { COUNT, STRIDE } from '../../engine/series/layout.js';
import type { Series } from '../../engine/series/series.js';
import { totalsBetween } from '../../engine/series/series.js';
import type { Service } from '../../engine/state.js';
import type { LogGroup } from '../detectors/log-groups.js';
import { nameOfLog } from '../detectors/log-groups.js';
import { examplesOf } from '../finding.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import { rateRises } from '../statistics/count-rises.js';
import type { Rise } from '../statistics/rises.js';
import type { Harm } from './harm.js';
import { endOf, lengthOf, withoutHabits } from './harm.js';

const TIMES_MORE_COMMON = 5;
/** Lines further apart than this are separate events. */
const BURST_GAP_MS = 120_000;
/** Where a service's requests are measured, they say how grave the harm is. */
const BESIDE_REQUESTS = 0.4;
const LONE_LINE_GRAVITY = 0.45;
/** With no baseline, an error is new once the service has logged for this long without it, and then only if it repeats. */
const [WATCHED_MS, LEAST_LINES_UNAIDED] = [300_000, 3];

/** The first lines of a kind, up to the first long pause. */
function firstBurst({ windows }: Series): Rise {
  let [at, count] = [0, windows[COUNT]];
  for (; windows[at + STRIDE] - windows[at] < BURST_GAP_MS; at += STRIDE) count += windows[at + STRIDE + COUNT];
  return { since: windows[0], last: windows[at], until: null, level: count, usual: 0, count, fromStart: false };
}

function baselineSeconds({ lines: { baseline } }: Service): number {
  return baseline.length > 0 ? (baseline[baseline.length - STRIDE] - baseline[0]) / 1000 : 0;
}

/**
 * How many lines of a new error are more than chance. Errors that normal times had only once or twice say how often
 * those bring a new one (Good and Turing's estimate).
 */
function leastLinesOfNewError({ logGroups }: Scene): number {
  const counts = logGroups
    .flat()
    .flatMap(({ first, lines }) => (first.isError ? totalsBetween(lines.baseline).count : []));
  return counts.filter((count) => count === 1 || count === 2).length > 1 ? 2 : 1;
}

/** Services that share a library share its errors, so one that any of them has had is not new. */
function knownErrors({ logGroups }: Scene): Map<string | number, number> {
  const firstSeen = new Map<string | number, number>();
  for (const { key, lines } of logGroups.flat()) {
    firstSeen.set(
      key,
      Math.min(firstSeen.get(key) ?? Infinity, lines.baseline.length > 0 ? -Infinity : (lines.windows[0] ?? Infinity)),
    );
  }
  return firstSeen;
}

function harmOf(scene: Scene, service: Service, { first, lines }: LogGroup, rise: Rise): Harm {
  const { since, last, usual } = rise;
  const count = totalsBetween(lines.windows, since, rise.until ?? last + 1).count;
  const until = endOf(rise, 0, scene);
  const name = nameOfLog(scene.state, first);
  const before = usual === 0 ? 'and never before' : `usually ${formatValue(60 * usual, '')} a minute`;
  const text = `${service.name} logged ${name} ${count === 1 ? 'once' : counted(count, 'time')}, ${before}`;
  return {
    service: service.id,
    kind: 'error-lines',
    since,
    until,
    vagueness: 0,
    gravity:
      Math.min(1, LONE_LINE_GRAVITY + Math.log(count) / 8) *
      (scene.state.requests.count > 0 && service.served.failures.count > 0 ? BESIDE_REQUESTS : 1),
    served: false,
    fact: {
      signal: 'logs',
      measure: `log line ${name}`,
      time: since,
      until,
      value: count,
      usual: null,
      unit: '',
      text,
      related: [],
      logLine: first.example,
      ...examplesOf(lines, since, until),
    },
    plot: { windows: lines.windows, logarithmic: false, spread: 60 * usual, rate: { unit: '/min', usual: 60 * usual } },
  };
}

export function logHarm(scene: Scene): Harm[] {
  const { state, now, logGroups } = scene;
  const areRequestsMeasured = state.services.some(({ served }) => served.failures.count > 0);
  const firstSeen = knownErrors(scene);
  const leastLines = leastLinesOfNewError(scene);
  return state.services.flatMap((service) =>
    logGroups[service.id].flatMap((group) => {
      const { first, lines } = group;
      if (!first.isError || lines.count === 0) return [];
      const reference = { weight: baselineSeconds(service), sum: totalsBetween(lines.baseline).count };
      const rises =
        lines.count < HARM.leastErrorLines
          ? []
          : rateRises(lines.windows, state.start, now, reference, TIMES_MORE_COMMON).filter(
              (rise) => rise.level * rise.count >= HARM.leastErrorLines && lengthOf(rise) >= HARM.failingForMs,
            );
      const burst = firstBurst(lines);
      const isWatched = reference.weight > 0 || burst.since - service.lines.windows[0] >= WATCHED_MS;
      const isNew =
        isWatched &&
        Number(firstSeen.get(group.key)) > burst.since - BURST_GAP_MS &&
        !rises.some(({ since }) => since <= burst.last);
      const isEnough = (): boolean =>
        areRequestsMeasured
          ? burst.count >= HARM.leastErrorLines && lengthOf(burst) >= HARM.failingForMs
          : reference.weight > 0
            ? lines.count >= leastLines
            : burst.count >= LEAST_LINES_UNAIDED;
      const counts = isNew && isEnough();
      return [...(counts ? [burst] : []), ...withoutHabits(rises)].map((rise) => harmOf(scene, service, group, rise));
    }),
  );
}
