import type { Command } from 'commander';
import { addImportFlags, type ImportFlags, importOptions } from '../../ingest/flags.js';

export function define(command: Command): void {
  command
    .description('make an incident from exported traces, metrics, logs and deployments')
    .argument('<path...>', 'files, folders, or gzip, zip and tar archives')
    .requiredOption('--out <dir>', 'the new incident folder');
  addImportFlags(command)
    .option('--no-redact', 'keep tokens, passwords, keys and e-mail addresses')
    .option('--json', 'print the receipt as JSON')
    .action(async (paths: string[], flags: ImportFlags & { out: string; json?: boolean }) => {
      const [{ importFiles }, { importSettings }, { loadConfig }, { ReceiptPrinter, removeOnInterrupt }] =
        await Promise.all([
          import('../../ingest/import.js'),
          import('../../ingest/settings.js'),
          import('../../jobs/config.js'),
          import('../receipts.js'),
        ]);
      (await import('../settings.js')).loadDotEnv();
      const printer = new ReceiptPrinter();
      const work = importFiles(paths, flags.out, {
        ...(await importOptions(flags, loadConfig().section('import', importSettings))),
        onScratch: removeOnInterrupt,
        onProgress: (name, read, total) =>
          printer.progress(
            `Reading ${read <= total ? `${Math.floor((100 * read) / total)}%` : `${read >> 20} MiB`}: ${name}`,
          ),
      });
      await printer.print(work, flags.out, flags.json);
    });
}
