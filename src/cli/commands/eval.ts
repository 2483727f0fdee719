import { type Command, InvalidArgumentError } from 'commander';
import { InputError } from '../../common/input-error.js';
import { findIncidents } from '../../evaluation/find-incidents.js';
import { evaluationText } from '../../evaluation/report.js';
import { tally } from '../../evaluation/tally.js';
import type { QuietTrial } from '../../evaluation/trial.js';
import { runQuietTrial, runTrial, type Trial } from '../../evaluation/trial.js';
import { openIncident } from '../../incident/incident.js';
import { readLabels } from '../../incident/labels.js';
import { printable } from '../ranking-output.js';

function parseShare(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (!(share >= 0 && share <= 1)) throw new InvalidArgumentError('Give a share such as 0.9 or 90%.');
  return share;
}

function fail(message: string): void {
  console.error(`faultline: ${message}`);
  process.exitCode = 1;
}

async function evaluate(roots: string[], { json, minTop1 }: { json?: boolean; minTop1?: number }): Promise<void> {
  const dirs = await findIncidents(roots);
  const trials: Trial[] = [];
  const quiet: QuietTrial[] = [];
  for (const [index, dir] of dirs.entries()) {
    if (process.stderr.isTTY) process.stderr.write(`${index + 1} of ${dirs.length}\r`);
    try {
      const labels = await readLabels(dir);
      if (labels?.culprits.length) trials.push(await runTrial(await openIncident(dir), labels));
      else quiet.push(await runQuietTrial(await openIncident(dir)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      fail(error.message);
    }
  }
  if (trials.length + quiet.length === 0) throw new InputError(`No incident under ${roots.join(', ')} could be read.`);
  if (minTop1 !== undefined && trials.length === 0)
    throw new InputError(`No incident under ${roots.join(', ')} has a labels.json that names a culprit.`);
  const evaluation = tally(trials, quiet);
  console.log(json ? JSON.stringify(evaluation) : printable(evaluationText(evaluation)));
  const { top1 } = evaluation.scorers.default;
  if (minTop1 !== undefined && top1 < minTop1 * trials.length)
    fail(`The culprit came first in ${top1} of ${trials.length}, under the ${minTop1} required.`);
}

export function define(command: Command): void {
  command
    .description('measure each scorer on labelled incidents, and count false alarms on those with no culprit')
    .argument('<dir...>', 'incident folders, or folders that hold them')
    .option(
      '--min-top1 <share>',
      'exit with 1 if the default scorer has the culprit first less often than this',
      parseShare,
    )
    .option('--json', 'print the figures as JSON')
    .action(evaluate);
}
