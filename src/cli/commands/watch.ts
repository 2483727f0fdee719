/** `faultline watch`: the back-test of the live watch, on an incident folder. */
import { type Command, Option } from 'commander';
import { formatList } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { openIncident } from '../../incident/incident.js';
import { SCORER_NAMES, type ScorerName } from '../../ranking/result.js';
import { backTest, type WouldBeThread } from '../../watch/back-test.js';
import { CALM_MS } from '../../watch/patience.js';
import { parseScope } from '../../watch/scope.js';
import { backTestLines } from '../../watch/wording.js';
import { printable } from '../ranking-output.js';

interface Options {
  json?: boolean;
  only?: string[];
  scorer: ScorerName;
}

function threadJson({ opened, closed, culprits, lines }: WouldBeThread): object {
  const iso = (time: number): string => new Date(time).toISOString();
  return { opened: iso(opened), closed: closed === null ? null : iso(closed), culprits, details: lines };
}

async function watch(dir: string, { json, only, scorer }: Options): Promise<void> {
  const scope = parseScope(only?.join(' ') ?? '');
  const result = await backTest(await openIncident(dir), { scope, scorer, calmMs: CALM_MS });
  if (only && result.unknown.length > 0)
    throw new InputError(`${dir} has no environment or service called ${printable(formatList(result.unknown))}.`);
  if (result.unknown.length > 0) console.error('faultline: Nothing there is production. --only chooses what to watch.');
  console.log(json ? JSON.stringify(result.threads.map(threadJson)) : printable(backTestLines(result).join('\n')));
}

export function define(command: Command): void {
  command
    .description('list the threads that the live watch would have opened')
    .argument('<dir>', 'an incident folder')
    .option('--only <names...>', 'environments or services to watch, in place of production')
    .addOption(new Option('--scorer <name>', 'how to score').choices(SCORER_NAMES).default('default'))
    .option('--json', 'print the threads as JSON')
    .action(watch);
}
