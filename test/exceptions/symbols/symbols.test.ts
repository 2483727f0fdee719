import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadSymbols } from '../../../src/exceptions/symbols/symbols.js';
import { Tally } from '../../../src/exceptions/tally.js';
import { scratch } from '../../support/paths.js';
import { FIXTURES, fixture } from '../support.js';

async function groups(symbols: string, texts: string[], version = '1') {
  const tally = new Tally(await loadSymbols([symbols], expect.fail));
  for (const text of texts) tally.add(tally.instanceOf('app', 'host', version), 0, text, false);
  return tally.finish().exceptions;
}

describe('source maps', () => {
  it('give two minifiers’ builds, in two browsers, the fingerprints of the source', async () => {
    const names = ['chromium-source', 'chromium-esbuild', 'chromium-terser', 'spidermonkey-terser'];
    const found = await groups(
      join(FIXTURES, 'browser'),
      names.map((name) => fixture(`browser/${name}.txt`)),
    );
    // The two engines word a TypeError differently.
    expect(found.map(({ type, frame, count }) => [type, frame, count])).toEqual([
      ['RangeError', 'cart:checkStock', 4],
      ['TypeError', 'cart:priceOf', 3],
      ['TypeError', 'cart:priceOf', 1],
    ]);
  });

  it('name a damaged map', async () => {
    const dir = scratch();
    writeFileSync(join(dir, 'app.b81d04aa.js.map'), '{"version":');
    await expect(groups(dir, [fixture('browser/chromium-terser.txt')])).rejects.toThrow(
      /js\.map cannot be read as a source map/,
    );
  });
});

describe('R8 and ProGuard mappings', () => {
  it('give back the trace of the plain build', async () => {
    const found = await groups(join(FIXTURES, 'proguard'), [
      fixture('proguard/obfuscated.txt'),
      fixture('proguard/plain.txt'),
    ]);
    expect(found).toMatchObject([{ count: 2, sample: fixture('proguard/plain.txt') }]);
  });

  it('expand inlined calls, using the mapping of the event’s version', async () => {
    const dir = scratch();
    cpSync(join(FIXTURES, 'proguard'), join(dir, '1'), { recursive: true });
    mkdirSync(join(dir, '2'));
    const mapping = `shop.Till -> a.b:
# {"id":"sourceFile","fileName":"Till.kt"}
    1:3:int shop.Tax.rate():20:22 -> c
    1:3:void sell(int):9 -> c`;
    writeFileSync(join(dir, '2', 'mapping.txt'), mapping);
    const trace = 'java.lang.Error\n\tat a.b.c(SourceFile:2)';
    expect((await groups(dir, [trace], '2'))[0].sample).toBe(
      'java.lang.Error\n\tat shop.Tax.rate(Tax.java:21)\n\tat shop.Till.sell(Till.kt:9)',
    );
    expect((await groups(dir, [trace], '3'))[0].sample).toBe(trace);
  });
});

const hasTools = ['g++', 'llvm-symbolizer', 'nm'].every((tool) => spawnSync(tool, ['--version']).status === 0);
if (!hasTools) console.warn('Skipping the test that needs g++ and llvm-symbolizer: they are not installed.');

it.runIf(hasTools)('names native addresses with llvm-symbolizer', async () => {
  const binary = join(scratch(), 'stock');
  execFileSync('g++', ['-g', '-no-pie', join(FIXTURES, 'native/stock.cc'), '-o', binary]);
  const symbols = execFileSync('nm', [binary], { encoding: 'utf8' });
  const addresses = ['countOn', 'reserve', 'main$'].map(
    (name) => new RegExp(`^0*(\\w+) T \\w*${name}`, 'm').exec(symbols)![1],
  );
  const glog = `*** SIGSEGV (@0x0) received by PID 1; stack trace: ***\n${addresses.map((at) => `    @ 0x${at} (unknown)`).join('\n')}`;
  const tombstone = `signal 11 (SIGSEGV), code 1\nbacktrace:\n    #00 pc ${addresses[0]}  /data/app/stock`;
  expect(await groups(binary, [glog, fixture('native/gdb-segv.txt'), tombstone])).toMatchObject([
    { count: 2, frame: 'shop::countOn', sample: expect.stringContaining('stock.cc:8') },
    { language: 'android', frame: 'shop::countOn' },
  ]);
});
