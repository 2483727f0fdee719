/** The Slack app's manifest, which `doctor` and the practice channel hold themselves to. */
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';

interface AppManifest {
  features: { shortcuts?: { name: string; callback_id: string }[] };
  oauth_config: { scopes: { bot: string[] } };
}

export async function readAppManifest(): Promise<AppManifest> {
  return parse(await readFile(new URL('../../slack-manifest.yaml', import.meta.url), 'utf8'));
}
