import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { FIXTURES } from '../exceptions/support.js';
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
    const log = (method: string) => `2026-03-02 10:00:00 INFO ok\n2026-03-02 10:00:01 ERROR ${javaTrace(method)}`;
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
    expect((await faultline([...compare('pay'), '--ignore', findings[0].fingerprint])).status).toBe(0);
  });

  it('does not pass a version that it has never seen', async () => {
    const { status, stderr } = await faultline(['canary', 'cart', '1', '9', release]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('The versions seen are 0, 1 and 2')]);
    expect((await faultline(['canary', 'cart', '1', '2'])).status).toBe(2);
  });
});
