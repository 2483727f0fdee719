import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { Feature } from '../bot/feature.js';
import { describeVerbs } from '../bot/verbs.js';
import { Practice } from '../practice/server.js';

interface AppManifest {
  features: { shortcuts?: { name: string; callback_id: string }[] };
}

const FIRST_STEP = { typed: '/faultline replay guided', help: 'Start here: a short incident, explained as it unfolds' };

/** The practice channel, knowing what Slack would know from the app's manifest, and what there is to type. */
export async function openPractice(port: number, dataDir: string, features: Feature[]): Promise<Practice> {
  const manifest: AppManifest = parse(await readFile(new URL('../../slack-manifest.yaml', import.meta.url), 'utf8'));
  const verbs = [...describeVerbs(features, 'commands'), ...describeVerbs(features, 'mentions')];
  return new Practice({
    port,
    dataDir: join(dataDir, 'practice'),
    hints: [FIRST_STEP, ...verbs].map(({ typed, help }) => ({ text: typed, description: help.replaceAll('`', '') })),
    shortcuts: (manifest.features.shortcuts ?? []).map(({ name, callback_id }) => ({ name, callbackId: callback_id })),
  });
}
