/** The answer. Only the reveal and the evaluation may import this; a test holds that. */
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../common/input-error.js';
import { readJsonObject, timeField } from './manifest.js';

export interface Labels {
  culprits: string[];
  fault?: string;
  onset?: number;
  /** A good diagnosis has a word from each list. */
  mentions?: string[][];
}

export async function readLabels(dir: string): Promise<Labels | null> {
  const path = join(dir, 'labels.json');
  const json = await readJsonObject(path);
  if (!json) return null;
  const culprits = typeof json.culprits === 'string' ? [json.culprits] : json.culprits;
  if (!Array.isArray(culprits) || culprits.some((name) => typeof name !== 'string')) {
    throw new InputError(`${path}: "culprits" must be a list of service names.`);
  }
  const labels: Labels = { culprits };
  if (json.fault) labels.fault = String(json.fault);
  if (json.onset) labels.onset = timeField(path, 'onset', json.onset);
  if (json.mentions) {
    const isWords = (words: unknown): boolean =>
      Array.isArray(words) && words.every((word) => typeof word === 'string');
    if (!Array.isArray(json.mentions) || !json.mentions.every(isWords))
      throw new InputError(`${path}: "mentions" must be a list of lists of words.`);
    labels.mentions = json.mentions;
  }
  return labels;
}

export async function writeLabels(dir: string, { culprits, fault, onset, mentions }: Labels): Promise<void> {
  const json = { culprits, fault, onset: onset === undefined ? undefined : new Date(onset).toISOString(), mentions };
  await writeFileAtomic(join(dir, 'labels.json'), `${JSON.stringify(json, null, 2)}\n`);
}
