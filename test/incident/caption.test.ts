import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { captionOf } from '../../src/incident/incident.js';
import type { Manifest } from '../../src/incident/manifest.js';

test.each([
  ['oak', 'Lab incident 2', 'oak: Lab incident 2'],
  ['oak', 'oak', 'oak'],
  ['outage-2027-01-02-1644-ab12', 'Outage 2027-01-02 16:44', 'outage-2027-01-02-1644-ab12'],
  [randomUUID(), 'Outage 2027-01-02 16:44', 'Outage 2027-01-02 16:44'],
  [
    'a',
    'Recording of 2027-01-02T16:44:31.000Z to 2027-01-02T16:47:16.928Z',
    'a: Recording of 2027-01-02 16:44–16:47 UTC',
  ],
  [
    'a',
    'Capture of 2027-01-02T23:50:00.000Z to 2027-01-03T00:10:00.000Z',
    'a: Capture of 2027-01-02 23:50 to 2027-01-03 00:10 UTC',
  ],
  ['a', '2027-13-45T00:00:00Z to 2027-01-03T00:10:00Z', 'a: 2027-13-45T00:00:00Z to 2027-01-03T00:10:00Z'],
])('case %#: a caption gives the name and the title once, in few words', (name, title, caption) => {
  expect(captionOf({ dir: `incidents/${name}`, manifest: { title } as Manifest })).toBe(caption);
});
