/** Whatever Slack was told that we have takes effect, and takes effect once. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { textOf } from '../../src/practice/driver.js';
import { type Served, serveHere } from '../support/bot.js';

let served: Served;

beforeAll(async () => {
  served = await serveHere();
});
afterAll(() => served.stop());

test.each(['button', 'mention', 'reaction'])('a %s works on a root message whose reply Slack lost', async (how) => {
  const { slack } = served;
  const after = slack.post('').ts;
  slack.fail('chat.postMessage', 'lost-reply');
  await slack.command('/faultline replay dove 1x');
  const root = await slack.waitForMessage('Faster', { after });
  if (how === 'button') await slack.click(root, 'Pause');
  else if (how === 'mention') slack.post('@faultline pause', { thread: root.ts });
  else slack.react(root, 'mag');
  const effect = how === 'reaction' ? 'The answer is in the thread' : 'Paused';
  await slack.waitFor(() => textOf(slack.current(root)).includes(effect), effect, 30_000);
  expect(slack.ephemerals()).toEqual([]);
});
