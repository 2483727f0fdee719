import { appendFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { folderArchive } from '../../src/practice/archive.js';
import { scratch } from '../support/paths.js';

vi.mock('node:fs', { spy: true });

test('half a line that a full disk took does not spoil the history', async () => {
  const real = await vi.importActual<typeof import('node:fs')>('node:fs');
  const archive = folderArchive(scratch());
  archive.compact([{ deleted: '1' }]);
  vi.mocked(appendFileSync).mockImplementationOnce((path, line) => {
    real.appendFileSync(path, String(line).slice(0, 5));
    throw new Error('ENOSPC');
  });
  expect(() => archive.append({ deleted: '2' })).toThrow('ENOSPC');
  archive.append({ deleted: '3' });
  expect(archive.load()).toEqual([{ deleted: '1' }, { deleted: '3' }]);
});
