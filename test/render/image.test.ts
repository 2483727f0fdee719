import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { svgToPng } from '../../src/render/image.js';
import { textWidth } from '../../src/render/text.js';
import { FONT_FAMILY, PIXEL_RATIO } from '../../src/render/theme.js';
import { ROOT, scratch } from '../support/paths.js';

const TEXT = 'Will illicit mail limit (MW_2) fill /api/v1?';

function svgOf(bold: boolean): string {
  const style = `font-family="${FONT_FAMILY}" font-size="20" font-weight="${bold ? 'bold' : 'normal'}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="700" height="40"><rect width="700" height="40" fill="white"/><text x="10" y="25" ${style}>${TEXT}</text></svg>`;
}

async function expectDejaVu(png: Buffer, bold: boolean) {
  const { info } = await sharp(png).trim().toBuffer({ resolveWithObject: true });
  expect(Math.abs(info.width / PIXEL_RATIO / textWidth(TEXT, { size: 20, bold }) - 1)).toBeLessThan(0.025);
}

test.each([false, true])('text is as wide as it was measured (bold: %s)', async (bold) => {
  await expectDejaVu(await svgToPng(svgOf(bold)), bold);
});

test('text is drawn on a machine with no fonts, from another folder and in a worker thread', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'none.conf'), '<fontconfig><cachedir>cache</cachedir></fontconfig>');
  writeFileSync(
    join(cwd, 'draw.mjs'),
    `import { svgToPng } from '${pathToFileURL(join(ROOT, 'dist/render/image.js'))}';
     process.stdout.write(await svgToPng(${JSON.stringify(svgOf(true))}));`,
  );
  const env = { FONTCONFIG_FILE: join(cwd, 'none.conf') };
  const script = "new worker_threads.Worker('./draw.mjs', { execArgv: [] })";
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script], { cwd, env, encoding: 'buffer' });
  await expectDejaVu(stdout, true);
});
