/** `faultline report` on 5,000 services with one fault, beside `faultline rank` on the same. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Draft } from '../generator/draft.js';
import { Random } from '../generator/random.js';
import { MINUTE, SECOND } from '../generator/scenario.js';
import { writeScenario } from '../generator/write-scenario.js';
import { costOf } from './command-cost.js';
import { type Result, ratioResult, SEED } from './compare.js';

const SERVICES = 5000;
const MAX_MEGABYTES = 700;

async function writeFleet(dir: string): Promise<void> {
  const outline = { fleet: SERVICES, durationMs: 30 * MINUTE, sampleMs: 15 * SECOND, style: 'plain' } as const;
  const draft = new Draft(new Random(`fleet ${SEED}`), { ...outline, mostReplicas: 1 });
  draft.strike('cpu', { from: 20 * MINUTE, rampMs: SECOND, strength: 0.8 });
  await writeScenario(dir, draft.scenario, { title: 'A large fleet' });
}

export async function run(report: (result: Result) => void): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  try {
    const dir = join(scratch, 'incident');
    await writeFleet(dir);
    const rank = costOf('rank', dir, '--json');
    for (const file of ['report.md', 'report.html']) {
      const { cpuMs, megabytes } = costOf('report', dir, '--out', join(scratch, file));
      report(ratioResult(`CPU time of ${file} on ${SERVICES} services, beside \`rank\``, cpuMs, rank.cpuMs, 1.5));
      report({
        work: 'Its peak memory',
        figure: `${megabytes} MB, and ${rank.megabytes} MB for \`rank\``,
        target: `at most ${MAX_MEGABYTES} MB`,
        met: megabytes <= MAX_MEGABYTES,
      });
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
