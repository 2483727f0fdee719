/** A service that stops reporting may be down, or its telemetry may be. Only others' suffering tells which. */
import { formatDuration } from '../format.js';

import type { Service } from '../state.js';
import type { Finding, Scene } from './finding.js';

/** A silence is this many times the service's next longest, and no shorter than the least. */
const TIMES_LONGER = 2.5;
const LEAST_SILENCE_MS = 5000;
/** On its own a silence only breaks ties among healthy services. */
const UNCORROBORATED = 0.3;
/** It explains what its callers suffered, so it must outweigh that. */
const OVER_CALLERS = 1.3;

interface Silence {
  service: Service;
  from: number;
  to: number | null;
  length: number;
  usual: number;
}

/** How often its metrics come: 0 if it has none, infinite if we cannot tell yet. */
function pollingIntervalOf({ sources }: Service): number {
  const polled = [...sources.values()].flatMap(({ partitions }) => partitions.metrics ?? []);
  return polled.length > 0 ? Math.min(...polled.map(({ interval }) => interval || Number.POSITIVE_INFINITY)) : 0;
}

function silenceOf(service: Service, { now }: Scene): Silence | null {
  const { quiet, lastSeen } = service;
  const longest = quiet.to - quiet.from;
  const silence =
    now - lastSeen > longest
      ? { service, from: lastSeen, to: null, length: now - lastSeen, usual: longest }
      : { service, from: quiet.from, to: quiet.to, length: longest, usual: quiet.nextLongest };
  silence.usual = Math.max(
    pollingIntervalOf(service),
    Math.min(silence.usual, pollingIntervalOf(service) * 1.5 || silence.usual),
  );
  return silence.usual > 0 && silence.length > Math.max(LEAST_SILENCE_MS, TIMES_LONGER * silence.usual)
    ? silence
    : null;
}

export function silenceFindings(scene: Scene, others: readonly Finding[]): Finding[] {
  const { graph, state } = scene;
  const reporting = graph.services.filter(({ lastSeen }) => !Number.isNaN(lastSeen));
  const silences = reporting.flatMap((service) => silenceOf(service, scene) ?? []);
  return silences.flatMap(({ service, from, to, length, usual }): Finding[] => {
    // When most of the fleet goes quiet together, it is the recording that has a gap.
    const together = silences.filter((other) => Math.abs(other.from - from) < length / 2);
    if (together.length > reporting.length / 2) return [];
    // A service known only by its spans and logs also goes quiet when nobody calls it, so it takes errors to blame it.
    const polled = pollingIntervalOf(service) > 0;
    const callers = graph.callers[service.id];
    const suffering = others.filter(
      (finding) =>
        (finding.explainedBy === 'callees' || finding.service === service.id) &&
        (polled || finding.fault === 'errors') &&
        (graph.calls.length === 0 ||
          callers.includes(finding.service) ||
          finding.fact.related.includes(service.name)) &&
        Math.abs(finding.since - from) <= 2 * (usual + finding.vagueness) + LEAST_SILENCE_MS,
    );
    const signal = (['metrics', 'spans', 'logs'] as const).find((name) =>
      [...service.sources.values()].some(({ partitions }) => partitions[name]),
    );
    return [
      {
        service: service.id,
        part: 'silence',
        fault: 'errors',
        strength: Math.max(UNCORROBORATED, ...suffering.map(({ strength }) => OVER_CALLERS * strength)),
        explainedBy: null,
        felt: false,
        since: from + usual,
        until: to,
        vagueness: usual,
        fromStart: false,
        fact: {
          signal: signal ?? 'metrics',
          measure: 'time with no telemetry',
          time: from,
          value: length,
          usual,
          unit: 'ms',
          text: `${service.name} sent nothing for ${formatDuration(length)}, usually at most ${formatDuration(usual)}`,
          related: [...new Set(suffering.map((finding) => state.services[finding.service].name))]
            .filter((name) => name !== service.name)
            .sort(),
        },
      },
    ];
  });
}
