/** A service that stops reporting may be down, or its telemetry may be. Only others' suffering tells which. */
import { formatDuration } from '../../common/format.js';
import type { Service } from '../../engine/state.js';
import { type Finding, relatedAmong } from '../finding.js';
import type { Scene } from '../scene.js';

/** A silence is this many times as long as the service's usual wait between events, and no shorter than the least. */
const TIMES_LONGER = 2.5;
const MIN_SILENCE_MS = 5000;
/** On its own a silence only breaks ties among healthy services. */
const UNCORROBORATED = 0.3;
/** It explains what its callers suffered, so it must outweigh that. */
const OVER_CALLERS = 1.3;

/** A log also goes quiet when a sick caller stops sending work, so it says less than the caller's own errors do. */
const OF_A_LOG = 0.5;

interface Silence {
  service: Service;
  from: number;
  to: number | null;
  length: number;
  usual: number;
  /** It has metrics, which come whether or not anyone calls it. */
  polled: boolean;
}

function silenceOf(service: Service, { now }: Scene): Silence | null {
  const { quiet, lastSeen, instances } = service;
  const longest = quiet.to - quiet.from;
  const intervals = [...instances.values()]
    .map(({ partitions }) => partitions.metrics?.interval)
    .filter((interval) => interval !== undefined);
  const polled = intervals.length > 0;
  const shortest = Math.min(...intervals.filter((interval) => interval > 0));
  const gap = (from: number, to: number | null, otherwiseLongest: number): Silence | null => {
    const length = (to ?? now) - from;
    const usual = polled ? shortest : otherwiseLongest;
    return usual > 0 && length > Math.max(MIN_SILENCE_MS, TIMES_LONGER * usual)
      ? { service, from, to, length, usual, polled }
      : null;
  };
  return gap(lastSeen, null, longest) ?? gap(quiet.from, quiet.to, quiet.nextLongest);
}

/** The findings that the silence would explain: its callers' trouble, from when it began until it ended. */
function sufferingFrom(
  { graph }: Scene,
  { service, from, to, usual, polled }: Silence,
  others: readonly Finding[],
): Finding[] {
  const near = (a: number, b: number, { vagueness }: Finding): boolean =>
    Math.abs(a - b) <= 2 * (usual + vagueness) + MIN_SILENCE_MS;
  const callers = new Set(graph.callers[service.id]);
  return others.filter(
    (finding) =>
      finding.service !== service.id &&
      finding.explainedBy === 'callees' &&
      // A service known only by its spans and logs also goes quiet when nobody calls it, so it takes errors to blame it.
      (polled || finding.fault === 'errors') &&
      (graph.calls.length === 0 || callers.has(finding.service)) &&
      near(finding.since, from, finding) &&
      (to === null || (finding.until !== null && near(finding.until, to, finding))),
  );
}

export function silenceFindings(scene: Scene, others: readonly Finding[]): Finding[] {
  const reporting = scene.graph.services.filter(({ lastSeen }) => !Number.isNaN(lastSeen));
  const silences = reporting.map((service) => silenceOf(service, scene)).filter((silence) => silence !== null);
  return silences.flatMap((silence): Finding[] => {
    const { service, from, to, length, usual, polled } = silence;
    // When most of the fleet goes quiet together, it is the recording that has a gap.
    if (silences.filter((other) => Math.abs(other.from - from) < length / 2).length > reporting.length / 2) return [];
    const suffering = sufferingFrom(scene, silence, others);
    const sufferers = new Uint8Array(scene.state.services.length);
    for (const finding of suffering) sufferers[finding.service] = 1;
    const traced = [...service.instances.values()].some(({ partitions }) => partitions.spans);
    return [
      {
        service: service.id,
        part: 'silence',
        fault: 'errors',
        strength: suffering.reduce(
          (most, { strength }) => Math.max(most, (polled || traced ? OVER_CALLERS : OF_A_LOG) * strength),
          UNCORROBORATED,
        ),
        explainedBy: null,
        since: from + Math.min(usual, length / TIMES_LONGER),
        until: to,
        vagueness: usual,
        fromStart: false,
        fact: {
          signal: polled ? 'metrics' : traced ? 'spans' : 'logs',
          measure: 'time with no telemetry',
          time: from,
          until: to,
          value: length,
          usual,
          unit: 'ms',
          text: `${service.name} sent nothing for ${formatDuration(length)}, usually at most ${formatDuration(usual)}`,
          related: relatedAmong(scene.graph.services, ({ id }) => sufferers[id] === 1).related,
        },
      },
    ];
  });
}
