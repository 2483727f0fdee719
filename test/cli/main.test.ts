import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultline } from '../support/cli.js';
import { ROOT } from '../support/paths.js';

test('--version is the newest in the changelog', async () => {
  const [, newest] = /^## (\d\S+)/m.exec(readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8'))!;
  expect(await faultline(['--version'])).toEqual({ status: 0, stdout: `${newest}\n`, stderr: '' });
});
