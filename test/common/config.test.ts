import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { loadConfig } from '../../src/common/config.js';
import { scratch } from '../support/paths.js';

const schema = z.strictObject({ token: z.string().default('none') });
const variable = (name: string) => `$\{${name}}`;
function config(text: string, env = {}) {
  const path = join(scratch(), 'faultline.yaml');
  writeFileSync(path, text);
  return loadConfig({ FAULTLINE_CONFIG: path, ...env });
}

test('an absent section takes its defaults', () => {
  expect(config('').section('a', schema)).toEqual({ token: 'none' });
});

test('variables are filled in, and only the section in use needs its own', () => {
  const loaded = config(`a:\n  token: ${variable('A')}\nb:\n  token: ${variable('B')}\n`, { A: 'x: y' });
  expect(loaded.section('a', schema)).toEqual({ token: 'x: y' });
  expect(() => loaded.section('b', schema)).toThrow('variable B');
});

test('mistakes are named without quoting the file', () => {
  expect(() => config('a:\n  tokn: 1').section('a', schema)).toThrow(/"a" section[\s\S]*tokn/);
  expect(() => config('a: [hunter2\nb')).toThrow(/^Cannot read [^\n]*line \d[^\n]*$/);
  expect(() => loadConfig({ FAULTLINE_CONFIG: join(scratch(), 'absent.yaml') })).toThrow('absent.yaml');
});
