import { cpSync, mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { Checkpoints } from '../../src/replay/checkpoints.js';
import { forgetPlaybacks, frameAt } from '../../src/replay/playbacks.js';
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
    const { snapshot, restoredFrom } = await frameAt(dataDir, { dir: GUIDED, cursor });
    expect(JSON.stringify(snapshot)).toBe(JSON.stringify(await snapshotAt(incident, cursor)));
    if (restoredFrom !== null) restores++;
  }
  expect(restores).toBeGreaterThan(0);
});

test('replays that take turns each play on from memory, sharing rows but not what they are given', async () => {
  const dir = join(scratch(), 'copy');
  cpSync(GUIDED, dir, { recursive: true });
  const [incident, dataDir] = [await openIncident(dir), scratch()];
  for (const step of [0, 1]) {
    for (const second of [110, 90, 70, 50, 30, 10]) {
      const cursor = incident.manifest.start + (second + 3 * step) * 1000;
      const expected = JSON.stringify(await snapshotAt(incident, cursor));
      const first = await frameAt(dataDir, { dir, cursor });
      expect([JSON.stringify(first.snapshot), first.restoredFrom]).toEqual([expected, null]);
      first.snapshot.ranking.length = 0;
      expect(JSON.stringify((await frameAt(dataDir, { dir, cursor })).snapshot)).toBe(expected);
    }
  }
  const before = await frameAt(dataDir, { dir });
  rmSync(join(dir, 'logs.parquet'));
  const after = await frameAt(dataDir, { dir });
  expect([before, after].map(({ snapshot }) => snapshot.runtime.events.logs > 0)).toEqual([true, false]);
});
