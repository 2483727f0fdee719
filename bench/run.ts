import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { type Benchmark, SEED } from './compare.js';

const SUFFIX = '.bench.ts';

const available = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : available;
const unknown = wanted.find((name) => !available.includes(name));
if (unknown) {
  console.error(`There is no benchmark called ${unknown}. Choose from: ${available.join(', ')}.`);
  process.exit(2);
}

const commit = execFileSync('git', ['describe', '--always', '--dirty'], { encoding: 'utf8' }).trim();
const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`commit ${commit}; ${machine}; Node ${process.version}; seed ${SEED}`);

for (const name of wanted) {
  console.log(`\n## ${name}\n\n| work | measured | target | met |\n|---|---|---|---|`);
  const benchmark: Benchmark = await import(`./${name}${SUFFIX}`);
  await benchmark.run(({ work, figure, target = '', met }) =>
    console.log(`| ${work} | ${figure} | ${target} | ${met === undefined ? '' : met ? 'yes' : '**no**'} |`),
  );
}
