import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { RECORDING, recordExceptions } from '../../../src/exceptions/store/record.js';
import { IncidentWriter } from '../../../src/incident/writer.js';
import { CHANNELS } from '../../../src/practice/directory.js';
import { textOf } from '../../../src/practice/driver.js';
import { ask, type Served, serveHere } from '../../support/bot.js';
import { javaTrace, tablesOf, writeRelease } from '../../support/exceptions.js';
import { scratch } from '../../support/paths.js';
import { startJira } from './jira-stand-in.js';

let served: Served;
let jira: Awaited<ReturnType<typeof startJira>>;

beforeAll(async () => {
  const dir = scratch();
  jira = await startJira();
  writeFileSync(join(dir, 'faultline.yaml'), JSON.stringify({ exceptions: { jira: jira.settings } }));
  vi.stubEnv('FAULTLINE_CONFIG', join(dir, 'faultline.yaml'));
  await writeRelease(join(dir, 'release'), Date.now() - 3 * 3_600_000);
  served = await serveHere({ incidents: [dir] });
});
afterAll(async () => {
  await served.stop();
  jira.close();
});

const said = async (command: string, channel?: string) => textOf(await ask(served.slack, command, { channel }));
const fingerprintOf = (report: string, method: string) =>
  new RegExp(`Cart\\.${method}\`[^]*?\`([\\da-f]{8})\``).exec(report)![1];

it('reports exceptions by time and place, with a chart, leaving synthetic and lab incidents out', async () => {
  const message = await ask(served.slack, 'exceptions');
  expect(textOf(message)).toMatch(
    /4 exceptions and 1 kind of error line[\s\S]*60×.*Cart\.add[\s\S]*cart 1 and cart 2, on 2 hosts/,
  );
  expect(JSON.stringify(message)).not.toMatch(/<!channel>|hunter2/);
  expect(message.blocks!.at(-1)).toMatchObject({ type: 'image', alt_text: expect.stringContaining('per minute') });
  expect(textOf(message)).toMatch(/Source: The live recording and this channel's incidents\.$/);
  expect(await said('exceptions guided')).toMatch(
    /OutOfMemoryError[\s\S]*Synthetic data[\s\S]*Source: guided: A guided/,
  );
  expect(await said('exceptions hazel')).toContain('TypeError');
});

it('takes a service and a window', async () => {
  expect(await said('exceptions cart last 4 hours')).toContain('4 exceptions in cart in the last 4 h');
  expect(await said('exceptions cart in the past 30 days')).toContain('in cart in the last 30 days');
  expect(await said('exceptions cart 1h')).toMatch(/No exceptions[\s\S]*The latest was at/);
  expect(await said('exceptions crat')).toContain('Did you mean cart?');
});

it('in a replay’s thread, asks about that incident, and shows both ends of a stack trace', async () => {
  const { slack } = served;
  const thread = (await ask(slack, 'replay hazel 0.1x')).ts;
  slack.post('@faultline exceptions', { thread });
  const report = await slack.waitForMessage('during hazel', { thread });
  await slack.choose(report, 'Show a sample');
  const sample = textOf(await slack.waitForMessage('at currencyOf', { after: report.ts }));
  expect(sample.match(/^ +at /gm)!.length).toBeGreaterThanOrEqual(4);
  expect(sample).not.toContain('\n…');
});

it('compares two versions', async () => {
  const text = await said('canary cart 1 2');
  expect(text).toContain('cart 2 fails on its exceptions: 1 new, 1 came back and 1 rose');
  expect(text).not.toContain('Cart.add');
  expect(await said('canary cart 1')).toContain('two of its versions');
});

it.each(['checkout-412', 'ABC123'])('follows test %s down to the service that broke it', async (id) => {
  const text = await said(`test ${id}`);
  expect(text).toMatch(
    /`bank` failed[\s\S]*card 4 declined[\s\S]*web → till → bank[\s\S]*`till` passed[\s\S]*`web` passed/,
  );
  expect(text).not.toMatch(/search|hunter2/);
});

it('does not take part of an id for the id', async () => {
  expect(await said('test checkout-41')).toContain('No span or log');
});

it('merges, splits, mutes and resolves', async () => {
  const report = await said('exceptions cart');
  const [add, pay, ship, undo] = ['add', 'pay', 'ship', 'undo'].map((method) => fingerprintOf(report, method));
  for (const change of [`merge ${pay} ${add}`, `mute ${ship}`, `resolve ${undo}`]) await said(`exceptions ${change}`);
  expect(await said('exceptions cart')).toMatch(new RegExp(`100×[^]*1 merged[^]*resolved[^]*Muted: \`${ship}`));
  expect(await said('canary cart 1 2')).toMatch(/That leaves out 1 muted exception[\s\S]*Cart\.ship[\s\S]*\*muted\*/);
  await said(`exceptions split ${pay}`);
  expect(await said('exceptions cart')).toContain('60×');
  expect(await said(`exceptions show ${add}`)).toContain('at shop.Cart.add(Cart.java:4)');
});

it('files one ticket however often it is asked', async () => {
  const report = await ask(served.slack, 'exceptions cart');
  for (let click = 0; click < 2; click++) await served.slack.choose(report, 'File a ticket');
  await served.slack.waitForMessage(/🎫.*SHOP-1/);
  await served.slack.waitForMessage(/Its ticket is on its way|It has a ticket/);
  expect(await said(`exceptions ticket ${fingerprintOf(textOf(report), 'add')}`)).toContain('/browse/SHOP-1');
  expect(jira.issues).toHaveLength(1);
});

it('says so when Jira refuses', async () => {
  jira.faults.refuse = true;
  const pay = fingerprintOf(await said('exceptions cart'), 'pay');
  expect(await said(`exceptions ticket ${pay}`)).toContain(
    'not filed yet, and I will keep trying. Jira answered 401. Sign in.',
  );
});

it('keeps a private incident’s exceptions in its channel', async () => {
  const viewer = { workspace: served.bot.workspace, channel: CHANNELS.private };
  const writer = await IncidentWriter.create((await served.bot.catalogue.placeFor(viewer, 'channel', 'secret')).dir);
  for (const method of ['hidden', 'add'])
    writer.add('logs', { time: Date.now(), service: 'vault', message: javaTrace(method, 424242) });
  await writer.commit({ title: 'Private' });
  const report = await said('exceptions', CHANNELS.private);
  expect(await said('exceptions')).not.toMatch(/hidden|vault/);
  expect(await said(`exceptions show ${fingerprintOf(report, 'hidden')}`)).toContain('No exception here');
  expect(await said(`exceptions show ${fingerprintOf(report, 'add')}`)).not.toMatch(/424242|vault/);
});

it('asks before it sends a private sample to Jira, and needs none for an exception that is public too', async () => {
  const { slack, bot } = served;
  const inPrivate = { channel: CHANNELS.private };
  const report = await said('exceptions', CHANNELS.private);
  const tickets = () => bot.db.query('select 1 from exception_tickets');
  const before = (await tickets()).length;
  jira.faults.refuse = false;
  const question = await ask(slack, `exceptions ticket ${fingerprintOf(report, 'hidden')}`, inPrivate);
  expect(textOf(question)).toMatch(/424242[\s\S]*Everyone who can read SHOP/);
  expect(await tickets()).toHaveLength(before);
  await slack.click(question, 'Send to Jira');
  await slack.waitForMessage('🎫', { ...inPrivate, after: question.ts });
  expect(jira.issues.at(-1)!.fields.description).toContain('424242');

  const { dir } = await bot.catalogue.placeFor({ workspace: bot.workspace, ...inPrivate }, 'channel', 'overlap');
  const writer = await IncidentWriter.create(dir);
  writer.add('logs', { time: Date.now(), service: 'vault', message: javaTrace('undo', 424242) });
  await writer.commit({ title: 'Private too' });
  const undo = fingerprintOf(await said('exceptions overlap', CHANNELS.private), 'undo');
  expect(await said(`exceptions ticket ${undo}`, CHANNELS.private)).toContain('🎫');
  expect(JSON.stringify(jira.issues.at(-1))).toMatch(/^(?!.*(424242|vault)).*Cart\.undo/);
});

it('does not let an incident hide the live service that it is named after', async () => {
  const { db, workspace } = served.bot;
  const live = tablesOf({ service: 'release', method: 'live', time: Date.now() });
  await recordExceptions(db, { workspace, source: RECORDING, position: Date.now() }, live);
  expect(await said('exceptions release')).toMatch(/in release[\s\S]*Cart\.live[\s\S]*exceptions during release/);
  expect(await said('exceptions during release')).toMatch(/during release[\s\S]*Cart\.add/);
  expect(await said('exceptions cart release')).toContain('in cart during release');
});
