/** Records labelled incidents, each from a fresh shop: `npx tsx lab/record.ts DIR [NAME...]`. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import type { Shutdown } from '../src/cli/shutdown.js';
import { writeLabels } from '../src/incident/labels.js';
import { captureRecording } from '../src/recorder/capture.js';
import { runLab } from './bot.js';
import { describeExperience, type Experience } from './customers.js';
import { FAULTS } from './faults.js';
import { SCENARIOS, type Scenario } from './scenarios.js';
import { Shop } from './shop.js';

/** Left out of the incident: a service that has just started is slow. */
const WARM_UP_MS = 12_000;
const LENGTH_MS = 100_000;
const DECOY_LEAD_MS = 10_000;
/** For the last batches to arrive. */
const SETTLE_MS = 4000;
const NOTICED_SHARE = 0.05;

/** From what customers saw, so that it is true and knows nothing of the cause. */
function alertOf({ failed, incomplete }: Experience): string {
  if (failed > NOTICED_SHARE) return 'Customers are seeing error pages.';
  return incomplete > NOTICED_SHARE ? 'Customers report pages with parts missing.' : 'Customers report slow pages.';
}

async function record(scenario: Scenario, server: string, out: string, shutdown: Shutdown): Promise<void> {
  const { name, culprit, fault, calmSeconds, decoy } = scenario;
  const shop = await Shop.open(server);
  shutdown.add(() => shop.close());
  const from = Date.now() + WARM_UP_MS;
  const to = from + LENGTH_MS;
  const until = (time: number): Promise<void> => sleep(Math.max(0, time - Date.now()));
  await until(from + calmSeconds * 1000 - DECOY_LEAD_MS);
  if (decoy) await shop.deploy(decoy);
  await until(from + calmSeconds * 1000);
  const onset = await FAULTS[fault].inject(shop, culprit);
  await until(to + SETTLE_MS);
  await shop.close();

  const [before, after] = [shop.customers.experience(from, onset), shop.customers.experience(onset, to)];
  await captureRecording({ server }, [from, to], out, {
    baseline: 0,
    title: `Lab incident ${SCENARIOS.indexOf(scenario) + 1}`,
    alert: alertOf(after),
    beforeCommit: (draft) => writeLabels(draft, { culprits: [culprit], fault: FAULTS[fault].label, onset }),
  });
  console.log(`${name}\n  before: ${describeExperience(before)}\n  after:  ${describeExperience(after)}`);
}

const command = new Command('lab/record.ts')
  .argument('<dir>', 'where the incident folders go')
  .argument('[names...]', 'which to record (default: all)')
  .parse();
const [dir, ...names] = command.args;
const root = resolve(dir);
const known = SCENARIOS.map(({ name }) => name);
for (const name of names.length > 0 ? names : known) {
  if (!known.includes(name)) command.error(`There is no scenario ${name}. There are ${known.join(', ')}.`);
  if (existsSync(join(root, name))) command.error(`${join(root, name)} exists, and a recording cannot be made twice.`);
}

await runLab(0, async ({ url }, shutdown) => {
  for (const scenario of SCENARIOS.filter(({ name }) => names.length === 0 || names.includes(name)))
    await record(scenario, url, join(root, scenario.name), shutdown);
});
