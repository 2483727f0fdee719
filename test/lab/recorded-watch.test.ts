/** The watch on what the lab's SDKs really sent, as it arrived. */
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { readLabels } from '../../src/incident/labels.js';
import { backTest } from '../../src/watch/back-test.js';
import { CALM_MS } from '../../src/watch/patience.js';
import { PRODUCTION } from '../../src/watch/scope.js';
import { ROOT } from '../support/paths.js';
import '../support/slow.js';

it.each(['hazel', 'linden', 'poplar', 'walnut'])(
  '%s: one thread, within 30 s, that names only the culprit',
  async (name) => {
    const folder = join(ROOT, 'incidents', name);
    const [incident, labels] = await Promise.all([openIncident(folder), readLabels(folder)]);
    const { threads } = await backTest(incident, { scope: PRODUCTION, scorer: 'default', calmMs: CALM_MS });
    expect(threads.map(({ culprits }) => culprits)).toEqual([labels!.culprits]);
    expect(threads[0].opened - labels!.onset!).toSatisfy((delay: number) => delay > 0 && delay < 30_000);
  },
);
