import { expect, vi } from 'vitest';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { button, menu, practiceWithApp, practiceWithClient, section } from '../practice/support.js';
import { become, browserTest, openPage, type } from './support.js';

const channel = CHANNELS.public;
const hints = [{ text: '/faultline replay [incident]', description: 'Play an incident' }];

browserTest('a newcomer starts from the welcome, sees the thread open, and uses every kind of control', async () => {
  const { app, client, practice } = await practiceWithApp({
    hints,
    shortcuts: [{ callbackId: 'sum', name: 'Sum up' }],
  });
  const heard: string[] = [];
  app.command('/faultline', async ({ ack, command }) => {
    await ack(`You asked for ${command.text}`);
    const blocks = [{ type: 'actions', elements: [button('pause', 'Pause'), menu('guess', ['cart', 'db'])] }];
    const { ts } = await client.chat.postMessage({ channel, text: 'root', blocks });
    await client.chat.postMessage({ channel, thread_ts: ts, text: '*cart* is `slow`' });
  });
  app.action(/./, async ({ ack, action, body }: any) => {
    heard.push(`${body.user.id} ${action.selected_option?.value ?? action.action_id}`);
    await ack();
  });
  app.shortcut('sum', async ({ ack }) => {
    heard.push('sum');
    await ack();
  });
  app.event('reaction_added', async ({ event }) => void heard.push(event.reaction));

  const page = await openPage(practice.url);
  await page.getByRole('button', { name: 'Play an incident' }).click();
  expect(await page.locator('#thread .block strong').textContent()).toBe('cart');
  expect(await page.locator('.ephemeral .block').textContent()).toBe('You asked for replay');
  await page.locator('#channel').getByRole('button', { name: 'Pause' }).click();
  await become(page, 'Support agent');
  expect(await page.locator('.ephemeral').count()).toBe(0);
  expect(await page.locator('#channels').textContent()).not.toContain('security');
  await page.locator('#channel').getByLabel('Choose').selectOption('db');
  for (const item of ['React with :mag:', 'Sum up']) {
    await page.locator('#thread .message').last().hover();
    await page.locator('#thread').getByLabel('Reactions and shortcuts').last().click();
    await page.getByRole('button', { name: item }).click();
  }
  await page.locator('#thread .reaction[aria-pressed=true]').waitFor();
  await vi.waitFor(() => expect(heard).toEqual([`${USERS.onCall} pause`, `${USERS.support} db`, 'mag', 'sum']), 60_000);
});

browserTest('text stays text, and fits a phone', async () => {
  const { client, practice } = await practiceWithClient();
  const typed = `<script>alert(1)</script> <img src=x> <!channel> &amp; snake_case_name ${'x'.repeat(200)}`;
  const page = await openPage(practice.url, { width: 375, height: 700 });
  await type(page, typed);
  expect(await page.locator('.message .block').textContent()).toBe(typed);
  await client.chat.postMessage({ channel, text: 'x', blocks: [section('<javascript:alert(1)|press here>')] });
  await page.getByText('press here').waitFor();
  expect(await page.locator('.block :is(script, img, a, em, .mention)').count()).toBe(0);
  expect(await page.locator('#channel .scroller').evaluate((box) => box.scrollWidth)).toBe(375);
});

browserTest('an edit leaves a menu in use alone', async () => {
  const { client, practice } = await practiceWithClient();
  const blocks = (time: string) => [section(time), { type: 'actions', elements: [menu('speed', ['slow', 'fast'])] }];
  const { ts } = await client.chat.postMessage({ channel, text: 'x', blocks: blocks('0:01') });
  const page = await openPage(practice.url);
  await page.getByLabel('Choose').focus();
  await client.chat.update({ channel, ts: ts!, text: 'x', blocks: blocks('0:02') });
  await page.getByText('0:02').waitFor();
  expect(await page.locator('select:focus').getAttribute('data-action')).toBe('speed');
});

browserTest('a dropped file goes with the next message, and a refused command comes back to the box', async () => {
  const { driver, practice } = await practiceWithClient();
  const root = driver.post('root');
  const page = await openPage(`${practice.url}/archives/${channel}/p${root.ts.replace('.', '')}`);
  await type(page, '/faultline replay', 'thread');
  await page.getByText('no slash commands in threads').waitFor();
  expect(await page.getByRole('textbox', { name: 'Reply' }).inputValue()).toBe('/faultline replay');

  const dataTransfer = await page.evaluateHandle(() => {
    const dragged = new DataTransfer();
    dragged.items.add(new File(['a,b'], 'cpu été.csv'));
    return dragged;
  });
  await page.dispatchEvent('#thread', 'drop', { dataTransfer });
  await type(page, 'here it is', 'thread');
  await page.locator('#thread .file').waitFor();
  expect(await driver.filesOf(driver.replies(root)[0])).toMatchObject([
    { name: 'cpu été.csv', bytes: Buffer.from('a,b') },
  ]);
});
