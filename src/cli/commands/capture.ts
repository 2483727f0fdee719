import type { Command } from 'commander';

interface Flags {
  from: string;
  to?: string;
  out: string;
  tz?: string;
  title?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description('pull a window, and a baseline before it, from the servers in faultline.yaml')
    .requiredOption('--from <time>', 'ISO 8601 with an offset, or how long ago, such as 30m')
    .option('--to <time>', 'ISO 8601 with an offset, or how long after --from (default: now)')
    .requiredOption('--out <dir>', 'the new incident folder')
    .option('--tz <zone>', 'the zone of --from and --to, if they name none')
    .option('--title <text>', "the incident's title")
    .option('--json', 'print the receipt as JSON')
    .action(async (flags: Flags) => {
      const { capture } = await import('../../ingest/servers/capture.js');
      const { captureSettings } = await import('../../ingest/servers/settings.js');
      const { parseWindow } = await import('../../ingest/servers/window.js');
      const { importSettings } = await import('../../ingest/settings.js');
      const { ReceiptPrinter, removeOnInterrupt } = await import('../receipts.js');
      (await import('../settings.js')).loadDotEnv();
      const config = (await import('../config.js')).loadConfig();
      const { tz, rename, merge, redact } = config.section('import', importSettings);
      const printer = new ReceiptPrinter();
      const work = capture(
        parseWindow(flags.from, flags.to, flags.tz ?? tz),
        flags.out,
        config.section('capture', captureSettings),
        {
          title: flags.title,
          rename,
          merge,
          redact,
          onScratch: removeOnInterrupt,
          onProgress: (rows) => printer.progress(`Pulled ${rows.toLocaleString('en')} rows`),
        },
      );
      await printer.print(work, flags.out, flags.json);
    });
}
