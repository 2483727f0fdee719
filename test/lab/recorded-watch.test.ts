/** The live engine on what the lab's SDKs really sent, as it arrived, on a clock that the test moves. */
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { pickRows } from '../../src/engine/columns/block.js';
import { TABLE_NAMES } from '../../src/engine/tables.js';
import { readLabels } from '../../src/incident/labels.js';
import { readManifest } from '../../src/incident/manifest.js';
import { readTable } from '../../src/incident/table-reader.js';
import { createRecording } from '../../src/recorder/storage/layout.js';
import { blockFrom } from '../../src/recorder/storage/reader.js';
import { WriteAheadLog } from '../../src/recorder/storage/wal.js';
import { LiveEngine } from '../../src/watch/live-engine.js';
import { ROOT, scratch } from '../support/paths.js';

const EXPORT_MS = 2000;
const PAUSED = 'shipping';
afterEach(() => vi.useRealTimers());

const LONGEST_CALMS = [
  { name: 'elm', culprit: 'catalog' },
  { name: 'hazel', culprit: 'payments' },
  { name: 'maple', culprit: 'checkout' },
];

it.each(LONGEST_CALMS)(
  '$name: no trouble while a healthy sender pauses, then the culprit',
  async ({ name, culprit }) => {
    const folder = join(ROOT, 'incidents', name);
    const [{ start, end }, labels] = await Promise.all([readManifest(folder), readLabels(folder)]);
    const blocks = [];
    for (const table of TABLE_NAMES)
      for await (const batch of readTable(folder, table)) blocks.push({ table, block: blockFrom(batch) });
    const dir = scratch();
    await createRecording(dir);
    const [log, live] = [new WriteAheadLog(dir, 0), new LiveEngine({ dir, scorer: 'default' })];
    const blamed = { before: new Set<string>(), last: [] as string[] };
    for (let now = start + EXPORT_MS; now <= end; now += EXPORT_MS) {
      vi.setSystemTime(now);
      const isPaused = now > start + 24_000 && now <= start + 44_000;
      for (const { table, block } of blocks) {
        const { time, service, arrival_time: arrival } = block.columns as any;
        const rows = Uint32Array.from(time.keys()).filter((row) => {
          const at = arrival?.[row] || time[row];
          return at > now - EXPORT_MS && at <= now && !(isPaused && service[row] === PAUSED);
        });
        if (rows.length > 0) await log.append({ tables: { [table]: pickRows(block, rows) }, batches: [] });
      }
      const sight = await live.look({});
      blamed.last = sight?.ongoing ? sight.snapshot.verdict.contenders : [];
      if (now < labels!.onset!) for (const service of blamed.last) blamed.before.add(service);
    }
    await log.close();
    expect(blamed).toEqual({ before: new Set(), last: [culprit] });
  },
);
