import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath) console.warn('Skipping the browser tests: there is no chromium on the PATH.');

/** `test`, skipped where there is no browser. */
export const browserTest = test.skipIf(!executablePath);

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Opens a tab of its own. The test fails if the page throws, or asks for anything from another address. */
export async function openPage(url: string, viewport = { width: 1360, height: 860 }): Promise<Page> {
  browser ??= chromium.launch({ executablePath });
  const page = await (await browser).newPage({ viewport });
  const problems: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => {
    const target = new URL(request.url());
    if (target.protocol !== 'data:' && target.host !== new URL(url).host) problems.push(`Asked for ${target}`);
  });
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Types into the channel's message box, or the open thread's, and presses Enter. */
export async function type(page: Page, text: string, pane: 'channel' | 'thread' = 'channel') {
  await page.locator('#channels [aria-current]').waitFor({ state: 'attached' });
  await page.locator(`#${pane} textarea`).fill(text);
  await page.keyboard.press('Enter');
}

/** Changes who this tab is, by role, such as `Incident lead`. */
export async function become(page: Page, role: string) {
  await page.locator('#person').selectOption({ label: role });
}
