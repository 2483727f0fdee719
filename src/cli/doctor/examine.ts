/** Runs every check of `doctor`. */
import { resolve } from 'node:path';
import { loadConfig } from '../../common/config.js';
import { secretRemover } from '../log.js';
import { checkSections } from '../sections.js';
import { loadDotEnv, readSettings } from '../settings.js';
import { checkQueue, checkStore } from './backends.js';
import { attempt, type Finding, ok } from './finding.js';
import { checkCharts, checkDisk, checkIncidents } from './machine.js';
import { checkSlack } from './slack.js';
import { checkSources } from './sources.js';

function checkEnvironment(dataDir: string, channel: string | undefined): Promise<Finding[]> {
  return attempt('environment', 'Correct it in .env or the environment; .env.example lists the settings.', async () => {
    const settings = readSettings();
    const inChannel =
      channel === undefined ? [] : import('./channel.js').then(({ checkChannel }) => checkChannel(settings, channel));
    return (
      await Promise.all([checkSlack(settings), inChannel, checkQueue(settings), checkStore(settings, dataDir)])
    ).flat();
  });
}

function checkSettingsFile(dataDir: string): Promise<Finding[]> {
  return attempt('settings', 'Correct the file; faultline.example.yaml shows every setting.', async () => {
    const config = loadConfig();
    checkSections(config);
    const detail =
      config.names.length > 0 ? `Valid: ${config.names.join(', ')}.` : 'None given, so the defaults apply.';
    return [ok('settings', detail), ...(await checkSources(config, dataDir))];
  });
}

/** Everything that `serve` would meet with these options, in this folder and environment. */
export async function examine(data: string, incidents: string[], channel?: string): Promise<Finding[]> {
  loadDotEnv();
  const dataDir = resolve(data);
  const findings = await Promise.all([
    checkEnvironment(dataDir, channel),
    checkDisk(dataDir),
    checkIncidents(incidents, dataDir),
    checkCharts(),
    checkSettingsFile(dataDir),
  ]);
  // People paste this output when they ask for help.
  const withoutSecrets = secretRemover();
  return findings.flat().map((finding) => ({ ...finding, detail: withoutSecrets(finding.detail) }));
}
