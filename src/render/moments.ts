/** The events of a snapshot that a timeline can show. */
import { counted, formatClock, formatDuration } from '../common/format.js';
import type { Suspect } from '../ranking/result.js';
import type { Deployment, NewLog, Snapshot } from '../snapshot/snapshot.js';
import { troubled } from './findings.js';
import { BLUE, GREEN, INK, ORANGE, PINK, VERMILION } from './theme.js';

export const MOMENT_KINDS = {
  deploy: { label: 'deploy', color: BLUE },
  abnormal: { label: 'abnormal service', color: VERMILION },
  affected: { label: 'affected service', color: ORANGE },
  log: { label: 'new log message', color: PINK },
  impact: { label: 'user impact', color: INK },
  recovery: { label: 'recovery', color: GREEN },
} as const;

export interface Moment {
  time: number;
  kind: keyof typeof MOMENT_KINDS;
  headline: string;
  detail: string;
}

function deployMoment({ time, service, version, anomalyAt }: Deployment): Moment {
  const detail =
    anomalyAt === null
      ? 'No anomaly has followed in this service'
      : `It went wrong ${formatDuration(anomalyAt - time)} later`;
  return { time, kind: 'deploy', headline: `${service} deployed ${version}`, detail };
}

/** A rollout has a row for each instance, and is one event to a reader. */
export function rollouts(deployments: readonly Deployment[]): Deployment[] {
  const versions = new Map<string, string>();
  return deployments.filter(
    ({ service, version }) => versions.get(service) !== version && versions.set(service, version),
  );
}

function serviceMoments({ service, since, state, facts }: Suspect): Moment[] {
  if (since === null) return [];
  const fact = facts.find(({ usual }) => usual !== null);
  // The strongest fact may have been measured well after the trouble began.
  const detail = fact ? `${fact.time - since >= 1000 ? `By ${formatClock(fact.time)}: ` : ''}${fact.text}` : '';
  return state === 'affected'
    ? [{ time: since, kind: 'affected', headline: `${service} was affected`, detail }]
    : [{ time: since, kind: 'abnormal', headline: `${service} went wrong`, detail }];
}

function logMoment({ firstSeen, service, exception, isError, example, count }: NewLog): Moment {
  const what = exception ? `threw ${exception.type}` : `logged a new ${isError ? 'error' : 'message'}`;
  // Python names the exception on the last line of its trace.
  const lines = example.split('\n');
  const line = (exception && lines.find((each) => each.includes(exception.type))) ?? lines[0];
  const detail = line.replace(/\b[\da-f]{16,}\b/g, '…');
  return { time: firstSeen, kind: 'log', headline: `${service} ${what} (${counted(count, 'time')})`, detail };
}

function impactMoments({ impact }: Snapshot): Moment[] {
  if (!impact) return [];
  const { service, since, recoveredAt, fact } = impact;
  const felt: Moment = { time: since, kind: 'impact', headline: `Users felt it at ${service}`, detail: fact.text };
  if (recoveredAt === null) return [felt];
  const detail = `After ${formatDuration(recoveredAt - since)}`;
  return [felt, { time: recoveredAt, kind: 'recovery', headline: `${service} was back to usual`, detail }];
}

/**
 * The most important first: the contenders' story and the users', then a little of each kind, then the rest.
 * Chatter is any new log message but the errors of a service in trouble.
 */
export function momentsOf(snapshot: Snapshot): { telling: Moment[]; chatter: Moment[] } {
  const rankOf = new Map(snapshot.ranking.map(({ service }, rank) => [service, rank]));
  const byRank = (a: { service: string }, b: { service: string }): number =>
    (rankOf.get(a.service) ?? rankOf.size) - (rankOf.get(b.service) ?? rankOf.size);
  const services = troubled(snapshot).flatMap(serviceMoments);
  const deploys = rollouts(snapshot.deployments).sort(byRank).map(deployMoment);
  const inTrouble = new Set(troubled(snapshot).map(({ service }) => service));
  const byInterest = snapshot.newLogs.toSorted(
    (a, b) => Number(b.isError) - Number(a.isError) || byRank(a, b) || b.count - a.count,
  );
  const logs = byInterest.filter(({ isError, service }) => isError && inTrouble.has(service)).map(logMoment);
  const chatter = byInterest.filter(({ isError, service }) => !isError || !inTrouble.has(service)).map(logMoment);
  const first = [...services.splice(0, 3), ...impactMoments(snapshot), ...deploys.splice(0, 3), ...logs.splice(0, 2)];
  return { telling: [...first, ...services, ...deploys, ...logs], chatter };
}
