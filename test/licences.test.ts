import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/paths.js';

const FREE = /^(?:MIT|MIT-0|ISC|0BSD|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0|Unlicense|MPL-2\.0)$/;
/** libvips is a shared library that can be replaced, and DejaVu has the free Bitstream Vera licence in a file. */
const READ_AND_ACCEPTED = /\/@img\/sharp-|\/dejavu-fonts-ttf$/;

test('every dependency has a licence that costs nothing', () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const doubtful = Object.entries<{ license?: string }>(packages).filter(
    ([path, { license = 'none' }]) =>
      !READ_AND_ACCEPTED.test(path) &&
      !license.split(/ (?:AND|OR) /).every((name) => FREE.test(name.replace(/[()]/g, ''))),
  );
  expect(Object.keys(packages).length).toBeGreaterThan(100);
  expect(doubtful.map(([path, { license }]) => `${path}: ${license}`)).toEqual([]);
});
