import type { Snapshot, Verdict } from '../../engine/snapshot.js';
import { readLabels } from '../../incident/labels.js';
import type { Picture } from '../../store/message.js';
import type { Progress } from '../../store/replays.js';
import { draw } from '../pictures.js';
import { type Moment, sight } from '../playbacks.js';
import { progressOf } from '../progress.js';
import { deploySentence, logSentence } from '../story.js';
import type { TaskContext } from '../task.js';

export interface Happening {
  at: number;
  text: string;
}

export interface RevealOutput {
  /** Null for an incident with no labels. */
  answer: { culprits: string[]; fault: string | null } | null;
  verdict: Verdict;
  /** Where the engine put the best-placed culprit, counting from 1, or null if it never heard of one. */
  rank: number | null;
  services: number;
  happenings: Happening[];
  progress: Progress;
  picture: Picture;
}

const MOST_SERVICES = 3;
const MOST_DEPLOYS = 2;

/** What the culprits and the leading suspects did, and what users felt, in order. */
function happeningsOf(snapshot: Snapshot, culprits: string[], onset: number | undefined): Happening[] {
  const { ranking, deployments, newLogs, impact } = snapshot;
  const troubled = ranking
    .filter(({ since, facts }) => since !== null && facts.length > 0)
    .sort((a, b) => Number(culprits.includes(b.service)) - Number(culprits.includes(a.service)))
    .slice(0, MOST_SERVICES);
  const deploys = deployments.filter(({ service, anomalyAt }) => anomalyAt !== null || culprits.includes(service));
  const log = newLogs.find(({ service, isError }) => isError && culprits.includes(service));
  const happenings = [
    ...deploys.slice(0, MOST_DEPLOYS).map((deploy) => ({ at: deploy.time, text: deploySentence(deploy) })),
    ...(onset === undefined ? [] : [{ at: onset, text: 'The fault began.' }]),
    ...troubled.map(({ since, facts }) => ({ at: Number(since), text: `${facts[0].text}.` })),
    ...(log ? [{ at: log.firstSeen, text: logSentence(log) }] : []),
    ...(impact ? [{ at: impact.since, text: `Users felt it: ${impact.fact.text}.` }] : []),
    ...(impact?.recoveredAt ? [{ at: impact.recoveredAt, text: `${impact.service} was back to usual.` }] : []),
  ];
  return happenings.sort((a, b) => a.at - b.at);
}

/** The only task that opens the labels, and it has ranked before it does. */
export async function run({ dir, scorer }: Moment, { dataDir }: TaskContext): Promise<RevealOutput> {
  const sighting = await sight(dataDir, { dir, scorer });
  const { snapshot } = sighting;
  const labels = await readLabels(dir);
  const index = snapshot.ranking.findIndex(({ service }) => labels?.culprits.includes(service));
  return {
    answer: labels && { culprits: labels.culprits, fault: labels.fault ?? null },
    verdict: snapshot.verdict,
    rank: index < 0 ? null : index + 1,
    services: snapshot.ranking.length,
    happenings: happeningsOf(snapshot, labels?.culprits ?? snapshot.verdict.contenders, labels?.onset),
    progress: progressOf(snapshot),
    picture: await draw(dataDir, sighting, 'scores'),
  };
}
