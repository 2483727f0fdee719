import { type Command, Option } from 'commander';
import { InputError } from '../../common/input-error.js';
import { parseCursor } from '../../incident/cursor.js';
import { openIncident } from '../../incident/incident.js';
import { snapshotAt } from '../../incident/playback.js';
import { SCORER_NAMES, type ScorerName } from '../../ranking/result.js';
import { rankingJson, rankingText } from '../ranking-output.js';
import { checkTime } from '../time-argument.js';

interface Options {
  at?: string;
  json?: boolean;
  all?: boolean;
  scorer: ScorerName;
}

async function rank(dirs: string[], { at, json, all = false, scorer }: Options): Promise<void> {
  for (const dir of dirs) {
    try {
      const incident = await openIncident(dir);
      const snapshot = await snapshotAt(incident, parseCursor(at, incident.manifest), scorer);
      console.log(json ? JSON.stringify(rankingJson(snapshot)) : rankingText(dir, snapshot, all));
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
    .option('--all', 'list every service with its evidence, not only the first few')
    .option('--json', 'print one line of JSON for each folder')
    .action(rank);
}
