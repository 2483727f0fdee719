import { existsSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { faultline } from '../support/cli.js';
import { ROOT, scratch } from '../support/paths.js';

const GUIDED = join(ROOT, 'incidents', 'guided');

test('writes a PNG into a new folder, from any working folder, with nothing on stderr', async () => {
  const cwd = scratch();
  const { status, stdout, stderr } = await faultline(
    ['render', GUIDED, 'waterfall', '--at', '90s', '--out', 'new/a.png'],
    { cwd },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(/^new\/a\.png: A request took .*inventory added/);
  expect((await sharp(join(cwd, 'new/a.png')).metadata()).format).toBe('png');
});

test('--json gives the title and alt text, and --neutral leaves the finding out', async () => {
  const out = join(scratch(), 'a.png');
  const { stdout } = await faultline(['render', GUIDED, 'heatmap', '--neutral', '--json', '--out', out]);
  expect(JSON.parse(stdout)).toEqual({
    file: out,
    title: expect.stringMatching(/^Services up to/),
    altText: expect.stringContaining('alphabetical'),
  });
});

test.each([
  [[GUIDED, 'pie'], 2, 'heatmap, scores, map'],
  [[GUIDED, 'map', '--at', 'noon'], 2, 'is not a time'],
  [[GUIDED, 'evidence', '--service', 'kart'], 1, 'No service called "kart"'],
  [[GUIDED, 'map', '--out', 'map.svg'], 2, 'end it in .png'],
  [['no-such-folder', 'map'], 1, 'no-such-folder'],
])('%j fails with one sentence and writes nothing', async (args, expected, message) => {
  const out = join(scratch(), 'a.png');
  const { status, stderr } = await faultline(['render', ...args, '--out', out]);
  expect(status).toBe(expected);
  expect(stderr).toContain(message);
  expect(stderr.trim()).not.toContain('\n');
  expect(existsSync(out)).toBe(false);
});
