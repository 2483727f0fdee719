/** The command line's entry: it picks the command, and turns an error into a message and an exit status. */
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { InputError } from '../common/input-error.js';

/** Loading only the command that was asked for keeps `rank` from paying for Slack, the queue and the charts. */
const COMMANDS: Record<string, () => Promise<{ define(command: Command): void }>> = {
  canary: () => import('./commands/canary.js'),
  capture: () => import('./commands/capture.js'),
  doctor: () => import('./commands/doctor.js'),
  eval: () => import('./commands/eval.js'),
  exceptions: () => import('./commands/exceptions.js'),
  import: () => import('./commands/import.js'),
  mcp: () => import('./commands/mcp.js'),
  'move-store': () => import('./commands/move-store.js'),
  rank: () => import('./commands/rank.js'),
  render: () => import('./commands/render.js'),
  report: () => import('./commands/report.js'),
  serve: () => import('./commands/serve.js'),
  sql: () => import('./commands/sql.js'),
  templates: () => import('./commands/templates.js'),
  watch: () => import('./commands/watch.js'),
  worker: () => import('./commands/worker.js'),
};

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;

async function buildProgram(wanted: string | undefined): Promise<Command> {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('faultline')
    .version(version)
    .description('Replays a microservice incident and works out which service broke.')
    .exitOverride();
  for (const name of wanted && Object.hasOwn(COMMANDS, wanted) ? [wanted] : Object.keys(COMMANDS)) {
    (await COMMANDS[name]()).define(program.command(name));
  }
  return program;
}

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  // A refusal from the system, such as a full disk, names its own cause. Anything else is our bug and needs its stack.
  const explained = error instanceof InputError || (error instanceof Error && 'syscall' in error);
  console.error(explained ? `faultline: ${error.message}` : error);
  return EXIT_FAILURE;
}

// A reader such as `head` may close the pipe once it has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : EXIT_FAILURE));

try {
  await (await buildProgram(process.argv[2])).parseAsync();
} catch (error) {
  process.exitCode = exitStatusOf(error);
}
