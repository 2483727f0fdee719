/** What happened and when: the one list of events behind the reveal, the timeline chart and the postmortem. */
import { counted, formatDuration } from '../common/format.js';
import type { Fact, Suspect } from '../ranking/result.js';
import { datedFact } from './sentences.js';
import type { Deployment, NewLog, Snapshot } from './snapshot.js';

export interface Happening {
  time: number;
  kind: 'deploy' | 'abnormal' | 'affected' | 'log' | 'impact' | 'recovery';
  service: string;
  /** True of that moment, so it holds no figure. */
  headline: string;
  /** Any figure in it comes with the stretch that it was measured over. */
  detail: string;
  fact?: Fact;
}

const SAME_MOMENT_MS = 10_000;

/** The services that went wrong, whether or not by their own fault, best suspect first. */
export function troubled({ ranking }: Snapshot): Suspect[] {
  return ranking.filter(({ state }) => state === 'abnormal' || state === 'affected');
}

/** The measurement that best shows how a service's trouble began: for a culprit what it did, and for others what they suffered. */
export function signOf({ explanation, harm, facts, since }: Suspect): Fact | undefined {
  const measured = [...(explanation?.facts ?? []), ...(harm ? [harm] : []), ...facts].filter(
    (fact) => fact === harm || (fact.usual !== null && fact.part !== 'contradiction'),
  );
  return measured.find(({ time }) => time <= (since ?? Infinity) + SAME_MOMENT_MS) ?? measured[0] ?? facts[0];
}

/** A rollout has a row for each instance, and is one event to a reader. */
export function rollouts(deployments: readonly Deployment[]): Deployment[] {
  const versions = new Map<string, string>();
  return deployments.filter(
    ({ service, version }) => versions.get(service) !== version && versions.set(service, version),
  );
}

export function deployHappening({ time, service, version, anomalyAt }: Deployment): Happening {
  const delay = anomalyAt === null ? null : anomalyAt - time;
  const detail =
    delay === null
      ? 'No anomaly followed there'
      : `It went wrong ${delay < 1000 ? 'at once' : `${formatDuration(delay)} later`}`;
  return { time, kind: 'deploy', service, headline: `${service} ${version} was deployed`, detail };
}

export function serviceHappenings(suspect: Suspect, { cursor }: Snapshot): Happening[] {
  const { service, since, state } = suspect;
  if (since === null) return [];
  const fact = signOf(suspect);
  const [kind, verb] = state === 'abnormal' ? ([state, 'went wrong'] as const) : (['affected', 'suffered'] as const);
  return [
    { time: since, kind, service, headline: `${service} ${verb}`, detail: fact ? datedFact(fact, cursor) : '', fact },
  ];
}

/** A message without its frames. Python names the exception on the last line of its trace. */
export function tellingLine(message: string, exception: NewLog['exception']): string {
  const lines = message.split('\n');
  return (exception && lines.find((line) => line.includes(exception.type))) ?? lines[0];
}

export function logHappening({ firstSeen, service, exception, isError, example, count }: NewLog): Happening {
  const what = exception ? `first threw ${exception.type}` : `logged a new ${isError ? 'error' : 'message'}`;
  const line = tellingLine(example, exception);
  const detail = `${count === 1 ? 'Once' : counted(count, 'time')} in all: ${line.replace(/\b[\da-f]{16,}\b/g, '…')}`;
  return { time: firstSeen, kind: 'log', service, headline: `${service} ${what}`, detail };
}

export function impactHappenings({ impact, cursor }: Snapshot): Happening[] {
  if (!impact) return [];
  const { service, since, recoveredAt, fact, text } = impact;
  const whole = datedFact({ text, time: since, until: recoveredAt }, cursor);
  const headline = `The harm showed at ${service}`;
  const felt: Happening = { time: since, kind: 'impact', service, headline, detail: whole, fact };
  if (recoveredAt === null) return [felt];
  const detail = `After ${formatDuration(recoveredAt - since)}`;
  return [
    felt,
    { time: recoveredAt, kind: 'recovery', service, headline: `${service} was back to usual`, detail, fact },
  ];
}

/**
 * The most important first: the contenders' story and the users', then a little of each kind, then the rest.
 * Chatter is any new log message but the errors of a service in trouble.
 */
export function happeningsOf(snapshot: Snapshot): { telling: Happening[]; chatter: Happening[] } {
  const rankOf = new Map(snapshot.ranking.map(({ service }, rank) => [service, rank]));
  const byRank = (a: { service: string }, b: { service: string }): number =>
    (rankOf.get(a.service) ?? rankOf.size) - (rankOf.get(b.service) ?? rankOf.size);
  const services = troubled(snapshot).flatMap((suspect) => serviceHappenings(suspect, snapshot));
  const deploys = rollouts(snapshot.deployments).sort(byRank).map(deployHappening);
  const inTrouble = new Set(troubled(snapshot).map(({ service }) => service));
  const byInterest = snapshot.newLogs.toSorted(
    (a, b) => Number(b.isError) - Number(a.isError) || byRank(a, b) || b.count - a.count,
  );
  const logs = byInterest.filter(({ isError, service }) => isError && inTrouble.has(service)).map(logHappening);
  const chatter = byInterest.filter(({ isError, service }) => !isError || !inTrouble.has(service)).map(logHappening);
  const first = [
    ...services.splice(0, 3),
    ...impactHappenings(snapshot),
    ...deploys.splice(0, 3),
    ...logs.splice(0, 2),
  ];
  return { telling: [...first, ...services, ...deploys, ...logs], chatter };
}
