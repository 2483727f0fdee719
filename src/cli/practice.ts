/** Starts the practice channel for `serve`, which uses it when no Slack is configured. */
import { join } from 'node:path';
import type { Feature } from '../bot/feature.js';
import { describeVerbs } from '../bot/verbs.js';
import { Practice } from '../practice/server.js';
import { readAppManifest } from './app-manifest.js';

const FIRST_STEP = { typed: '/faultline replay guided', help: 'Start here: a short incident, explained as it unfolds' };

/** The practice channel, knowing what Slack would know from the app's manifest, and what there is to type. */
export async function openPractice(port: number, dataDir: string, features: Feature[]): Promise<Practice> {
  const manifest = await readAppManifest();
  const verbs = [...describeVerbs(features, 'commands'), ...describeVerbs(features, 'mentions')];
  return new Practice({
    port,
    dataDir: join(dataDir, 'practice'),
    hints: [FIRST_STEP, ...verbs].map(({ typed, help }) => ({ text: typed, description: help.replaceAll('`', '') })),
    shortcuts: (manifest.features.shortcuts ?? []).map(({ name, callback_id }) => ({ name, callbackId: callback_id })),
  });
}
