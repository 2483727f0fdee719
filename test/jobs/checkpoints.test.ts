import { mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { Checkpoints } from '../../src/jobs/checkpoints.js';
import { forgetPlaybacks, sight } from '../../src/jobs/playbacks.js';
import { GUIDED } from '../support/bot.js';
import { scratch } from '../support/paths.js';

const asText = async (state: Uint8Array) => Buffer.from(state).toString();

test.each<[string, (folder: string) => void]>([
  ['a changed byte', (folder) => writeFileSync(join(folder, 'state.bin'), 'X', { flag: 'r+' })],
  ['a truncated state', (folder) => truncateSync(join(folder, 'state.bin'), 2)],
  ['a truncated manifest', (folder) => truncateSync(join(folder, 'manifest.json'), 9)],
  ['no manifest', (folder) => rmSync(join(folder, 'manifest.json'))],
  ['another cursor’s name', (folder) => renameSync(folder, join(folder, '..', '21'))],
])('recovery skips a checkpoint with %s, and looks no later than it was asked to', async (_, damage) => {
  const folder = scratch();
  const checkpoints = new Checkpoints(folder);
  for (const cursor of [10, 20, 20, 30]) await checkpoints.write(cursor, Buffer.from(`state ${cursor}`));
  mkdirSync(join(folder, 'unfinished-1'));
  damage(join(folder, '20'));
  expect(await checkpoints.recover({ upTo: 25 }, asText)).toEqual({ restored: 'state 10', corrupt: 1 });
  expect(await checkpoints.recover({ upTo: 9 }, asText)).toEqual({ restored: null, corrupt: 0 });
  expect(await checkpoints.cursors()).toEqual([30, 10]);
});

test('a snapshot is the same however memory and checkpoints led to it', async () => {
  const incident = await openIncident(GUIDED);
  const dataDir = scratch();
  const moves = fc.sample(fc.record({ second: fc.integer({ min: 0, max: 120 }), forget: fc.boolean() }), 10);
  let restores = 0;
  for (const { second, forget } of moves) {
    if (forget) forgetPlaybacks(GUIDED);
    const cursor = incident.manifest.start + second * 1000;
    const { snapshot, restoredFrom } = await sight(dataDir, { dir: GUIDED, cursor });
    expect(JSON.stringify(snapshot)).toBe(JSON.stringify(await snapshotAt(incident, cursor)));
    if (restoredFrom !== null) restores++;
  }
  expect(restores).toBeGreaterThan(0);
});
