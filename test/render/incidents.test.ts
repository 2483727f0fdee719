import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { Playback } from '../../src/incident/playback.js';
import { readTracePair } from '../../src/incident/traces.js';
import { specToSvg } from '../../src/render/image.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { viewChart } from '../../src/render/views.js';
import { ROOT, shared } from '../support/paths.js';

const folders = [join(ROOT, 'incidents/guided'), join(ROOT, 'incidents/heron'), shared('incidents/trainticket-018f9c')];

describe.each(folders.filter((folder) => folder !== null))('%s', (folder) => {
  test('every view can be drawn at the start, just after it and at the end', async () => {
    const incident = await openIncident(folder);
    const { start, end } = incident.manifest;
    const playback = await Playback.open(incident);
    for (const cursor of [start, start + 1500, end]) {
      await playback.advanceTo(cursor);
      const snapshot = playback.snapshot();
      const traces = await readTracePair(incident, snapshot);
      for (const view of VIEW_NAMES) {
        const { spec, altText } = viewChart(view, snapshot, { traces });
        expect(`${await specToSvg(spec)} ${altText}`, `${view} at ${cursor - start} ms`).not.toMatch(
          /NaN|undefined|Infinity/,
        );
      }
    }
  });

  test('neutral views are the same under either scorer', async () => {
    const incident = await openIncident(folder);
    const playback = await Playback.open(incident);
    await playback.advanceTo(incident.manifest.end);
    for (const view of ['heatmap', 'map', 'runtime'] as const) {
      const [ours, classic] = (['default', 'classic'] as const).map((scorer) =>
        viewChart(view, playback.snapshot(scorer), { neutral: true }),
      );
      expect(ours).toEqual(classic);
    }
  });
});
