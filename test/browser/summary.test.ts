import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { readManifest } from '../../src/incident/manifest.js';
import { USERS } from '../../src/practice/directory.js';
import { GUIDED, serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { browserTest, openPage, type } from './support.js';

const SAID: Record<number, string> = {
  120: 'Should we roll back?',
  230: "Yes, let's roll back inventory",
  410: 'Rolled back to the previous version',
  480: 'Latency is back to normal',
  499: 'Action items:\n- alert on memory growth\n- add a canary <script>alert(1)</script>',
};

browserTest('a 500-message thread is summarised, and its lines lead back to their messages', async () => {
  const { slack, url, stop } = await serveHere();
  onTestFinished(stop);
  const { start } = await readManifest(GUIDED);
  const root = slack.post('Checkout is timing out for customers', { user: USERS.support, at: start + 75_000 });
  for (let index = 1; index < 500; index++) {
    const user = [USERS.onCall, USERS.owner, USERS.lead][index % 3];
    slack.post(SAID[index] ?? `Checking dashboard ${index}`, {
      user,
      thread: root.ts,
      at: start + 75_000 + index * 2000,
    });
  }

  const page = await openPage(url);
  await page.getByRole('button', { name: '499 replies' }).click();
  await page.locator('#channel .message').hover();
  await page.locator('#channel').getByLabel('Reactions and shortcuts').click();
  await page
    .locator('#more')
    .getByRole('button', { name: /Summari/ })
    .click();
  await page.getByText('Read the whole thread: 500 messages').waitFor();
  await page.getByLabel('Link an incident').selectOption({ label: 'guided' });

  const summary = page.locator('#thread .message', { hasText: 'Cause (likely)' });
  expect(await summary.innerText()).toMatch(/inventory.*first report, by Support agent.*Rolled back.*canary <script>/s);
  await page.locator('#thread .file').nth(1).waitFor();
  const postmortem = await (
    await page.request.get(url + (await page.locator('#thread .file').last().getAttribute('href')))
  ).text();
  expect(postmortem).toMatch(
    /\| Deploy \|.*\| Noticed \|.*\| Mitigation \| Incident lead \|.*\| Resolved \|.*alert on memory/s,
  );
  expect(postmortem.split('## The rest of the thread')[0]).not.toMatch(/dashboard|Should we/);

  await summary.locator('.context', { hasText: 'Mitigation' }).getByRole('link').click();
  expect(await page.locator('.message:focus').innerText()).toContain(SAID[410]);
  await type(page, '@faultline culprit inventory', 'thread');
  await page.getByText('confirmed the culprit').waitFor();
});

browserTest('the HTML report rewinds its map, heatmap and ranking, offline', async () => {
  const out = join(scratch(), 'report.html');
  expect((await faultline(['report', GUIDED, '--out', out])).status).toBe(0);
  const page = await openPage(pathToFileURL(out).href, { width: 390, height: 800 });
  const shown = () =>
    page.locator('.frame:visible').evaluate((frame) => ({
      pictures: [...frame.querySelectorAll('img')].filter((image) => image.naturalWidth > 0).map((image) => image.src),
      abnormal: frame.querySelector('tr:has(.abnormal) th')?.textContent,
    }));
  const end = await shown();
  expect(await page.locator('.frame:visible .fact:visible').first().innerText()).toContain('memory use rose to');
  await page.getByLabel('Time').fill('6');
  const early = await shown();
  expect([early.abnormal, end.abnormal]).toEqual([undefined, 'inventory']);
  expect(new Set([...early.pictures, ...end.pictures]).size).toBe(4);
  await page
    .getByRole('row', { name: /Deploy/ })
    .first()
    .getByRole('button')
    .click();
  expect(await page.locator('output').textContent()).toContain('40 s in');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
