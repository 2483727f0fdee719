import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeLarge } from '../generator/large.js';
import { openIncident } from '../src/incident/incident.js';
import { snapshotAt } from '../src/incident/playback.js';
import { readTracePair } from '../src/incident/traces.js';
import { renderChart } from '../src/render/image.js';
import { seriesChart } from '../src/render/series.js';
import { VIEW_NAMES } from '../src/render/view-names.js';
import { renderView } from '../src/render/views.js';
import { alternate, type Result, SEED } from './compare.js';

const TARGET_MS = 300;
const GUIDED = fileURLToPath(new URL('../incidents/guided', import.meta.url));
const REAL = fileURLToPath(new URL('../../shared/incidents/trainticket-018f9c', import.meta.url));

function timed(work: string, ms: number): Result {
  return { work, figure: `${ms.toFixed(0)} ms`, target: `under ${TARGET_MS} ms`, met: ms < TARGET_MS };
}

async function benchViews(name: string, dir: string, report: (result: Result) => void): Promise<void> {
  const incident = await openIncident(dir);
  const snapshot = await snapshotAt(incident, incident.manifest.end);
  const traces = await readTracePair(incident, snapshot);
  const times = await alternate({
    ...Object.fromEntries(VIEW_NAMES.map((view) => [view, () => renderView(view, snapshot, { traces })])),
    'neutral heatmap': () => renderView('heatmap', snapshot, { neutral: true }),
    'neutral map': () => renderView('map', snapshot, { neutral: true }),
  });
  const label = `${name}, ${snapshot.ranking.length} services`;
  for (const [view, ms] of Object.entries(times)) report(timed(`${label}: ${view}`, ms));
  const { read } = await alternate({ read: () => readTracePair(incident, snapshot) }, 3);
  report({
    work: `${label}: finding the waterfall's traces among ${snapshot.runtime.events.spans} spans`,
    figure: `${read.toFixed(0)} ms`,
  });
}

async function benchSeries(report: (result: Result) => void): Promise<void> {
  const lines = Array.from({ length: 10 }, (_, line) => ({
    name: `line ${line}`,
    points: Array.from({ length: 10_000 }, (_, at) => ({ time: at * 1000, value: line + Math.sin(at * at) })),
  }));
  const { series } = await alternate({ series: () => renderChart(seriesChart({ measure: 'noise', lines }, 'noise')) });
  report(timed('series chart, 10 lines of 10,000 points', series));
}

export async function run(report: (result: Result) => void): Promise<void> {
  await benchViews('guided', GUIDED, report);
  if (existsSync(REAL)) await benchViews('Train Ticket', REAL, report);
  else report({ work: 'Train Ticket', figure: 'skipped: ../shared/incidents is not here' });
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  try {
    await writeLarge(join(scratch, 'wide'), { events: 300_000, services: 150, seed: SEED });
    await benchViews('generated', join(scratch, 'wide'), report);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  await benchSeries(report);
}
