/** The answer to a replay or a game, with the story of what happened. */
import { formatList } from '../../common/format.js';
import { readLabels } from '../../incident/labels.js';
import type { Suspect, Verdict } from '../../ranking/result.js';
import type { ViewName } from '../../render/view-names.js';
import { deploySentence, logSentence } from '../../replay/narration.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Picture } from '../../store/message.js';
import type { Progress } from '../../store/replays.js';
import type { TaskContext } from '../task.js';

export interface Happening {
  at: number;
  text: string;
}

export interface RevealInput extends Moment {
  view?: ViewName;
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

const MAX_CULPRITS = 3;
const MAX_DEPLOYS = 2;

/** A culprit's first sign of trouble, and its strongest. */
function signsOf({ facts, since }: Suspect): Happening[] {
  const measured = facts.filter(({ usual, time }) => usual !== null && time >= Number(since));
  const signs =
    measured.length > 0 ? [measured.toSorted((a, b) => a.time - b.time)[0], measured[0]] : facts.slice(0, 1);
  return [...new Set(signs)].map(({ time, text }) => ({ at: time, text: `${text}.` }));
}

function spreadOf(others: Suspect[], began: number): Happening[] {
  const troubled = others
    .filter(({ since }) => since !== null && since >= began)
    .sort((a, b) => Number(a.since) - Number(b.since));
  if (troubled.length === 0) return [];
  return [
    {
      at: Number(troubled[0].since),
      text: `Trouble also showed in ${formatList(troubled.map(({ service }) => service))}.`,
    },
  ];
}

/** What the culprits did, who else suffered and what users felt, in order. */
function happeningsOf(snapshot: Snapshot, culprits: string[], onset: number | undefined): Happening[] {
  const { ranking, deployments, newLogs, impact } = snapshot;
  const began = onset ?? snapshot.onset ?? snapshot.start;
  const isCulprit = ({ service }: { service: string }): boolean => culprits.includes(service);
  const deploys = deployments.filter(isCulprit).filter(({ time, anomalyAt }) => anomalyAt !== null || time <= began);
  const log = newLogs.filter(isCulprit).find(({ isError, firstSeen }) => isError && firstSeen >= began);
  return [
    ...deploys.slice(-MAX_DEPLOYS).map((deploy) => ({ at: deploy.time, text: deploySentence(deploy) })),
    ...(onset === undefined ? [] : [{ at: onset, text: 'The fault began.' }]),
    ...ranking.filter(isCulprit).slice(0, MAX_CULPRITS).flatMap(signsOf),
    ...(log ? [{ at: log.firstSeen, text: logSentence(log) }] : []),
    ...spreadOf(
      ranking.filter((suspect) => !isCulprit(suspect)),
      began,
    ),
    ...(impact ? [{ at: impact.since, text: `Users felt it: ${impact.fact.text}.` }] : []),
    ...(impact?.recoveredAt ? [{ at: impact.recoveredAt, text: `${impact.service} was back to usual.` }] : []),
  ].sort((a, b) => a.at - b.at);
}

/** For a thread that has been shown the answer already. */
export async function revealedCulprits(dir: string): Promise<string[]> {
  return (await readLabels(dir))?.culprits ?? [];
}

/** The ranking is made before the labels are opened. */
export async function run(
  { dir, scorer, view = 'scores' }: RevealInput,
  { dataDir }: TaskContext,
): Promise<RevealOutput> {
  const frame = await frameAt(dataDir, { dir, scorer });
  const { snapshot } = frame;
  const labels = await readLabels(dir);
  const index = snapshot.ranking.findIndex(({ service }) => labels?.culprits.includes(service));
  return {
    answer: labels && { culprits: labels.culprits, fault: labels.fault ?? null },
    verdict: snapshot.verdict,
    rank: index < 0 ? null : index + 1,
    services: snapshot.ranking.length,
    happenings: happeningsOf(snapshot, labels?.culprits ?? snapshot.verdict.contenders, labels?.onset),
    progress: progressOf(snapshot),
    picture: await draw(dataDir, frame, view),
  };
}
