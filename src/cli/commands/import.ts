import type { Command } from 'commander';
import { configPath } from '../../common/config-path.js';
import { addImportFlags, type ImportFlags, importOptions } from '../../ingest/flags.js';
import type { ImportSettings } from '../../ingest/settings.js';

export async function readSettings(): Promise<Partial<ImportSettings>> {
  if (configPath() === undefined) return {};
  const [{ loadConfig }, { importSettings }] = await Promise.all([
    import('../../common/config.js'),
    import('../../ingest/settings.js'),
  ]);
  return loadConfig().section('import', importSettings);
}

export function define(command: Command): void {
  command
    .description('make an incident from exported traces, metrics, logs and deployments')
    .argument('<path...>', 'files, folders, or gzip, zip and tar archives')
    .requiredOption('--out <dir>', 'the new incident folder');
  addImportFlags(command)
    .option('--no-redact', 'keep tokens, passwords, keys and e-mail addresses')
    .option('--json', 'print the receipt as JSON')
    .action(async (paths: string[], flags: ImportFlags & { out: string; json?: boolean }) => {
      (await import('../settings.js')).loadDotEnv();
      const [{ importFiles }, { ReceiptPrinter, removeOnInterrupt }, settings] = await Promise.all([
        import('../../ingest/import.js'),
        import('../receipts.js'),
        readSettings(),
      ]);
      const printer = new ReceiptPrinter();
      const work = importFiles(paths, flags.out, {
        ...(await importOptions(flags, settings)),
        onScratch: removeOnInterrupt,
        onProgress: (name, read, total) =>
          printer.progress(
            `Reading ${read <= total ? `${Math.floor((100 * read) / total)}%` : `${read >> 20} MiB`}: ${name}`,
          ),
      });
      await printer.print(work, flags.out, flags.json);
    });
}
