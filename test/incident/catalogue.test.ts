import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Catalogue, SHIPPED_INCIDENTS, type Visibility } from '../../src/incident/catalogue.js';
import { scratch } from '../support/paths.js';

const GUIDED = join(SHIPPED_INCIDENTS, 'guided');
const here = { workspace: 'T1', channel: 'C1' };

async function add(catalogue: Catalogue, visibility: Visibility, wanted: string) {
  const place = await catalogue.placeFor(here, visibility, wanted);
  cpSync(GUIDED, place.dir, { recursive: true });
  return place;
}

test('an incident is visible only to its workspace or its channel, by name, id or suggestion', async () => {
  const catalogue = new Catalogue([GUIDED], scratch());
  await add(catalogue, 'workspace', 'outage');
  await add(catalogue, 'channel', 'breach');
  const names = async (viewer: typeof here) => (await catalogue.list(viewer)).entries.map(({ name }) => name);
  const nextDoor = { ...here, channel: 'C2' };
  expect(await names(here)).toEqual(['breach', 'outage', 'guided']);
  expect(await names(nextDoor)).toEqual(['outage', 'guided']);
  expect(await names({ ...here, workspace: 'T2' })).toEqual(['guided']);
  const { id } = await catalogue.find(here, 'BREACH');
  for (const name of ['breach', id, '../only-C1/breach', 'breac']) {
    await expect(catalogue.find(nextDoor, name)).rejects.toThrow(/here\. \/faultline list/);
    await expect(catalogue.remove(nextDoor, name)).rejects.toThrow('There is no incident');
  }
});

test('a new name is safe and free, and only what was imported can be removed', async () => {
  const catalogue = new Catalogue([SHIPPED_INCIDENTS], scratch());
  const first = await add(catalogue, 'workspace', '../../Guided');
  const second = await add(catalogue, 'workspace', '..');
  expect([first.name, second.name, dirname(second.dir)]).toEqual(['guided-2', 'incident', dirname(first.dir)]);
  await expect(catalogue.remove(here, 'guided')).rejects.toThrow('only the operator');
  await catalogue.remove(here, 'guided-2');
  expect([existsSync(first.dir), existsSync(second.dir)]).toEqual([false, true]);
});

test('an edited manifest is seen at once', async () => {
  const catalogue = new Catalogue([], scratch());
  const { dir } = await add(catalogue, 'workspace', 'outage');
  await catalogue.find(here, 'outage');
  const manifest = { format: 1, title: 'Renamed', start: '2026-01-01T00:00:00Z', end: '2026-01-01T00:01:00Z' };
  writeFileSync(join(dir, 'incident.json'), JSON.stringify(manifest));
  expect((await catalogue.find(here, 'outage')).manifest.title).toBe('Renamed');
});

test('two folders of one name can both be reached, and one given twice counts once', async () => {
  const copy = join(scratch(), 'guided');
  cpSync(GUIDED, copy, { recursive: true });
  const { entries } = await new Catalogue([copy, GUIDED, `${GUIDED}/`], scratch()).list(here);
  expect(entries.map(({ name, dir }) => [name, dir])).toEqual([
    ['guided', copy],
    ['guided-2', GUIDED],
  ]);
});
