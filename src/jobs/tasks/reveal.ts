/** The answer to a replay or a game, with the story of what happened. */
import { formatList } from '../../common/format.js';
import { readLabels } from '../../incident/labels.js';
import type { Verdict } from '../../ranking/result.js';
import type { ViewName } from '../../render/view-names.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import { diagnosisLines } from '../../snapshot/sentences.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import {
  deployHappening,
  type Happening,
  impactHappenings,
  logHappening,
  rollouts,
  serviceHappenings,
  troubled,
} from '../../snapshot/story.js';
import type { Picture } from '../../store/message.js';
import type { Progress } from '../../store/replays.js';
import type { TaskContext } from '../task.js';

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
  /** Empty where the engine named nobody, or only others than the answer. */
  diagnosis: string[];
  story: Line[];
  progress: Progress;
  picture: Picture;
}

const MAX_CULPRITS = 3;
const MAX_DEPLOYS = 2;

type Line = Pick<Happening, 'time' | 'headline'>;

/** What the culprits did, who else suffered and what users felt, in order. */
function storyOf(snapshot: Snapshot, culprits: string[], onset: number | undefined): Line[] {
  const { ranking, deployments, newLogs, verdict } = snapshot;
  const began = onset ?? snapshot.onset ?? snapshot.start;
  const isCulprit = ({ service }: { service: string }): boolean => culprits.includes(service);
  const deploys = rollouts(deployments).filter(
    (each) => isCulprit(each) && (each.anomalyAt !== null || each.time <= began),
  );
  const log = newLogs.filter(isCulprit).find(({ isError, firstSeen }) => isError && firstSeen >= began);
  // The diagnosis has the figures of those that it names.
  const signs = ranking
    .filter(isCulprit)
    .slice(0, MAX_CULPRITS)
    .flatMap((suspect) => serviceHappenings(suspect, snapshot))
    .map(({ time, service, headline, detail }) => ({
      time,
      headline: verdict.contenders.includes(service) || !detail ? headline : `${headline}: ${detail}`,
    }));
  const others = troubled(snapshot)
    .filter((suspect) => !isCulprit(suspect))
    .flatMap((suspect) => serviceHappenings(suspect, snapshot))
    .sort((a, b) => a.time - b.time);
  const spread = `Trouble began to show in ${formatList(others.map(({ service }) => service))}`;
  return [
    ...deploys.slice(-MAX_DEPLOYS).map(deployHappening),
    ...(onset === undefined ? [] : [{ time: onset, headline: 'The fault began' }]),
    ...signs,
    ...(log ? [logHappening(log)] : []),
    ...others.slice(0, 1).map(({ time }) => ({ time, headline: spread })),
    ...impactHappenings(snapshot),
  ]
    .map(({ time, headline }) => ({ time, headline }))
    .sort((a, b) => a.time - b.time);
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
  const { contenders } = snapshot.verdict;
  const culprits = labels?.culprits ?? contenders;
  const index = snapshot.ranking.findIndex(({ service }) => labels?.culprits.includes(service));
  return {
    answer: labels && { culprits: labels.culprits, fault: labels.fault ?? null },
    verdict: snapshot.verdict,
    rank: index < 0 ? null : index + 1,
    services: snapshot.ranking.length,
    diagnosis: contenders.some((name) => culprits.includes(name)) ? diagnosisLines(snapshot) : [],
    story: storyOf(snapshot, culprits, labels?.onset),
    progress: progressOf(snapshot),
    picture: await draw(dataDir, frame, view),
  };
}
