/** Data folders that released versions wrote. They are never changed: every later version has to open them. */
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { BACKUP_NAME } from '../../src/store/backup.js';
import { dataFolder } from '../support/bot.js';
import { ROOT } from '../support/paths.js';

export const FIXTURES = join(ROOT, 'test', 'fixtures', 'data-folders');
/** The store names incidents by their full paths. In a fixture they start with this. */
export const HOME = '/var/lib/faultline';
export const WORKSPACE = 'T0PRACTICE';

export const fixtureVersions = () => readdirSync(FIXTURES);

export function rehome(dataDir: string, from: string, to: string) {
  const file = join(dataDir, BACKUP_NAME);
  writeFileSync(file, gzipSync(gunzipSync(readFileSync(file)).toString().replaceAll(from, to)));
}

/** A fixture has the store's backup and not PGlite's 40 MB, so opening it restores the store. */
export function copyOfFixture(version: string) {
  const data = dataFolder();
  cpSync(join(FIXTURES, version), data, { recursive: true });
  rehome(data, HOME, data);
  return data;
}
