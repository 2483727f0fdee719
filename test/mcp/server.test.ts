import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Catalogue } from '../../src/incident/catalogue.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { sendSeconds } from '../recorder/fleet.js';
import { post } from '../recorder/support.js';
import { serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { javaTrace, writeRelease } from '../support/exceptions.js';
import { ROOT, scratch } from '../support/paths.js';

const COMMAND = [join(ROOT, 'bin/faultline.js'), 'mcp'];

async function connect(...args: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [...COMMAND, ...args], cwd: scratch() }),
  );
  const call = async (name: string, input: object = {}): Promise<any> =>
    client.callTool({ name, arguments: { ...input } });
  const ask = async (name: string, input: object = {}) => {
    const { isError, content } = await call(name, input);
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  };
  return { client, call, ask };
}

describe('on incidents', () => {
  const data = scratch();
  const home = join(data, 'incidents', 'T0SHOP');
  const everyFile = () => readdirSync(data, { recursive: true });
  let before: unknown;
  let mcp: Awaited<ReturnType<typeof connect>>;

  beforeAll(async () => {
    await writeRelease(join(home, 'everyone', 'release'), Date.UTC(2026, 2, 2));
    writeFileSync(join(home, 'everyone', 'release', 'labels.json'), '{"culprits": ["quokka"], "fault": "quokka"}');
    const writer = await IncidentWriter.create(join(home, 'only-C0SECURITY', 'breach-night'));
    writer.add('logs', { time: Date.now(), service: 'zanzibar', level: 'error', message: javaTrace('zanzibar') });
    await writer.commit({ title: 'Zanzibar' });
    const catalogue = new Catalogue([], data);
    const { dir } = await catalogue.placeFor(
      { workspace: 'T0SHOP', channel: 'C0WASOPEN' },
      'workspace',
      'closed-since',
    );
    cpSync(join(home, 'only-C0SECURITY', 'breach-night'), dir, { recursive: true });
    await catalogue.originsIn('T0SHOP').setPrivate('C0WASOPEN', true);
    mkdirSync(join(data, 'incidents', 'T0PRACTICE'));
    before = everyFile();
    mcp = await connect('--data', data);
  });
  afterAll(() => mcp.client.close());

  test('every tool says that it only reads', async () => {
    const { tools } = await mcp.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['list_incidents', 'diagnose', 'why', 'chart', 'exceptions', 'sql']);
    expect(tools.every(({ annotations }) => annotations?.readOnlyHint)).toBe(true);
  });

  test('diagnose and why agree with rank, at the end and before', async () => {
    for (const at of [undefined, '20s']) {
      const ranked = JSON.parse(
        (await faultline(['rank', join(ROOT, 'incidents/guided'), '--json', ...(at ? ['--at', at] : [])])).stdout,
      );
      const diagnosed = await mcp.ask('diagnose', { incident: 'guided', at });
      expect(diagnosed).toMatchObject({
        verdict: ranked.verdict,
        named: ranked.contenders,
        diagnosis: ranked.diagnosis,
        episodes: ranked.episodes.map(({ start, end, culprits }: any) => ({ start, end, culprits })),
        onset: ranked.onset,
        synthetic: true,
      });
      expect(JSON.stringify(diagnosed).length).toBeLessThan(3000);
      const why = await mcp.ask('why', { incident: 'guided', at, service: ranked.ranking[1].service });
      expect(why).toMatchObject({
        rank: `2 of ${ranked.ranking.length}`,
        score: expect.closeTo(ranked.ranking[1].score, 1),
      });
    }
    expect(await mcp.ask('diagnose', { incident: 'guided' })).toMatchObject({
      named: ['inventory'],
      diagnosis: { what: expect.stringContaining('inventory') },
      suspects: expect.arrayContaining([expect.objectContaining({ service: 'inventory', kind: 'service' })]),
    });
  });

  test('a chart is a picture and its words', async () => {
    const { content } = await mcp.call('chart', { incident: 'guided', view: 'map' });
    expect(content[0].text).toContain('inventory');
    expect(Buffer.from(content[1].data, 'base64').toString('latin1', 1, 4)).toBe('PNG');
  });

  test('exceptions are listed, and one is shown with its trace', async () => {
    const { exceptions } = await mcp.ask('exceptions', { incident: 'release', service: 'cart' });
    expect(exceptions.map(({ count }: any) => count)).toEqual([60, 40, 6, 5]);
    const one = await mcp.ask('exceptions', { incident: 'release', fingerprint: exceptions[2].fingerprint });
    expect(one.exceptions).toMatchObject([{ in: ['cart 2'], sample: expect.stringContaining('at shop.Cart.ship') }]);
  });

  test('sql is cut short, says so, and masks secrets', async () => {
    const sql = (query: string) => mcp.ask('sql', { incident: 'release', query });
    expect(await sql('select count(*) as n, 7 from spans')).toMatchObject({ columns: ['n', '7'], rows: [[614, 7]] });
    const all = await sql('select * from logs');
    expect([JSON.stringify(all).length < 8000, all.notes]).toEqual([true, [expect.stringContaining('Only the first')]]);
    expect((await sql(`select message from logs where service = 'bank'`)).rows).toEqual([
      [expect.stringMatching(/declined, password=(?!hunter2)/)],
    ]);
  });

  test.each([
    ['diagnose', {}, 'Give either'],
    ['diagnose', { incident: 'relaese' }, 'Did you mean release?'],
    ['diagnose', { incident: 'guided', at: 'noon' }, 'is not a time'],
    ['diagnose', { from: '10m' }, 'Nothing was recorded'],
    ['diagnose', { incident: 'window:9' }, 'no longer kept'],
    ['why', { incident: 'guided', service: 'invntory' }, 'Did you mean inventory?'],
    ['exceptions', { incident: 'release', service: 'crat' }, 'no logs from a service'],
    ['sql', { incident: 'release', query: 'delete from logs' }, /select/i],
  ])('%s explains what is wrong with %j', async (tool, input, expected) => {
    expect((await mcp.ask(tool, input)).error).toMatch(expected);
  });

  test('no tool reaches a private incident or the labels, and the data folder is untouched', async () => {
    const said = [await mcp.ask('list_incidents'), await mcp.ask('list_incidents', { match: 'rel' })];
    expect(said[1].incidents).toContainEqual(expect.objectContaining({ name: 'release' }));
    for (const { name } of (await mcp.client.listTools()).tools) {
      for (const incident of [
        'release',
        'breach-night',
        'braech-night',
        'closed-since',
        '../only-C0SECURITY/breach-night',
      ])
        said.push(await mcp.ask(name, { incident, query: 'select * from incidents' }));
    }
    expect(JSON.stringify(said)).not.toMatch(/zanzibar|quokka|mean breach|T0SHOP/i);
    expect(everyFile()).toEqual(before);
  });

  test('with two workspaces it shows neither until it is told which', async () => {
    const both = scratch();
    for (const id of ['T0SHOP', 'T0OTHER']) cpSync(home, join(both, 'incidents', id), { recursive: true });
    const [unsure, told] = [await connect('--data', both), await connect('--data', both, '--workspace', 'T0SHOP')];
    onTestFinished(async () => void (await Promise.all([unsure.client.close(), told.client.close()])));
    expect((await unsure.ask('list_incidents')).error).toContain('--workspace');
    expect((await told.ask('list_incidents', { match: 'A release' })).incidents).toHaveLength(1);
  });
});

test('it answers what it was asked before its input closed, then ends and leaves nothing behind', () => {
  const request = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'sql', arguments: { incident: 'guided', query: 'select 41 + 1' } },
  };
  const TMPDIR = scratch();
  const options = {
    input: `${JSON.stringify(request)}\n`,
    env: { ...process.env, TMPDIR },
    cwd: scratch(),
    timeout: 60_000,
  };
  const { status, stdout } = spawnSync(process.execPath, COMMAND, options);
  expect([status, String(stdout).includes('[[42]]'), readdirSync(TMPDIR)]).toEqual([0, true, []]);
});

test("a window of a running server's recording, from its folder or over HTTP", async () => {
  const served = await serveHere();
  onTestFinished(served.stop);
  const now = Date.now();
  await sendSeconds(served.url, now - 240_000, now - 90_000);
  await sendSeconds(served.url, now - 90_000, now, { hot: 'cart' });
  const crash = (time: number) => ({ service: 'cart', stack: javaTrace('pay'), time });
  await post(`${served.url}/v1/crashes`, [now - 200_000, now - 2000, now - 1000].map(crash));

  for (const args of [
    ['--data', served.bot.dataDir],
    ['--server', served.url],
  ]) {
    const { client, ask } = await connect(...args);
    onTestFinished(() => client.close());
    const { incident, named } = await ask('diagnose', { from: new Date(now - 150_000).toISOString() });
    expect([incident, named]).toEqual(['window:1', ['cart']]);
    expect((await ask('exceptions', { incident })).exceptions).toMatchObject([{ count: 2, countInBaseline: 1 }]);
    expect((await ask('sql', { from: '10m', query: 'select count(*) from exceptions' })).rows).toEqual([[3]]);
  }
});
