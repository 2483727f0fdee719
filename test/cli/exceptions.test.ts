import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { FIXTURES, fixture } from '../exceptions/support.js';
import { faultline } from '../support/cli.js';
import { javaTrace, writeRelease } from '../support/exceptions.js';
import { scratch } from '../support/paths.js';

const dir = scratch();
const release = join(dir, 'release');
beforeAll(() => writeRelease(release, Date.UTC(2026, 2, 2)));

const json = async (...args: string[]) => JSON.parse((await faultline([...args, '--json'])).stdout);

describe('faultline templates', () => {
  it('gives one id for each line, blank ones too', async () => {
    writeFileSync(join(dir, 'a.log'), '\uFEFFpaid 12\r\n\r\npaid 7');
    expect(await json('templates', join(dir, 'a.log'))).toEqual({
      templates: { T1: 'paid <*>', T2: '' },
      lines: ['T1', 'T2', 'T1'],
    });
  });
});

describe('faultline exceptions', () => {
  it('groups the traces of a log, and finds none where there are none', async () => {
    expect(await json('exceptions', join(FIXTURES, '12-java-generated-names.log'))).toMatchObject([
      { language: 'java', type: 'java.lang.IllegalStateException', count: 3, instances: [{ service: 'checkout' }] },
    ]);
    expect(await json('exceptions', join(FIXTURES, '14-log-templates.log'))).toEqual([]);
  });

  it('lists an incident’s, most frequent first', async () => {
    const { stdout } = await faultline(['exceptions', release]);
    expect(stdout).toMatch(/^4 exceptions\n60 .*Cart\.add\n.*cart 1 and cart 2.*\n40 .*Cart\.pay/);
  });

  it('takes services and times from an export, and the zone from the settings', async () => {
    const values = ['1772445600000000000', '1772445660000000000'].map((time) => [time, javaTrace('add')]);
    const loki = { status: 'success', data: { resultType: 'streams', result: [{ stream: { app: 'cart' }, values }] } };
    writeFileSync(join(dir, 'loki.json'), JSON.stringify(loki, null, 2));
    expect(await json('exceptions', join(dir, 'loki.json'))).toMatchObject([
      { count: 2, firstSeen: '2026-03-02T10:00:00.000Z', instances: [{ service: 'cart' }] },
    ]);
    writeFileSync(join(dir, 'local.log'), '03/04/2026 10:00:00 ERROR it broke');
    writeFileSync(join(dir, 'settings.yaml'), 'import: { tz: Europe/Berlin, dateOrder: dmy }');
    const env = { FAULTLINE_CONFIG: join(dir, 'settings.yaml') };
    expect((await faultline(['exceptions', join(dir, 'local.log')], { env })).stdout).toContain('2026-04-03T08:00:00');
  });

  it('names a zone that does not exist', async () => {
    const { status, stderr } = await faultline(['exceptions', release, '--tz', 'Mars']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('"Mars" is not a time zone')]);
  });

  it('names a path that does not exist', async () => {
    expect(await faultline(['exceptions', 'nowhere'])).toMatchObject({
      status: 1,
      stderr: 'faultline: nowhere does not exist.\n',
    });
  });
});

describe('faultline canary', () => {
  it('fails on what is new, came back or rose', async () => {
    const { status, stdout } = await faultline(['canary', 'cart', '1', '2', release, '--json']);
    const changes = JSON.parse(stdout).findings.map(({ change, frame }: any) => `${change}: ${frame}`);
    expect([status, changes]).toEqual([1, ['new: shop.Cart.ship', 'came back: shop.Cart.undo', 'rose: shop.Cart.pay']]);
  });

  it('compares two log files, and passes what it is told to ignore', async () => {
    const log = (method: string) =>
      `${'2026-03-02 10:00:00 INFO ok\n'.repeat(30)}2026-03-02 10:00:01 ERROR ${javaTrace(method)}`;
    for (const method of ['add', 'pay']) writeFileSync(join(dir, method), log(method));
    const compare = (newer: string) => [
      'canary',
      'cart',
      'a',
      'b',
      '--old',
      join(dir, 'add'),
      '--new',
      join(dir, newer),
    ];
    expect((await faultline(compare('add'))).status).toBe(0);
    const { findings } = await json(...compare('pay'));
    expect(await faultline([...compare('pay'), '--ignore', findings[0].fingerprint.slice(0, 8)])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/only without 1 muted exception[\s\S]*muted .*Cart\.pay/),
    });
  });

  it('does not pass a version that has only started, however much it said about that', async () => {
    const parts = [...'abcdefghijklmnopqrstuvwxyz'].flatMap((a) => [`${a}x`, `${a}y`]);
    writeFileSync(join(dir, 'busy'), '2026-03-02 10:00:00 INFO served\n'.repeat(100));
    writeFileSync(join(dir, 'idle'), parts.map((part) => `2026-03-02 10:00:00 INFO starting ${part}\n`).join(''));
    const { status, stdout } = await faultline([
      'canary',
      'cart',
      'a',
      'b',
      '--old',
      join(dir, 'busy'),
      '--new',
      join(dir, 'idle'),
      '--json',
    ]);
    expect([status, JSON.parse(stdout)]).toMatchObject([1, { result: 'inconclusive', passed: false }]);
  });

  it('gives the same answer for a second copy of the data', async () => {
    cpSync(release, join(dir, 'copy'), { recursive: true });
    expect(await json('canary', 'cart', '1', '2', release, join(dir, 'copy'))).toEqual(
      await json('canary', 'cart', '1', '2', release),
    );
  });

  it('fails a .NET release that has a new exception', async () => {
    const served = 'info: Shop.Api[0]\n      Request done\n'.repeat(30);
    writeFileSync(join(dir, 'before'), served + fixture('dotnet/crash.log'));
    writeFileSync(join(dir, 'after'), served + fixture('dotnet/console.log'));
    const { findings } = await json(
      'canary',
      'cart',
      'a',
      'b',
      '--old',
      join(dir, 'before'),
      '--new',
      join(dir, 'after'),
    );
    expect(findings).toContainEqual(expect.objectContaining({ change: 'new', type: 'System.NullReferenceException' }));
  });

  it('does not pass a version that it has never seen', async () => {
    const { status, stderr } = await faultline(['canary', 'cart', '1', '9', release]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('The versions seen are 0, 1 and 2')]);
    expect((await faultline(['canary', 'cart', '1', '2'])).status).toBe(2);
  });
});
