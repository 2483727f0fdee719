import { join } from 'node:path';
import { expect, test } from 'vitest';
import { guessMenus } from '../../src/bot/replay/guess-menus.js';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { serviceNamed } from '../../src/incident/service-name.js';
import { viewChart } from '../../src/render/views.js';
import { openingOf } from '../../src/replay/opening.js';
import { ROOT } from '../support/paths.js';

test('any kind of suspect can be guessed or confirmed, and menus and charts say its kind', async () => {
  const incident = await openIncident(join(ROOT, 'incidents', 'walnut'));
  const snapshot = await snapshotAt(incident, incident.manifest.end);
  const opening = openingOf(snapshot, undefined);
  const [{ options }] = guessMenus(opening);
  expect(options.map(({ text, value }) => [text.text, opening.services[value]])).toEqual(
    expect.arrayContaining([
      ['node-b (host)', 'node-b'],
      ['pg-sales.internal (database)', 'pg-sales.internal'],
      ['api.cards.example (outside host)', 'api.cards.example'],
      ['orders', 'orders'],
    ]),
  );
  expect(serviceNamed('NODE-B', snapshot)).toBe('node-b');
  const { title, altText } = viewChart('map', snapshot, { incident: 'walnut' });
  expect(title).toContain('pg-sales.internal (database) is the likely culprit');
  expect(altText).toMatch(/redis: cache.*Source: walnut\.$/);
  expect(JSON.stringify(viewChart('map', snapshot, { incident: 'walnut', neutral: true }))).not.toContain('walnut');
});
