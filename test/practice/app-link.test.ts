import type { AddressInfo } from 'node:net';
import { App, LogLevel } from '@slack/bolt';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { button, menu, practiceWithApp, practiceWithClient } from './support.js';

test('a command reaches Bolt, and both kinds of answer are private', async () => {
  const { app, driver } = await practiceWithApp();
  app.command('/faultline', async ({ ack, respond, command }) => {
    await ack(`heard ${command.text}`);
    await respond('and again');
  });
  await driver.command('/faultline replay a<b', { user: USERS.lead });
  await driver.waitForMessage('and again');
  expect(driver.ephemerals(USERS.lead).map((each) => each.text)).toEqual(['heard replay a&lt;b', 'and again']);
  expect([driver.ephemerals(), driver.messages()]).toEqual([[], []]);
});

test('a command is refused in a thread, and under another name', async () => {
  const { driver } = await practiceWithClient();
  await expect(driver.command('/faultline help', { thread: driver.post('hi').ts })).rejects.toThrow(/threads/);
  await expect(driver.command('/faultlime')).rejects.toThrow(/not a command/);
});

test('a response_url works five times', async () => {
  const { app, driver } = await practiceWithApp();
  app.command('/faultline', async ({ ack, respond }) => {
    await ack();
    for (let count = 0; count < 6; count++) await respond(`answer ${count}`).catch(() => {});
  });
  await driver.command('/faultline');
  await driver.waitFor(() => driver.calls.some((call) => call.outcome === 'used_url'));
  expect(driver.ephemerals()).toHaveLength(5);
});

test('buttons, menus and shortcuts reach their listeners', async () => {
  const { app, driver, client } = await practiceWithApp();
  const heard: unknown[] = [];
  app.action(/./, async ({ ack, action, body, respond }: any) => {
    heard.push([body.user.id, action.action_id, action.selected_option?.value]);
    await ack();
    if (action.selected_option) await respond('chosen');
  });
  app.shortcut('summarize', async ({ ack, shortcut }: any) => {
    heard.push(shortcut.message.text);
    await ack();
  });
  const blocks = [{ type: 'actions', elements: [button('pause', 'Pause'), menu('guess', ['cart', 'db'])] }];
  await client.chat.postMessage({ channel: CHANNELS.public, text: 'root', blocks });
  const [root] = driver.messages();
  await driver.click(root, 'Pause');
  await driver.shortcut(root, 'summarize');
  await driver.choose(root, 'DB', { user: USERS.owner });
  expect(heard).toEqual([[USERS.onCall, 'pause', undefined], 'root', [USERS.owner, 'guess', 'db']]);
  expect((await driver.waitForMessage('chosen')).ts).toBe(root.ts);
});

test('mentions come only from joined channels, direct messages as messages, and reactions with no thread', async () => {
  const { app, driver } = await practiceWithApp();
  const heard: any[] = [];
  app.event(/./, async ({ event }) => void heard.push(event));
  driver.post('@faultline hello?', { channel: CHANNELS.unjoined });
  const root = driver.post('no mention');
  const reply = driver.upload({ 'a.csv': 'x' }, '@faultline why <cart>', { thread: root.ts });
  driver.post('@faultline hi', { channel: directChannel(USERS.onCall) });
  driver.react(reply, 'mag');
  driver.react(reply, 'mag', { on: false });
  await vi.waitFor(() => expect(heard).toHaveLength(4), 60_000);
  expect(heard).toMatchObject([
    { type: 'app_mention', text: `<@${USERS.bot}> why &lt;cart&gt;`, thread_ts: root.ts, files: [{ name: 'a.csv' }] },
    { type: 'message', channel_type: 'im' },
    { type: 'reaction_added', reaction: 'mag' },
    { type: 'reaction_removed', reaction: 'mag' },
  ]);
  expect(heard[2].item).toEqual({ type: 'message', channel: CHANNELS.public, ts: reply.ts });
});

test('an event can come twice, and one raised while the socket is down comes afterwards', async () => {
  const { app, driver } = await practiceWithApp();
  const ids: string[] = [];
  app.event('app_mention', async ({ body }) => void ids.push(body.event_id));
  driver.duplicateNextEvent();
  driver.post('@faultline one');
  await vi.waitFor(() => expect(ids).toHaveLength(2), 60_000);
  driver.refreshSockets();
  driver.post('@faultline two');
  await vi.waitFor(() => expect(ids).toHaveLength(3), 60_000);
  driver.dropSockets();
  driver.post('@faultline three');
  await vi.waitFor(() => expect(new Set(ids).size).toBe(3), 30_000);
  expect(ids[0]).toBe(ids[1]);
});

test('in HTTP mode Bolt accepts the signature', async () => {
  const { practice, driver } = await practiceWithClient();
  const { botToken: token, signingSecret, apiUrl: slackApiUrl } = practice;
  const app = new App({ token, signingSecret, clientOptions: { slackApiUrl }, logLevel: LogLevel.ERROR });
  app.command('/faultline', ({ ack }) => ack('over HTTP'));
  app.event('app_mention', async ({ say }) => void (await say('heard')));
  const server = await app.start({ port: 0, host: '127.0.0.1' });
  onTestFinished(async () => void (await app.stop()));
  driver.deliverTo(`http://127.0.0.1:${(server.address() as AddressInfo).port}/slack/events`);
  await driver.command('/faultline');
  driver.post('@faultline');
  await driver.waitForMessage('heard');
  expect(driver.ephemerals()[0].text).toBe('over HTTP');
});

test('a command that is not acknowledged in time fails', async () => {
  const { app, driver } = await practiceWithApp({ ackDeadlineMs: 100 });
  app.command('/faultline', async () => {});
  await expect(driver.command('/faultline help')).rejects.toThrow('did not answer within 0.1 seconds');
});
