/** The engine against the cost of only reading its input, against DuckDB, and against itself at other sizes. */
import assert from 'node:assert';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { type Incident, openIncident } from '../src/incident/incident.js';
import { Playback } from '../src/incident/playback.js';
import { Checkpoints } from '../src/replay/checkpoints.js';
import type { Snapshot } from '../src/snapshot/snapshot.js';
import { costOf } from './command-cost.js';
import { alternate, type Result, ratioResult } from './compare.js';
import { checksumOf, generated, onlyDecode, realIncidents } from './replay/data.js';

type Report = (result: Result) => void;

const STEP_MS = 1000;
const STEPS = 21;

async function playedTo(incident: Incident, cursor: number): Promise<Playback> {
  const playback = await Playback.open(incident);
  await playback.advanceTo(cursor);
  return playback;
}

/** From opening the folder to the last ranking, with `rankings` of them on the way. */
async function replay(dir: string, rankings = 1): Promise<Snapshot> {
  const incident = await openIncident(dir);
  const { start, end } = incident.manifest;
  const playback = await Playback.open(incident);
  for (let step = 1; step < rankings; step++) {
    await playback.advanceTo(start + ((end - start) * step) / rankings);
    playback.snapshot();
  }
  await playback.advanceTo(end);
  return playback.snapshot();
}

async function eachOf(dirs: string[], work: (dir: string) => Promise<unknown>): Promise<void> {
  for (const dir of dirs) await work(dir);
}

async function againstDecoding(
  report: Report,
  name: string,
  dirs: string[],
  atMost: number,
  rounds: number,
): Promise<number> {
  const ms = await alternate(
    {
      decode: () => eachOf(dirs, onlyDecode),
      once: () => eachOf(dirs, replay),
      often: () => eachOf(dirs, (dir) => replay(dir, 20)),
    },
    rounds,
  );
  report({ work: `data: ${name}`, figure: `checksum ${await checksumOf(dirs)}` });
  report(ratioResult(`full replay and ranking of ${name}, against only decoding`, ms.once, ms.decode, atMost));
  report(ratioResult('the same with 20 rankings on the way', ms.often, ms.decode, atMost));
  return ms.once;
}

async function stepping(report: Report, small: Incident, large: Incident): Promise<void> {
  const [few, many] = await Promise.all(
    [small, large].map((incident) => playedTo(incident, incident.manifest.end - 2 * STEPS * STEP_MS)),
  );
  const step = (playback: Playback) => async (): Promise<Snapshot> => {
    await playback.advanceTo(playback.cursor + STEP_MS);
    return playback.snapshot();
  };
  const ms = await alternate({ few: step(few), many: step(many) }, STEPS - 1);
  report(ratioResult('a step and snapshot after 10 million events, against one after 100,000', ms.many, ms.few, 1.5));

  const duck = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  await duck.run(
    `CREATE TABLE spans AS SELECT service, epoch_us(time) / 1000 AS time, duration_ms FROM '${large.dir}/spans.parquet'`,
  );
  const { windowMs } = many.snapshot().heatmap;
  const heatmapOf = (p99: string) => async (): Promise<unknown[][]> =>
    (
      await duck.runAndReadAll(
        `SELECT service, floor(time / ${windowMs}) * ${windowMs}, ${p99} FROM spans WHERE time + duration_ms <= ${many.cursor} GROUP BY ALL`,
      )
    ).getRows();
  const peer = await alternate({
    ours: step(many),
    exact: heatmapOf('quantile_disc(duration_ms, 0.99)'),
    rough: heatmapOf('approx_quantile(duration_ms, 0.99)'),
  });
  const { start, rows } = many.snapshot().heatmap;
  const ours = rows.find(({ measure }) => measure === 'p99 latency');
  const theirs = (await heatmapOf('quantile_disc(duration_ms, 0.99)')()).find(
    ([service, time]) => service === ours?.service && time === start + windowMs,
  );
  assert(Math.abs(Number(ours?.values[1]) / Number(theirs?.[2]) - 1) < 0.05, 'The heatmaps differ');
  report(
    ratioResult(
      'one more step with its ranking at 10 million events, against DuckDB recomputing the heatmap',
      peer.ours,
      Math.min(peer.exact, peer.rough),
      0.01,
    ),
  );
  duck.closeSync();
}

async function checkpointing(report: Report, incident: Incident, fullReplayMs: number): Promise<void> {
  const { start, end } = incident.manifest;
  const folder = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const checkpoints = new Checkpoints(join(folder, 'checkpoints'));
  const spacing = (end - start) / 40;
  const playback = await playedTo(incident, end - spacing);
  const state = playback.save();
  let written = 0;
  const recover = async (): Promise<Playback | null> =>
    (await checkpoints.recover({ upTo: end }, (saved) => Playback.open(incident, saved))).restored;
  const ms = await alternate({
    bare: async () => {
      await writeFile(join(folder, `state-${written}`), state, { flush: true });
      await writeFile(join(folder, `manifest-${written}`), '{}'.padEnd(130), { flush: true });
    },
    write: () => checkpoints.write(playback.cursor - ++written, state),
    saveAndWrite: () => checkpoints.write(playback.cursor - ++written, playback.save()),
    recover,
    // The worst place: just short of the next of a replay's 40 checkpoints.
    seek: async () => {
      const restored = await recover();
      await restored?.advanceTo(end);
      return restored?.snapshot();
    },
  });
  assert.deepEqual((await recover())?.snapshot(), playback.snapshot());
  assert.equal((await readFile(join(folder, 'state-0'))).length, state.length);
  report(
    ratioResult(
      `writing a checkpoint of ${(state.length / 2 ** 20).toFixed(1)} MiB, against a bare write and fsync`,
      ms.write,
      ms.bare,
      2,
    ),
  );
  report(ratioResult('the same with serialising the state', ms.saveAndWrite, ms.bare, 2));
  report(ratioResult('recovering it, against serialising and writing it', ms.recover, ms.saveAndWrite, 1));
  report(
    ratioResult(
      'the furthest seek in 10 million events already played, against a full replay',
      ms.seek,
      fullReplayMs,
      0.05,
    ),
  );
  await rm(folder, { recursive: true });
}

const peakMegabytes = (dir: string): number => costOf('rank', dir, '--json').megabytes;

export async function run(report: Report): Promise<void> {
  const real = realIncidents();
  if (real.length > 0) await againstDecoding(report, `${real.length} real incidents`, real, 2, 3);
  else report({ work: 'real incidents', figure: 'skipped: ../shared is not here' });

  const [small, medium, large, wide] = [
    await generated(1e5),
    await generated(1e6),
    await generated(1e7),
    await generated(1e6, 400),
  ];
  const fullReplayMs = await againstDecoding(report, '10 million generated events', [large], 3, 1);
  const scaled = await alternate({ medium: () => replay(medium), wide: () => replay(wide) }, 3);
  report(ratioResult('10× the events', fullReplayMs, scaled.medium, 11));
  report(ratioResult('10× the services, with as many events', scaled.wide, scaled.medium, 11));
  const megabytes = peakMegabytes(large);
  report({
    work: 'peak memory for 10 million events',
    figure: `${megabytes} MB (${peakMegabytes(medium)} MB for 1 million)`,
    target: 'under 600 MB',
    met: megabytes < 600,
  });

  await stepping(report, await openIncident(small), await openIncident(large));
  await checkpointing(report, await openIncident(large), fullReplayMs);
}
