import type { Command } from 'commander';
import type { WindowOptions } from '../../recorder/capture.js';

interface Flags {
  from: string;
  to?: string;
  out: string;
  tz?: string;
  title?: string;
  json?: boolean;
  server?: string;
  baseline?: string;
  self?: boolean;
}

async function baselineOf(text: string | undefined): Promise<number | undefined> {
  const { parseDuration } = await import('../../incident/cursor.js');
  const { InputError } = await import('../../common/input-error.js');
  const ms = text === undefined ? undefined : text === '0' ? 0 : parseDuration(text);
  if (ms === null) throw new InputError(`--baseline "${text}" is not a length such as 10m, or 0.`);
  return ms;
}

export function define(command: Command): void {
  command
    .description('pull a window, and a baseline before it, from the servers in faultline.yaml and a recording')
    .requiredOption('--from <time>', 'ISO 8601 with an offset, or how long ago, such as 30m')
    .option('--to <time>', 'ISO 8601 with an offset, or how long after --from (default: now)')
    .requiredOption('--out <dir>', 'the new incident folder')
    .option('--server <url>', 'add the recording of the faultline there, with FAULTLINE_TOKEN if it needs one')
    .option('--self', "with --server: the recorder's own vitals, in place of the fleet's")
    .option('--baseline <length>', 'how much of the time before --from counts as normal, or 0')
    .option('--tz <zone>', 'the zone of --from and --to, if they name none')
    .option('--title <text>', "the incident's title")
    .option('--json', 'print the receipt as JSON')
    .action(async (flags: Flags) => {
      if (flags.self && !flags.server) command.error('error: --self needs --server');
      const { captureRecording } = await import('../../recorder/capture.js');
      const { capture } = await import('../../ingest/servers/capture.js');
      const { captureSettings } = await import('../../ingest/servers/settings.js');
      const { parseWindow } = await import('../../ingest/servers/window.js');
      const { importSettings } = await import('../../ingest/settings.js');
      const { ReceiptPrinter, removeOnInterrupt } = await import('../receipts.js');
      (await import('../settings.js')).loadDotEnv();
      const config = (await import('../../common/config.js')).loadConfig();
      const { tz, rename, merge, redact } = config.section('import', importSettings);
      const printer = new ReceiptPrinter();
      const window = parseWindow(flags.from, flags.to, flags.tz ?? tz);
      const baseline = await baselineOf(flags.baseline);
      const options: WindowOptions = {
        title: flags.title,
        self: flags.self,
        baseline,
        rename,
        merge,
        redact,
        onScratch: removeOnInterrupt,
        onProgress: (rows) => printer.progress(`Pulled ${rows.toLocaleString('en')} rows`),
      };
      const servers = config.section('capture', captureSettings);
      const work = flags.server
        ? captureRecording({ server: flags.server, token: process.env.FAULTLINE_TOKEN }, window, flags.out, {
            ...options,
            sources: servers.sources,
          })
        : capture(window, flags.out, { ...servers, baseline: baseline ?? servers.baseline }, options);
      await printer.print(work, flags.out, flags.json);
    });
}
