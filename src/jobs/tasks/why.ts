/** One service's score and its nearest rival's, at a cursor. */
import { InputError } from '../../common/input-error.js';
import { serviceNamed } from '../../incident/service-name.js';
import type { Suspect } from '../../ranking/result.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import type { TaskContext } from '../task.js';

export interface WhyInput extends Moment {
  /** Empty for the leader. */
  service: string;
}

export interface WhyOutput {
  cursor: number;
  /** The verdict in a sentence. */
  verdict: string;
  suspect: Suspect;
  /** Counting from 1. */
  rank: number;
  services: number;
  /** The leader or, for the leader itself, the runner-up. */
  rival: Pick<Suspect, 'service' | 'score' | 'parts'> | null;
}

export async function run(input: WhyInput, { dataDir }: Pick<TaskContext, 'dataDir'>): Promise<WhyOutput> {
  const { snapshot } = await frameAt(dataDir, input);
  const { ranking, cursor } = snapshot;
  if (ranking.length === 0) throw new InputError('No service has been heard from yet.');
  const wanted = input.service ? serviceNamed(input.service, snapshot) : ranking[0].service;
  const index = ranking.findIndex(({ service }) => service === wanted);
  const rival = ranking[index === 0 ? 1 : 0];
  return {
    cursor,
    verdict: snapshot.verdict.summary,
    suspect: ranking[index],
    rank: index + 1,
    services: ranking.length,
    rival: rival ? { service: rival.service, score: rival.score, parts: rival.parts } : null,
  };
}
