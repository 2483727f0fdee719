/** A script: creates an empty PGlite database in the folder that it is given, and syncs it. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { syncPath } from '../common/sync-path.js';

const folder = process.argv[2];
await (await PGlite.create(folder)).close();
const names = ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })];
// The disk takes syncs that come together as one. Files are synced as folders are.
await Promise.all(names.map((name) => syncPath(join(folder, name))));
