import { join } from 'node:path';
import { Command, Option } from 'commander';
import { wholeNumber } from '../src/cli/whole-number.js';
import { InputError } from '../src/common/input-error.js';
import { SHAPES, type Shape, writeShape } from './shapes.js';

const command = new Command('write-shapes')
  .description('Write generated incidents of each shape, as DIR/SHAPE-SEED')
  .argument('<dir>')
  .option('--seeds <count>', 'how many of each shape', wholeNumber(1, 1e6), 10)
  .option('--first <seed>', 'the first seed', wholeNumber(0, 1e9), 1)
  .addOption(new Option('--shapes <names...>', 'only these shapes').choices(SHAPES))
  .parse();

const [dir] = command.args;
const { seeds, first, shapes = SHAPES } = command.opts<{ seeds: number; first: number; shapes?: Shape[] }>();
try {
  for (const shape of shapes) {
    for (let seed = first; seed < first + seeds; seed++) await writeShape(shape, seed, join(dir, `${shape}-${seed}`));
  }
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  command.error(error.message);
}
console.log(`Wrote ${shapes.length * seeds} incidents to ${dir}`);
