import { type Command, Option } from 'commander';
import { InputError } from '../../common/input-error.js';
import { parseCursor } from '../../incident/cursor.js';
import { openIncident } from '../../incident/incident.js';
import { snapshotAt } from '../../incident/playback.js';
import { serviceNamed } from '../../incident/service-name.js';
import type { Symptom } from '../../ranking/result.js';
import { SCORER_NAMES, type ScorerName, SYMPTOM_KINDS } from '../../ranking/result.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { rankingJson, rankingText } from '../ranking-output.js';
import { checkTime } from '../time-argument.js';

interface Options {
  at?: string;
  json?: boolean;
  all?: boolean;
  scorer: ScorerName;
  symptom?: Symptom;
}

/** A service's name may hold colons of its own, so only a known kind is taken off its end. */
function parseSymptom(text: string): Symptom {
  const kind = SYMPTOM_KINDS.find((each) => text.toLowerCase().endsWith(`:${each}`));
  return { service: kind ? text.slice(0, -kind.length - 1) : text, kind };
}

async function rankOne(dir: string, { at, scorer, symptom }: Options): Promise<Snapshot> {
  const incident = await openIncident(dir);
  const cursor = parseCursor(at, incident.manifest);
  if (symptom) incident.manifest.symptom = symptom;
  const snapshot = await snapshotAt(incident, cursor, scorer);
  if (!symptom) return snapshot;
  const service = serviceNamed(symptom.service, snapshot);
  return service === symptom.service ? snapshot : rankOne(dir, { at, scorer, symptom: { ...symptom, service } });
}

/** The settings are read only when there is a culprit to look up, which spares other runs their libraries. */
async function ownerLines({ verdict: { contenders } }: Snapshot): Promise<string[]> {
  if (contenders.length === 0) return [];
  (await import('../settings.js')).loadDotEnv();
  const [{ loadConfig }, { serviceSettings, settingsOf }] = await Promise.all([
    import('../../common/config.js'),
    import('../../snapshot/owners.js'),
  ]);
  const services = loadConfig().section('services', serviceSettings);
  return contenders.flatMap((name) => {
    const { owner, runbook } = settingsOf(name, services);
    return [...(owner ? [`Owner of ${name}: ${owner}`] : []), ...(runbook ? [`Runbook: ${runbook}`] : [])];
  });
}

async function rank(dirs: string[], options: Options): Promise<void> {
  const { json, all = false } = options;
  for (const dir of dirs) {
    try {
      const snapshot = await rankOne(dir, options);
      console.log(
        json ? JSON.stringify(rankingJson(snapshot)) : rankingText(dir, snapshot, all, await ownerLines(snapshot)),
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      console.error(`faultline: ${error.message}`);
      // A script pairs lines with folders by position, so a broken folder among several still gets its line.
      if (json && dirs.length > 1) console.log(JSON.stringify({ error: error.message }));
      process.exitCode = 1;
    }
  }
}

export function define(command: Command): void {
  command
    .description('say which service broke, and why')
    .argument('<dir...>', 'incident folders')
    .option('--at <time>', 'rank as of this time: 90s since the start, or ISO 8601 with an offset', checkTime)
    .addOption(new Option('--scorer <name>', 'how to score').choices(SCORER_NAMES).default('default'))
    .option(
      '--symptom <service[:kind]>',
      'where the trouble was noticed, and whether as latency or errors',
      parseSymptom,
    )
    .option('--all', 'list every service with its evidence, not only the first few')
    .option('--json', 'print one line of JSON for each folder')
    .action(rank);
}
