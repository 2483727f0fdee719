/** Fuzzes one target in a process of its own, which the test can cap and end: `run.ts TARGET FOLDER`. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../src/common/input-error.js';
import { inputsFrom } from './mutate.js';
import { TARGETS } from './targets.js';

/** Processor time, so that a busy machine does not count. Most inputs take a few milliseconds. */
const MAX_MS = 1500;
const MAX_GROWTH_KB = 512 * 1024;
const MAX_FAULTS = 8;

const [name, folder] = process.argv.slice(2);
const { examples, parse, isBinary = false, runs, stop } = await TARGETS[name](folder);
const seeds = examples.map((example) => Buffer.from(example));
const count = runs * Number(process.env.FUZZ_SCALE ?? 1);
const outcome = { parsed: 0, refused: 0, faults: [] as string[] };
let memory = process.resourceUsage().maxRSS;

function describe(input: Buffer) {
  const text = isBinary ? input.toString('base64') : String(input).replace(/(.{1,12}?)\1{20,}/gs, '«$1…»');
  return JSON.stringify(text.slice(0, 600));
}

for (const input of inputsFrom(seeds, isBinary, count, Number(process.env.FUZZ_SEED ?? 1))) {
  // Some file systems sync a file that is overwritten.
  rmSync(join(folder, 'input'), { force: true });
  writeFileSync(join(folder, 'input'), input);
  const fault = (what: unknown) => outcome.faults.push(`${what}\non ${describe(input)}`);
  const before = process.cpuUsage();
  try {
    await parse(input, join(folder, 'input'));
    outcome.parsed++;
  } catch (error) {
    if (error instanceof InputError) outcome.refused++;
    else fault((error as Error).stack?.slice(0, 600) ?? error);
  }
  const ms = process.cpuUsage(before).user / 1000;
  if (ms > MAX_MS) fault(`${Math.round(ms)} ms`);
  const { maxRSS } = process.resourceUsage();
  if (maxRSS > memory + MAX_GROWTH_KB) {
    fault(`${Math.round(maxRSS / 1024)} MB`);
    memory = maxRSS;
  }
  if (outcome.faults.length >= MAX_FAULTS) break;
}
await stop?.();
console.log(JSON.stringify(outcome));
