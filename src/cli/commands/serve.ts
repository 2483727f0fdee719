import { type Command, Option } from 'commander';
import { SCORER_NAMES } from '../../ranking/result.js';
import { DEFAULT_CAPACITY } from '../../replay/pacing.js';
import { addDataOptions } from '../data-options.js';
import type { ServeOptions } from '../server.js';
import { wholeNumber } from '../whole-number.js';

const port = wholeNumber(0, 65_535);

export function define(command: Command): void {
  addDataOptions(command)
    .description('run the bot and a worker; with no Slack tokens, in a practice channel in the browser')
    .option('--port <n>', 'for /healthz, telemetry and the practice channel', port, 3000)
    .option('--host <address>', 'where --port listens', '127.0.0.1')
    .option('--grpc-port <n>', 'for OTLP over gRPC', port, 4317)
    .option('--slack-port <n>', 'for /slack/events, in HTTP mode', port, 3001)
    .option('--slack-host <address>', 'where --slack-port listens', '127.0.0.1')
    .addOption(new Option('--scorer <name>', 'how to rank').choices(SCORER_NAMES).default('default'))
    .option('--concurrency <n>', 'child processes for replays, and as many for other work', wholeNumber(1, 256))
    .option('--no-worker', 'leave all of the work to `faultline worker`')
    .option('--capacity <n>', 'replays that play at once; more wait in a queue', wholeNumber(1, 1e6), DEFAULT_CAPACITY)
    .option('--no-pacing', 'post as fast as the server allows, for a stand-in with no rate limits')
    .action(async (options: ServeOptions) => {
      const { runUntilSignal } = await import('../shutdown.js');
      await runUntilSignal(async (settings, log, shutdown) => {
        const { startServer } = await import('../server.js');
        const { url, practice } = await startServer(options, settings, log, shutdown);
        console.log(
          practice
            ? `The practice channel is at ${url}\nOpen it and type /faultline replay`
            : `faultline is ready at ${url}`,
        );
      });
    });
}
