import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { dataFolder } from '../support/bot.js';
import { ROOT, scratch } from '../support/paths.js';
import { TARGETS } from './targets.js';

const PATIENCE_MS = 180_000 * Number(process.env.FUZZ_SCALE ?? 1);

test.each(Object.keys(TARGETS))(
  '%s: damaged input gives a result or an InputError, within the caps',
  async (name) => {
    const folder = name === 'command arguments' ? dataFolder() : scratch();
    const args = ['--import', 'tsx', '--max-old-space-size=512', 'test/fuzz/run.ts', name, folder];
    const options = { cwd: ROOT, timeout: PATIENCE_MS, killSignal: 'SIGKILL' as const };
    const { stdout } = await promisify(execFile)(process.execPath, args, options).catch((cause) => {
      const input = readFileSync(join(folder, 'input')).toString('base64');
      throw new Error(`It hung or died on this input, in base64: ${input}`, { cause });
    });
    const { parsed, faults } = JSON.parse(stdout);
    expect(faults).toEqual([]);
    // Otherwise the examples have gone stale, and nothing past the first check is being tried.
    expect(parsed).toBeGreaterThan(25);
  },
  PATIENCE_MS + 10_000,
);
