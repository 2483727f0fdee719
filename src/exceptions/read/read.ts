/** Feeds whatever paths a person names to a tally, and masks the secrets in what comes out. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { forEachFile } from '../../ingest/files.js';
import { checkZone } from '../../ingest/zone.js';
import { WILDCARD } from '../../templates/pattern.js';
import type { ExceptionTables } from '../tables.js';
import type { Tally } from '../tally.js';
import { looksLikeExport, tallyExport } from './export-file.js';
import { type LogFileOptions, tallyLogFile } from './log-file.js';

/** The incident folder that a file is part of, if any. */
function incidentAround(path: string): string | undefined {
  const table = path.split(sep).findLastIndex((part) => /^(logs|spans|metrics|deployments)\.parquet$/.test(part));
  const folder = table < 0 ? dirname(path) : path.split(sep).slice(0, table).join(sep) || '.';
  const candidates = basename(folder) === 'baseline' ? [dirname(folder), folder] : [folder];
  return candidates.find((each) => existsSync(join(each, 'incident.json')));
}

/** Adds log files, bare traces, exports, archives and incident folders to the tally, going into other folders. */
export async function tallyPaths(tally: Tally, paths: readonly string[], options: LogFileOptions = {}): Promise<void> {
  if (options.zone !== undefined) checkZone(options.zone);
  const incidents = new Set<string>();
  await forEachFile(paths, async (file) => {
    const { name, head, chunks } = file;
    const isParquet = head.toString('latin1', 0, 4) === 'PAR1';
    const incident = isParquet || /(incident|labels)\.json$/.test(name) ? incidentAround(name) : undefined;
    if (incident) incidents.add(incident);
    else if (!looksLikeExport(file)) await tallyLogFile(tally, chunks, options);
    else {
      await file.onDisk(async (path) => {
        if (await tallyExport(tally, path, options)) return;
        if (isParquet) throw new InputError('it is Parquet with no logs that can be read. `faultline import` says why');
        await forEachFile([path], (again) => tallyLogFile(tally, again.chunks, options));
      });
    }
  });
  for (const dir of incidents) {
    // Loaded here, so that a log file does not wait for the Parquet libraries.
    const { tallyIncident } = await import('./batches.js');
    await tallyIncident(tally, dir, options.countTraffic ?? false, options.version);
  }
}

/** Masks a secret in a template like any other value. */
export function redactTemplate(template: string): string {
  return redact(template.replaceAll(WILDCARD, '[redacted]')).replaceAll('[redacted]', WILDCARD);
}

/** The tally's tables, with no secrets in them. Only the few lines that are kept need that search. */
export function redactedTables(tally: Tally): ExceptionTables {
  const tables = tally.finish();
  for (const exception of tables.exceptions) {
    exception.sample = redact(exception.sample);
    exception.message = redactTemplate(exception.message);
  }
  return tables;
}
