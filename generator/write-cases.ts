/** `npm run cases`: writes the simulated cases as incident folders, for `faultline eval` or `rank`. */
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { wholeNumber } from '../src/cli/whole-number.js';
import { InputError } from '../src/common/input-error.js';
import { CASES } from './cases/all.js';
import { simulateCase, writeCase } from './cases/case.js';

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const listing = CASES.map(({ name, about, strength }) => `  ${name}: ${about}. Strength ${strength.join(', ')}`);
const command = new Command('npm run cases --')
  .description('Write simulated cases, as OUT/faults/NAME-SEED and OUT/healthy/NAME-SEED')
  .argument('<out>')
  .option('--seeds <count>', 'how many of each case', wholeNumber(1, 1000), 2)
  .addOption(new Option('--only <names...>', 'only these cases').choices(CASES.map(({ name }) => name)))
  .option('--size <requests>', 'how many requests users make while the trouble lasts', wholeNumber(1, 20_000))
  .option('--strength <number>', "how bad it is, in the case's own measure", positive)
  .addHelpText('after', `\nCases:\n${listing.join('\n')}`)
  .parse();

const [out] = command.args;
const { seeds, only, size, strength } = command.opts<{
  seeds: number;
  only?: string[];
  size?: number;
  strength?: number;
}>();
if (strength !== undefined && !only)
  command.error('Each case measures strength in its own way, so --strength needs --only.');
const chosen = CASES.filter(({ name }) => only?.includes(name) ?? true);
try {
  for (const kind of chosen) {
    for (let seed = 1; seed <= seeds; seed++) {
      const simulated = simulateCase(kind, { seed, size, strength });
      await writeCase(join(out, simulated.labels ? 'faults' : 'healthy', `${kind.name}-${seed}`), simulated);
    }
  }
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  command.error(error.message);
}
console.log(`Wrote ${chosen.length * seeds} incidents to ${out}`);
