import { cpSync, existsSync, fstatSync, fsyncSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openDurable } from '../../src/store/durable-pglite.js';
import { dataFolder } from '../support/bot.js';

vi.mock('node:fs', async (original) => ({ ...(await original<object>()), fsyncSync: vi.fn() }));

test('what is committed outlives a power cut, and reading syncs nothing', async () => {
  // `disk` starts as the same store, and gets only what is synced.
  const [live, disk] = [dataFolder(), dataFolder()].map((data) => join(data, 'store'));
  const pglite = await openDurable(live);
  const syncs = vi.mocked(fsyncSync).mockImplementation((fd) => {
    const { ino } = fstatSync(fd);
    const names = readdirSync(live, { recursive: true, encoding: 'utf8' });
    const name = names.find((each) => statSync(join(live, each)).ino === ino);
    if (name && fstatSync(fd).isFile()) cpSync(join(live, name), join(disk, name));
    else if (name && !existsSync(join(disk, name))) mkdirSync(join(disk, name));
  });
  // Opening has marked the store as in use, and synced that.
  expect(syncs).toHaveBeenCalled();
  cpSync(join(live, 'global', 'pg_control'), join(disk, 'global', 'pg_control'));

  await pglite.exec('create table posts (n int)');
  for (const n of [1, 2, 3]) await pglite.query('insert into posts values ($1)', [n]);
  syncs.mockReset();
  await pglite.query('select * from posts');
  expect(syncs).not.toHaveBeenCalled();
  await pglite.close();

  const restarted = await openDurable(disk);
  expect((await restarted.query('select n from posts')).rows).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
  await restarted.close();
});
