import { once } from 'node:events';
import { basename } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readLabels } from '../../src/incident/labels.js';
import { dataFolder, GUIDED, launch } from '../support/bot.js';
import { shared } from '../support/paths.js';
import { browserTest, openPage, type } from './support.js';

const incident = shared('incidents/boutique-06d9b9') ?? GUIDED;

browserTest('an incident plays in the practice channel, through a kill -9, to the reveal', async () => {
  const data = dataFolder();
  async function serve(port: string) {
    const { child, output } = await launch(['serve', '--port', port, '--data', data, '--incidents', incident]);
    const exited = once(child, 'exit');
    const kill = async () => void (await Promise.all([exited, child.kill('SIGKILL')]));
    onTestFinished(kill);
    return { url: new URL(/channel is at (\S+)/.exec(output())![1]), kill };
  }
  const first = await serve('0');
  const page = await openPage(first.url.href);
  await type(page, `/faultline replay ${basename(incident)} 20x`);
  const root = page.locator('#channel .message');
  const replies = page.locator('#thread .message:not(:first-child)');
  await replies.first().waitFor();

  await first.kill();
  await page.getByText('faultline has stopped').waitFor();
  await serve(first.url.port);
  await replies.getByText("The engine's verdict", { exact: true }).waitFor();
  const charts = replies.locator('.picture img');
  const undrawn = (images: HTMLImageElement[]) => images.filter((each) => !each.naturalWidth).map((each) => each.src);
  await expect.poll(() => charts.evaluateAll(undrawn), { timeout: 30_000 }).toEqual([]);
  expect(await charts.count()).toBeGreaterThan(1);
  const told = await replies.allInnerTexts();
  expect(told).toEqual([...new Set(told)]);
  expect(told.join()).not.toContain('The culprit was');

  await root.getByRole('button', { name: ':mag: 1' }).click();
  const answer = await replies.filter({ hasText: 'The culprit was' }).innerText();
  expect(answer).toContain((await readLabels(incident))!.culprits[0]);
});
