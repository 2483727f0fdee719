import { expect, test } from 'vitest';
import { shortVersion } from '../../../src/bot/summary/short-version.js';
import { openIncident } from '../../../src/incident/incident.js';
import { snapshotAt } from '../../../src/incident/playback.js';
import { textsOf } from '../../../src/practice/block-kit.js';
import type { LinkTemplates } from '../../../src/snapshot/links.js';
import { summarize } from '../../../src/summary/summarize.js';
import { GUIDED } from '../../support/bot.js';

const incident = await openIncident(GUIDED);
const snapshot = await snapshotAt(incident, incident.manifest.end);

const textWith = (links: LinkTemplates) =>
  textsOf(shortVersion(summarize({ telemetry: { ...incident.manifest, snapshot, links } })).blocks).join('\n');

test('each line of telemetry opens its evidence in the team’s own tools', () => {
  const at = (kind: string) => `https://tools.example/${kind}/{service}`;
  const text = textWith({ metrics: at('m'), logs: at('l'), trace: at('t'), deployments: at('d') });
  for (const label of ['Impact', 'Onset', 'Cause (likely)'])
    expect(text).toContain(`*${label}* · <https://tools.example/`);
  expect(text).toMatch(/\*Deploy\*\n.*\n<https:/);
  expect(text).not.toContain('in the postmortem');
});

test('with no tools set up, or an address too long, it says where the evidence is', () => {
  for (const links of [{}, { trace: `https://tools.example/${'x'.repeat(300)}` }]) {
    expect(textWith(links)).toContain('*Impact* · E1 in the postmortem');
  }
});
