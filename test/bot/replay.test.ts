import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { readManifest } from '../../src/incident/manifest.js';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { type Driver, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { linkThread } from '../../src/store/thread-links.js';
import { ask, GUIDED, type Served, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

const folder = scratch();
let served: Served;
let slack: Driver;

function copyOfGuided(name: string, change: (dir: string) => void) {
  cpSync(GUIDED, join(folder, name), { recursive: true });
  change(join(folder, name));
}

const shows = (root: Message, pattern: RegExp) =>
  slack.waitFor(() => pattern.test(textOf(slack.current(root))), `${pattern}`);

beforeAll(async () => {
  copyOfGuided('unlabelled', (dir) => rmSync(join(dir, 'labels.json')));
  copyOfGuided('mislabelled', (dir) =>
    writeFileSync(join(dir, 'labels.json'), '{"culprits": ["payments"], "fault": "disk"}'),
  );
  copyOfGuided('truncated', (dir) => truncateSync(join(dir, 'spans.parquet'), 1000));
  copyOfGuided('columnless', (dir) => cpSync(join(dir, 'deployments.parquet'), join(dir, 'metrics.parquet')));
  copyOfGuided('future', (dir) => {
    const manifest = JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8'));
    writeFileSync(join(dir, 'incident.json'), JSON.stringify({ ...manifest, format: 2 }));
  });
  writeFileSync(join(folder, 'faultline.yaml'), 'links:\n  metrics: https://grafana.example.com/{service}\n');
  vi.stubEnv('FAULTLINE_CONFIG', join(folder, 'faultline.yaml'));
  served = await serveHere({ incidents: [folder] });
  slack = served.slack;
});
afterAll(() => served.stop());

test('the guided incident tells its story in order, and two reactions at once reveal it once', async () => {
  const root = await ask(slack, 'replay Guided 30x');
  await slack.waitForMessage("The engine's verdict", { thread: root.ts });
  await shows(root, /Finished/);
  const story = slack.replies(root).map(textOf);
  const { guide } = await readManifest(GUIDED);
  expect(story.filter((text) => text.startsWith('Guide')).map((text) => text.split('\n').at(-1))).toEqual(
    guide!.map(({ text }) => text),
  );
  const order = ['Deploy', 'First anomaly', "The engine's verdict"];
  const clocks = story.map((text) => /\* · (\d\d:\d\d:\d\d)/.exec(text)![1]);
  expect(clocks).toEqual(clocks.toSorted());
  expect(story.filter((text) => text.startsWith('New in the logs'))).not.toEqual([]);
  expect([...new Set(story.map((text) => text.split(':')[0]))].filter((label) => order.includes(label))).toEqual(order);
  expect(story.at(-1)).toContain('<https://grafana.example.com/inventory|');
  expect(textOf(slack.current(root))).toContain('Synthetic data');
  expect(slack.current(root).reactions).toEqual([expect.objectContaining({ name: 'mag', users: [USERS.bot] })]);
  expect(JSON.stringify(slack.calls)).not.toContain('memory leak after a deploy');

  slack.duplicateNextEvent();
  slack.react(root, 'mag', { user: USERS.lead });
  slack.react(root, 'mag', { user: USERS.owner });
  const answer = await slack.waitForMessage('The culprit was inventory. The fault: memory leak after a deploy.');
  expect(textOf(answer)).toMatch(/The engine was right.*\nSince 14:00:5.*\nCause: inventory.*\nNext: Roll/);
  expect((await slack.filesOf(answer))[0].mimetype).toBe('image/png');
  slack.react(root, 'mag');
  slack.post('@faultline why inventory', { thread: root.ts });
  const why = textOf(await slack.waitForMessage(/inventory ranks 1 of 5/, { thread: root.ts }));
  expect(why).toContain(`with a score of ${/1\. `inventory` ([\d.]+)/.exec(textOf(slack.current(root)))![1]}.`);
  expect(why).toMatch(/That rests on[\s\S]*ran out of memory[\s\S]*2.29.1 was deployed/);
  expect(slack.replies(root).filter((reply) => textOf(reply).includes('The culprit was'))).toHaveLength(1);
});

test.each([
  ['mislabelled', /The culprit was payments. The fault: disk.\n❌ The engine was wrong: it blamed inventory/],
  ['unlabelled', /no recorded answer, so here is the engine's verdict: .*inventory/],
])('an early reveal of %s is honest about it', async (name, expected) => {
  const root = await ask(slack, `replay ${name} 1x`);
  await slack.waitFor(() => slack.current(root).reactions?.length);
  slack.react(root, 'mag');
  await slack.waitForMessage(expected, { thread: root.ts });
  await shows(root, /Finished/);
});

test('pause, seek, speed, resume and stop; going back empties the scores', async () => {
  const root = await ask(slack, 'replay guided 1x');
  await shows(root, /Playing at 1×/);
  await slack.click(root, 'Pause');
  await shows(root, /Paused/);
  slack.post('@faultline seek 14:01:30', { thread: root.ts });
  await shows(root, /Paused.*14:01:30[\s\S]*Cause: inventory 2.29.1[\s\S]*1\. `inventory`/);
  slack.post('@faultline seek 30s', { thread: root.ts });
  await shows(root, /Paused.*14:00:30/);
  slack.post('@faultline why', { thread: root.ts });
  expect(textOf(await slack.waitForMessage(/taken apart/, { thread: root.ts }))).not.toMatch(/ranks 1.*score of 0\.00/);
  await slack.click(root, 'Faster');
  await shows(root, /Paused at 2×/);
  expect(textOf(slack.current(root))).not.toContain('inventory');
  await slack.click(root, 'Resume');
  await shows(root, /Playing at 2×\* · (?!14:00:30)/);
  await slack.click(root, 'Stop');
  await shows(root, /Stopped/);
  await slack.click(root, 'Pause');
  await slack.waitForMessage('This replay is over', { visibleTo: USERS.onCall });
});

test('every view, by button and by mention, and the crash test, work at the cursor', async () => {
  const root = await ask(slack, 'replay guided 0.1x');
  await shows(root, /Playing/);
  await slack.click(root, 'Pause');
  await shows(root, /Paused/);
  slack.post('@faultline seek 110s', { thread: root.ts });
  await shows(root, /14:01:50[\s\S]*1\. `inventory`/);
  for (const view of VIEW_NAMES) {
    await slack.click(root, `view:${view}`);
    const label = new RegExp(`\\*${view}\\* · 14:01:50`, 'i');
    const clicked = await slack.waitForMessage(label, { thread: root.ts });
    slack.post(`@faultline ${view}`, { thread: root.ts });
    const asked = await slack.waitForMessage(label, { thread: root.ts, after: clicked.ts });
    const [[one], [other]] = [await slack.filesOf(clicked), await slack.filesOf(asked)];
    expect([one.name, one.mimetype, one.bytes.equals(other.bytes)]).toEqual([`${view}.png`, 'image/png', true]);
  }
  await slack.click(root, 'Crash test');
  const report = await slack.waitForMessage('Crash test', { thread: root.ts });
  expect(textOf(report)).toMatch(
    /from the checkpoint at 14:01:\d\d in .*\n.*0 duplicates counted, 0 lost.\nEvery score is as it was/,
  );
});

describe('finding an incident', () => {
  test('a thread that is linked to one can ask about it', async () => {
    const thread = slack.post('Pages are slow').ts;
    const place = { workspace: served.bot.workspace, channel: CHANNELS.public, threadTs: thread };
    await linkThread(served.bot.db, place, await served.bot.catalogue.find(place, 'guided'));
    slack.post('@faultline why Inventory?', { thread });
    await slack.waitForMessage(/inventory ranks 1 of 5[\s\S]*grafana.example.com\/inventory/, { thread });
    slack.post('@faultline evidence Checkout', { thread });
    await slack.waitForMessage('Why checkout ranks', { thread });
  });

  test('a view can be asked for by slash command', async () => {
    expect(await slack.filesOf(await ask(slack, 'map guided'))).toMatchObject([{ name: 'map.png' }]);
  });

  test('with no name there is a picker, which goes once it is used', async () => {
    const picker = await ask(slack, 'replay 500x');
    expect(picker.visibleTo).toBe(USERS.onCall);
    await slack.choose(picker, /^crane/);
    await slack.waitForMessage(/`crane`[\s\S]*(500×|Finished)/, { after: picker.ts });
    await slack.waitFor(() => !slack.ephemerals().some(({ ts }) => ts === picker.ts));
  });

  test.each([
    ['replay guidde', 'There is no incident called "guidde" here. Did you mean guided?'],
    ['replay ../guided/..', 'There is no incident called'],
    ['replay guided 0x', '"0x" is not a speed'],
    ['replay guided fast', '"fast" is not a speed'],
    ['repaly', 'Did you mean replay?'],
    ['constructor', 'I don\'t know "constructor"'],
    ['why cart', 'type @faultline why cart there'],
    ['', '/faultline replay [incident] [speed]'],
    ['help sql', '/faultline sql [incident] QUERY'],
    ['import', 'Drop the files in a message'],
    ['list gui', '• guided: A guided first incident (2 min, guided, synthetic)'],
  ])('/faultline %s is answered privately', async (command, expected) => {
    const answer = await ask(slack, command);
    expect([answer.visibleTo, textOf(answer)]).toEqual([USERS.onCall, expect.stringContaining(expected)]);
  });

  test('rank gives the verdict with no replay, in a channel that the bot must join and in a direct message', async () => {
    expect(textOf(await ask(slack, 'rank guided', { channel: CHANNELS.unjoined }))).toMatch(/1\. `inventory`/);
    const asked = slack.post('rank guided', { channel: directChannel(USERS.onCall) });
    await slack.waitForMessage(/1\. `inventory`/, { thread: asked.ts });
  });

  test('where the bot cannot post, it asks for an invitation', async () => {
    slack.fail('chat.postMessage', { error: 'channel_not_found' });
    await slack.command('/faultline replay guided');
    await slack.waitForMessage('Invite me', { visibleTo: USERS.onCall });
  });
});

describe('a broken incident', () => {
  test.each([
    ['truncated', /spans\.parquet/],
    ['columnless', /metrics\.parquet.*(name|value)/],
  ])('%s gets one sentence in its thread', async (name, cause) => {
    const root = await ask(slack, `replay ${name}`);
    await shows(root, /Could not be played/);
    const reply = await slack.waitForMessage(cause, { thread: root.ts });
    expect(reply.text).not.toContain('\n');
  });

  test('a newer format is named, and the others still load', async () => {
    expect(textOf(await ask(slack, 'replay future'))).toMatch(/incident\.json.*format 2/);
    expect(textOf(await ask(slack, 'list'))).toMatch(
      /• unlabelled[\s\S]*1 that cannot be read\*\n• future: .*incident\.json/,
    );
  });

  test('a folder that vanishes mid-replay ends it with a sentence', async () => {
    copyOfGuided('vanishing', () => {});
    const root = await ask(slack, 'replay vanishing 1x');
    await shows(root, /Playing/);
    rmSync(join(folder, 'vanishing'), { recursive: true });
    await slack.waitForMessage(/vanishing no longer exists/, { thread: root.ts });
  });
});
