import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { unmentionedIn } from '../../src/evaluation/trial.js';
import { openIncident } from '../../src/incident/incident.js';
import { readLabels } from '../../src/incident/labels.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { ROOT } from '../support/paths.js';

const SHOP = join(ROOT, 'test/fixtures/shop');

it.each(readdirSync(SHOP).filter((name) => name.startsWith('shop-')))(
  'names exactly the culprits of %s',
  async (name) => {
    const incident = await openIncident(join(SHOP, name));
    const { culprits = [], mentions = [] } = (await readLabels(incident.dir)) ?? {};
    const snapshot = await snapshotAt(incident, incident.manifest.end);
    expect(snapshot.verdict.contenders.toSorted()).toEqual(culprits.toSorted());
    expect(unmentionedIn(snapshot, mentions)).toEqual([]);
  },
);
