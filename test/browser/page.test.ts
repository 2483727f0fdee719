import sharp from 'sharp';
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

const PHONE = { width: 375, height: 700 };
const threadUrl = (url: string, ts: string) => `${url}/archives/${channel}/p${ts.replace('.', '')}`;

browserTest('on a phone, what lands out of sight is pointed out, and a private answer opens no thread', async () => {
  const { client, practice } = await practiceWithClient();
  const ts = (await client.chat.postMessage({ channel, text: 'root\n'.repeat(60) })).ts!;
  const page = await openPage(threadUrl(practice.url, ts), PHONE);
  await page.locator('#thread .message').evaluate((root) => root.scrollIntoView());
  await client.chat.postMessage({ channel, thread_ts: ts, text: 'a chart' });
  await page.getByRole('button', { name: '1 new reply' }).click();
  expect((await page.getByText('a chart').boundingBox())!.y).toBeLessThan(PHONE.height);
  expect(await page.locator('#unseen').isVisible()).toBe(false);

  await client.chat.postEphemeral({ channel, user: USERS.onCall, text: 'Hint 1' });
  await page.getByRole('button', { name: 'Only for you: Hint 1' }).click();
  expect(await page.locator('#channel .ephemeral').isVisible()).toBe(true);
  await type(page, 'thanks');
  await client.chat.postEphemeral({ channel, thread_ts: ts, user: USERS.onCall, text: 'Hint 2' });
  await page.getByRole('button', { name: 'Only for you: Hint 2' }).waitFor();
  expect(await page.locator('#thread').isVisible()).toBe(false);
});

browserTest('on a phone, a chart really is enlarged, and Back undoes one step at a time', async () => {
  const { driver, practice } = await practiceWithClient();
  const png = await sharp({ create: { width: 1200, height: 700, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  driver.upload({ 'chart.png': png }, 'look', { thread: driver.post('root').ts });
  const page = await openPage(practice.url, PHONE);
  for (const name of ['security', 'incidents', '1 reply']) await page.getByRole('button', { name }).click();
  const enlarge = () => page.getByTitle('Enlarge').click();
  await enlarge();
  expect((await page.locator('#zoom img').boundingBox())!.width).toBeGreaterThan(2 * PHONE.width);
  await page.goBack();
  await page.locator('#zoom').waitFor({ state: 'hidden' });
  await enlarge();
  await page.getByLabel('Close chart').click();
  await expect.poll(() => page.evaluate(() => history.state), { timeout: 60_000 }).toBeNull();
  expect(await page.locator('#thread').isVisible()).toBe(true);
  await page.goBack();
  await page.locator('#thread').waitFor({ state: 'hidden' });
  await page.goBack();
  await page.locator('#channels [aria-current]', { hasText: 'security' }).waitFor();
});

browserTest('a draft and its files stay with their channel, thread and person', async () => {
  const { driver, practice } = await practiceWithClient();
  for (const text of ['one', 'two']) driver.post('reply', { thread: driver.post(text).ts });
  const page = await openPage(practice.url);
  const open = (name: string) => page.getByRole('button', { name }).click();
  const draft = async (pane = 'channel') => [
    await page.locator(`#${pane} textarea`).inputValue(),
    await page.locator(`#${pane} .attached`).textContent(),
  ];
  await open('security');
  await page.locator('#channel textarea').fill('the leaked key');
  await page.setInputFiles('#channel [type=file]', { name: 'keys.log', mimeType: 'text/plain', buffer: Buffer.of(1) });
  await open('incidents');
  expect(await draft()).toEqual(['', '']);
  await page.locator('.replies').first().click();
  await page.locator('#thread textarea').fill('for the first thread');
  await page.locator('.replies').last().click();
  expect(await draft('thread')).toEqual(['', '']);
  await open('security');
  await become(page, 'Support agent');
  expect(await draft()).toEqual(['', '']);
  await become(page, 'On-call engineer');
  await open('security');
  expect(await draft()).toEqual(['the leaked key', 'keys.log ✕']);
});

browserTest('an edit leaves the keyboard on its button, and never moves it to another', async () => {
  const { client, practice } = await practiceWithClient();
  const row = (...ids: string[]) => ({ type: 'actions', elements: ids.map((id) => button(id, id)) });
  const ts = (await client.chat.postMessage({ channel, text: 'x', blocks: [row('back', 'pause', 'stop')] })).ts!;
  const page = await openPage(practice.url);
  await page.getByRole('button', { name: 'pause' }).focus();
  const focusAfter = async (label: string, ...blocks: any[]) => {
    await client.chat.update({ channel, ts, text: 'x', blocks: [section(label), ...blocks] });
    await page.getByText(label).waitFor();
    return page.locator(':focus').evaluate((element) => element.dataset.action ?? element.tagName);
  };
  expect(await focusAfter('first edit', row('back', 'pause', 'stop'))).toBe('pause');
  expect(await focusAfter('second edit', row('back', 'resume', 'stop'))).toBe('resume');
  expect(await focusAfter('third edit', row('back', 'stop'))).toBe('ARTICLE');
});

browserTest('a button stays under the pointer while its message shrinks and grows', async () => {
  const { client, practice } = await practiceWithClient();
  const blocks = (words: string) => [{ type: 'actions', elements: [button('back', 'Back')] }, section(words)];
  await client.chat.postMessage({ channel, text: 'earlier\n'.repeat(60) });
  const ts = (await client.chat.postMessage({ channel, text: 'x', blocks: blocks('a line\n'.repeat(5)) })).ts!;
  const page = await openPage(practice.url, PHONE);
  const back = page.getByRole('button', { name: 'Back' });
  await back.hover();
  const { y } = (await back.boundingBox())!;
  for (const words of ['short', 'long\n'.repeat(9)]) {
    await client.chat.update({ channel, ts, text: 'x', blocks: blocks(words) });
    await page.getByText(words.slice(0, 4)).waitFor();
    expect(Math.abs((await back.boundingBox())!.y - y)).toBeLessThan(2);
  }
});
