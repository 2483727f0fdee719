import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SHIPPED_NAMES, writeShipped } from './shipped.js';

const root = fileURLToPath(new URL('../incidents', import.meta.url));
// Only our own folders go: people keep incidents of their own here too.
for (const name of SHIPPED_NAMES) await rm(join(root, name), { recursive: true, force: true });
await writeShipped(root);
console.log(`Wrote ${SHIPPED_NAMES.length} incidents to ${root}`);
