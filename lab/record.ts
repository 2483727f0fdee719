/** `npm run lab:record`: one long recording of the shop, with its faults listed, and an incident cut for each. */
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { wholeNumber } from '../src/cli/whole-number.js';
import { captureRecording } from '../src/recorder/capture.js';
import { runLab } from './bot.js';
import { describeExperience } from './customers.js';
import { describeMissing, FAULTS, missingFor } from './faults.js';
import { findInstalled } from './installed.js';
import { choreAt } from './normal-life.js';
import { Shop } from './shop.js';

const FAULT_MS = 60_000;
const CHORE_EVERY_MS = 90_000;
/** A harmless change comes this long before each fault, so that the latest change is often innocent. */
const DECOY_LEAD_MS = 45_000;
/** For the last batches to arrive, and for the last of a fault's harm to pass. */
const SETTLE_MS = 12_000;
const NOTICED_SHARE = 0.05;

const command = new Command('npm run lab:record --')
  .description('record normal life and then faults, as DIR/whole and DIR/incidents/FAULT')
  .argument('<dir>')
  .option('--normal <minutes>', 'of normal life, from the first second', wholeNumber(1, 1440), 10)
  .option('--every <seconds>', 'from one fault to the next', wholeNumber(120, 3600), 240)
  .addOption(
    new Option('--faults <names...>', 'in this order (default: all)').choices([...Object.keys(FAULTS), 'none']),
  )
  .parse();
const { normal, every, faults } = command.opts<{ normal: number; every: number; faults?: string[] }>();
const root = resolve(command.args[0]);
const installed = findInstalled();
const wanted = [...new Set(faults ?? Object.keys(FAULTS))].filter((name) => name !== 'none');
const names = wanted.filter((name) => missingFor(name, installed).length === 0);
if (['whole', 'incidents'].some((part) => existsSync(join(root, part))))
  command.error(`${root} already has a recording. Choose another folder.`);
for (const line of describeMissing(installed)) console.log(line);
console.log(`Recording ${names.length} faults, in about ${Math.ceil(normal + (names.length * every) / 60)} minutes.`);

const until = (time: number): Promise<void> => sleep(Math.max(0, time - Date.now()));
const writeJson = (path: string, value: unknown): Promise<void> =>
  writeFile(path, `${JSON.stringify(value, null, 2)}\n`);

class Take {
  private readonly log = { faults: [] as object[], chores: [] as object[] };
  private calmSince: number;
  private brokenSince?: number;
  private saved?: Promise<void>;

  constructor(
    private readonly shop: Shop,
    private readonly server: string,
    private readonly start: number,
  ) {
    this.calmSince = start;
  }

  async doChore(time: number): Promise<void> {
    await until(time);
    const { name, run } = choreAt(this.log.chores.length);
    this.log.chores.push({ name, time: new Date() });
    await run(this.shop);
  }

  async playFault(name: string, time: number): Promise<void> {
    await until(time);
    const { culprit, mentions, inject } = FAULTS[name];
    this.brokenSince = Date.now();
    const injected = await inject(this.shop);
    const onset = injected.onset ?? Date.now();
    await until(onset + FAULT_MS);
    const cut = Date.now();
    await injected.mend();
    const end = Date.now();
    await sleep(SETTLE_MS);

    const from = this.calmSince;
    this.calmSince = Date.now();
    const [before, during] = [this.shop.customers.experience(from, onset), this.shop.customers.experience(onset, cut)];
    const labels = {
      culprits: [culprit],
      fault: name,
      onset: new Date(onset),
      mentions: [...mentions, ...(injected.mentions ?? [])],
    };
    this.log.faults.push({ ...labels, end: new Date(end), customers: { before, during } });
    this.brokenSince = undefined;
    await captureRecording({ server: this.server }, [from, cut], join(root, 'incidents', name), {
      baseline: 0,
      title: 'An incident in the lab',
      alert: during.failed > NOTICED_SHARE ? 'Customers are seeing error pages.' : 'Customers report delays.',
      beforeCommit: (draft) => writeJson(join(draft, 'labels.json'), labels),
    });
    console.log(`${name}, ${labels.onset.toISOString()} to ${new Date(end).toISOString()}`);
    console.log(`  before: ${describeExperience(before)}\n  during: ${describeExperience(during)}`);
  }

  /** A fault that is under way has no end to list, so the recording then stops before it. */
  save(): Promise<void> {
    this.saved ??= this.saveUntil(this.brokenSince ?? Date.now());
    return this.saved;
  }

  private async saveUntil(end: number): Promise<void> {
    const out = join(root, 'whole');
    await captureRecording({ server: this.server }, [this.start, end], out, {
      baseline: 0,
      title: 'A recording of the lab',
      beforeCommit: (draft) => writeJson(join(draft, 'faults.json'), this.log),
    });
    console.log(`Wrote ${out}: ${describeExperience(this.shop.customers.experience(this.start, end))}`);
  }
}

await runLab(0, async ({ url }, shutdown) => {
  console.log(`The recorder is at ${url}`);
  const start = Date.now();
  const shop = await Shop.open(url, installed);
  shutdown.addLocal(() => shop.close());
  const take = new Take(shop, url, start);
  // After Ctrl-C or a failure, what was recorded until then is still kept.
  shutdown.addLocal(() => take.save());
  const first = Date.now() + normal * 60_000;
  for (let time = Date.now() + CHORE_EVERY_MS; time < first - CHORE_EVERY_MS; time += CHORE_EVERY_MS) {
    await take.doChore(time);
  }
  for (const [place, name] of names.entries()) {
    const time = first + place * every * 1000;
    await take.doChore(time - DECOY_LEAD_MS);
    await take.playFault(name, time);
  }
  await until(first + names.length * every * 1000);
  await take.save();
});
