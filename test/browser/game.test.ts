import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { serveHere } from '../support/bot.js';
import { become, browserTest, openPage, type } from './support.js';

async function guess(page: Page, service: string) {
  await page.locator('#thread select').selectOption({ label: service });
  await page.getByText(`Your guess is ${service}.`).waitFor();
}

browserTest('three people play a game, each seeing only their own guess until the reveal', async () => {
  const { url, stop } = await serveHere();
  onTestFinished(stop);
  const [host, lead, owner] = [await openPage(url), await openPage(url), await openPage(url)];
  await type(host, '/faultline game guided');
  await host.getByRole('button', { name: 'Pause' }).click();
  await host.getByText('Paused').waitFor();
  for (const time of ['14:00:[23]', '14:00:[45]', '14:01:[12]']) {
    await host.getByRole('button', { name: 'Skip ahead' }).click();
    await host
      .locator('#channel')
      .getByText(new RegExp(`Paused · ${time}`))
      .waitFor();
  }
  await become(lead, 'Incident lead');
  await become(owner, 'Service owner');
  for (const page of [host, lead, owner]) await page.locator('#channel .replies').click();

  await host
    .locator('#thread')
    .getByText(/Evidence · 14:01:/)
    .waitFor();
  await guess(lead, 'inventory');
  await guess(owner, 'gateway');
  await host.locator('#thread').getByRole('button', { name: 'Hint' }).click();
  await host.getByText('Hint 1 of 3').waitFor();
  await guess(host, 'inventory');
  await lead
    .locator('#thread')
    .getByText(/Guessed: @[^,]+, @[^,]+, @/)
    .waitFor();
  expect(await lead.getByText(/Your guess is|Hint 1/).count()).toBe(1);

  for (const page of [lead, owner]) await page.locator('#thread .reaction').click();
  await host.getByText('The culprit was inventory').waitFor();
  const thread = await host.locator('#thread').innerText();
  expect(thread).toMatch(/✅ @[^\n]*lead said inventory[\s\S]*with 1 hint[\s\S]*❌ @[^\n]*owner said gateway/);
  await type(owner, '/faultline leaderboard');
  await lead
    .locator('#channel')
    .getByText(/1 of 1 right/)
    .waitFor();
});
