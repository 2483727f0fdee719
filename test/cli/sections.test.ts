import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { checkSections, SECTIONS } from '../../src/cli/sections.js';
import { loadConfig } from '../../src/common/config.js';
import { faultline } from '../support/cli.js';
import { ROOT, scratch } from '../support/paths.js';

const EXAMPLE = join(ROOT, 'faultline.example.yaml');
const text = readFileSync(EXAMPLE, 'utf8');
const variables = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, 'x'.repeat(20)]));

function configOf(content: string) {
  const path = join(scratch(), 'faultline.yaml');
  writeFileSync(path, content);
  return loadConfig({ ...variables, FAULTLINE_CONFIG: path });
}

function namesIn(schema: any): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  return [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(namesIn)];
}

test('the example is valid, and has every setting of every section', () => {
  checkSections(configOf(text));
  for (const [section, schema] of Object.entries(SECTIONS)) {
    const given = JSON.stringify(parse(text)[section]);
    // A poller takes a source's credentials, which the example says in words.
    const wanted = namesIn(z.toJSONSchema(schema, { io: 'input' })).filter((name) => name !== 'headers');
    expect(wanted.length).toBeGreaterThan(1);
    expect(wanted.filter((name) => !given.includes(`"${name}":`))).toEqual([]);
  }
});

test('what the example calls a default is one', () => {
  const [full, bare] = [
    configOf(text),
    configOf(
      text.replace(/^.*# default.*\n/gm, '').replace(/^ +(limits|rule):.*/gm, (line) => `${line.split(':')[0]}: {}`),
    ),
  ];
  for (const [name, schema] of Object.entries(SECTIONS))
    expect(bare.section(name, schema)).toEqual(full.section(name, schema));
});

test('every section that the code reads is listed', () => {
  const used = execFileSync('grep', ['-rhoE', "\\.section\\('\\w+'", 'src'], { cwd: ROOT, encoding: 'utf8' });
  expect(new Set(used.match(/(?<=')\w+(?=')/g))).toEqual(new Set(Object.keys(SECTIONS)));
});

test('serve does not start with a misspelt or invalid section', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'faultline.yaml'), 'acces: { delete: nobody }');
  expect(await faultline(['serve', '--port', '0'], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('unknown section, "acces". Did you mean access?'),
  });
  for (const people of ['[admin]', '"@lead"', 'adder', 'false', '']) {
    expect(() => checkSections(configOf(`access:\n  capture: ${people}`)), people).toThrow(/"access" section/);
  }
});
