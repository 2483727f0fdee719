/** `npm run lab:score`: back-tests the watch on recordings of the lab, with the command that users have. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { InputError } from '../src/common/input-error.js';
import { readJsonObject, readManifest } from '../src/incident/manifest.js';
import { type BackTest, describeScorecard, score } from './scorecard.js';

const BIN = join(import.meta.dirname, '..', 'bin', 'faultline.js');

const time = z.iso.datetime({ offset: true }).transform(Date.parse);
const culprits = z.array(z.string());
const FAULT_LIST = z.object({ faults: z.array(z.object({ fault: z.string(), culprits, onset: time, end: time })) });
const THREADS = z.array(z.object({ opened: time, culprits }));

async function backTest(dir: string): Promise<BackTest> {
  const { start, end } = await readManifest(dir);
  const path = join(dir, 'faults.json');
  const json = await readJsonObject(path);
  if (!json) throw new InputError(`${dir} has no faults.json. Give the folder \`whole\` that lab:record wrote.`);
  const list = FAULT_LIST.safeParse(json);
  if (!list.success) throw new InputError(`${path}: ${z.prettifyError(list.error)}`);
  const watch = spawnSync(process.execPath, [BIN, 'watch', dir, '--json'], { encoding: 'utf8' });
  if (watch.status !== 0) throw new InputError(`faultline watch ${dir} failed: ${watch.stderr.trim()}`);
  const faults = list.data.faults.sort((a, b) => a.onset - b.onset);
  return { start, end, faults, threads: THREADS.parse(JSON.parse(watch.stdout)) };
}

const command = new Command('npm run lab:score --')
  .description('score `faultline watch` on recordings of the lab')
  .argument('<dirs...>', 'incident folders, each with a faults.json')
  .parse();
try {
  const tests: BackTest[] = [];
  for (const dir of command.args) tests.push(await backTest(dir));
  console.log(describeScorecard(score(tests)));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  command.error(error.message);
}
