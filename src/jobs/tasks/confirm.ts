/** Keeps the culprit that a person confirmed with its incident, which makes it a drill. */

import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '../../common/input-error.js';
import { syncPath } from '../../common/sync-path.js';
import { type Labels, readLabels, writeLabels } from '../../incident/labels.js';
import { serviceNamed } from '../../incident/service-name.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { deployHappening } from '../../snapshot/story.js';
import type { Findings } from '../../store/precedents.js';
import type { TaskContext } from '../task.js';

export interface ConfirmInput extends Moment {
  /** As it was typed. */
  service: string;
  /** Set for an incident that belongs to the operator: the answer then goes with a copy, made here. */
  copyTo?: string;
  /** Whether to leave things as they are if another answer is recorded. */
  askFirst?: boolean;
}

export interface ConfirmOutput {
  service: string;
  /** The incident folder that now has the answer. */
  dir: string;
  /** The answer that the incident had before, if that was another. */
  replaced: string[];
  /** Nothing was written, because of `askFirst`. */
  isContested?: boolean;
  findings: Findings;
}

/** The copy appears whole or not at all. Folders are made anew, since a copied read-only one could not be written to. */
async function copyWithLabels(from: string, to: string, labels: Labels): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  const draft = await mkdtemp(join(dirname(to), '.confirming-'));
  try {
    for (const name of await readdir(from, { recursive: true })) {
      if (name === 'labels.json' || !(await stat(join(from, name))).isFile()) continue;
      await mkdir(dirname(join(draft, name)), { recursive: true });
      await copyFile(join(from, name), join(draft, name), constants.COPYFILE_FICLONE);
    }
    await writeLabels(draft, labels);
    for (const name of ['.', ...(await readdir(draft, { recursive: true }))]) await syncPath(join(draft, name));
    await rename(draft, to);
    await syncPath(dirname(to));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

function findingsOn(service: string, { ranking, deployments, impact }: Snapshot): Findings {
  const [since, until] = [impact?.since ?? Infinity, impact?.recoveredAt ?? -Infinity];
  const cure = deployments.findLast(
    (each) => each.service === service && each.anomalyAt === null && each.time > since && each.time <= until,
  );
  return {
    what: ranking.find((suspect) => suspect.service === service)?.explanation?.what ?? null,
    remedy: cure ? `It recovered after ${deployHappening(cure).headline}.` : null,
  };
}

/** Records a person's answer. The labels get nothing of the engine's, or the evaluation would mark its own work. */
export async function run(
  { service: typed, copyTo, askFirst, ...moment }: ConfirmInput,
  context: TaskContext,
): Promise<ConfirmOutput> {
  const { snapshot } = await frameAt(context.dataDir, moment);
  const service = serviceNamed(typed, snapshot);
  const findings = findingsOn(service, snapshot);
  const before = await readLabels(moment.dir);
  if (before?.culprits.includes(service)) return { service, findings, dir: moment.dir, replaced: [] };
  if (before && askFirst) return { service, findings, dir: moment.dir, replaced: [], isContested: true };
  const labels = { culprits: [service], onset: before?.onset };
  if (!copyTo) {
    await writeLabels(moment.dir, labels);
    return { service, findings, dir: moment.dir, replaced: before?.culprits ?? [] };
  }
  if (existsSync(copyTo)) {
    // An earlier try of this task made it, unless an import took the name meanwhile.
    const [ours, theirs] = await Promise.all([moment.dir, copyTo].map((dir) => readFile(join(dir, 'incident.json'))));
    if (!ours.equals(theirs)) throw new InputError('Another incident took the name for the copy. Try again.');
    await writeLabels(copyTo, labels);
  } else await copyWithLabels(moment.dir, copyTo, labels);
  return { service, findings, dir: copyTo, replaced: before?.culprits ?? [] };
}
