import { InputError } from '../../engine/input-error.js';
import type { Suspect } from '../../engine/snapshot.js';
import { didYouMean } from '../../incident/catalogue.js';
import { type Moment, sight } from '../playbacks.js';
import type { TaskContext } from '../task.js';

export interface WhyInput extends Moment {
  /** Empty for the leader. */
  service: string;
}

export interface WhyOutput {
  cursor: number;
  suspect: Suspect;
  /** Counting from 1. */
  rank: number;
  services: number;
  /** The leader or, for the leader itself, the runner-up. */
  rival: Pick<Suspect, 'service' | 'score' | 'parts'> | null;
}

export async function run(input: WhyInput, { dataDir }: TaskContext): Promise<WhyOutput> {
  const { ranking, cursor } = (await sight(dataDir, input)).snapshot;
  if (ranking.length === 0) throw new InputError('No service has been heard from yet.');
  const names = ranking.map(({ service }) => service);
  const wanted = input.service || names[0];
  const index = names.includes(wanted)
    ? names.indexOf(wanted)
    : names.findIndex((name) => name.toLowerCase() === wanted.toLowerCase());
  if (index < 0) throw new InputError(`There is no service called "${wanted}" so far.${didYouMean(wanted, names)}`);
  const rival = ranking[index === 0 ? 1 : 0];
  return {
    cursor,
    suspect: ranking[index],
    rank: index + 1,
    services: ranking.length,
    rival: rival ? { service: rival.service, score: rival.score, parts: rival.parts } : null,
  };
}
