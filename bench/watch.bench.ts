/** `faultline watch` on a day of 50 services with one fault, beside `faultline rank` on the same. */
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Draft } from '../generator/draft.js';
import { spansPerRequest } from '../generator/fleet.js';
import { Random } from '../generator/random.js';
import { DAY, MINUTE, SECOND } from '../generator/scenario.js';
import { writeScenario } from '../generator/write-scenario.js';
import { alternate, type Result, ratioResult, SEED } from './compare.js';

const BIN = fileURLToPath(new URL('../bin/faultline.js', import.meta.url));
const SERVICES = 50;
const SPANS = 1_500_000;

async function writeDay(dir: string, isTraced: boolean): Promise<void> {
  const outline = { fleet: SERVICES, durationMs: DAY, sampleMs: MINUTE, style: 'plain', mostReplicas: 2 } as const;
  const draft = new Draft(new Random(`day ${SEED}`), { ...outline, spans: isTraced, logs: isTraced });
  const { scenario } = draft;
  scenario.requestsPerSecond = SPANS / spansPerRequest(scenario.fleet) / (DAY / SECOND);
  scenario.tracedShare = Number(isTraced);
  scenario.loggedShare = 0.2;
  const from = 0.7 * DAY;
  draft.strike('slow', { from, until: from + 10 * MINUTE, rampMs: SECOND, strength: 0.8 });
  await writeScenario(dir, scenario, { title: 'A day' });
}

export async function run(report: (result: Result) => void): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  try {
    for (const isTraced of [true, false]) {
      const dir = join(scratch, `${isTraced}`);
      await writeDay(dir, isTraced);
      const command = (name: string) => (): unknown => execFileSync(process.execPath, [BIN, name, dir, '--json']);
      const ms = await alternate({ watch: command('watch'), rank: command('rank') }, 1);
      const signals = isTraced ? 'spans, logs and metrics' : 'metrics only';
      report(
        ratioResult(`\`watch\` on a day of ${SERVICES} services, ${signals}, beside \`rank\``, ms.watch, ms.rank, 3),
      );
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
