/** Feeds table rows to a tally. Incidents and the recorder share it, so that both count alike. */
import { join } from 'node:path';
import { isErrorLine } from '../../engine/logs/error-line.js';
import type { Batch } from '../../engine/tables.js';
import { readTable } from '../../incident/table-reader.js';
import { UNKNOWN } from '../tables.js';
import type { Tally } from '../tally.js';
import { withTraceFields } from './log-file.js';
import { Versions } from './versions.js';

/** Adds rows of the logs table to the tally, from an incident or as they are recorded. */
export function tallyLogs(tally: Tally, logs: Batch<'logs'>, versions: Versions): void {
  for (let row = 0; row < logs.length; row++) {
    const [service, time, message] = [logs.service[row], logs.time[row], logs.message[row]];
    const host = logs.instance?.[row] ?? null;
    const stated = logs.version?.[row];
    if (stated && host) versions.reported(service, host, time, stated);
    const instance = tally.instanceOf(service, host ?? UNKNOWN, stated ?? versions.at(service, host, time));
    const isError = isErrorLine(message, logs.level?.[row] ?? null);
    tally.add(instance, time, withTraceFields(message, logs.attributes?.[row]), isError, !isError);
  }
}

/** Adds spans as traffic. Give the logs first: they tell which version an instance runs. */
export function tallySpans(tally: Tally, spans: Batch<'spans'>, versions: Versions): void {
  for (let row = 0; row < spans.length; row++) {
    const [service, host] = [spans.service[row], spans.instance?.[row] ?? null];
    const instance = tally.instanceOf(service, host ?? UNKNOWN, versions.at(service, host, spans.time[row]));
    tally.addSpan(instance, spans.time[row], spans.duration_ms?.[row] ?? 0);
  }
}

/** Adds the tables in one folder. `version` is for rows that nothing else gives one. */
export async function tallyTables(
  tally: Tally,
  folder: string,
  countTraffic: boolean,
  version?: string,
): Promise<void> {
  const versions = new Versions(version);
  for await (const { service, instance, time, version: deployed } of readTable(folder, 'deployments')) {
    for (const [row, name] of service.entries())
      versions.deployed(name, instance?.[row] ?? null, time[row], deployed[row]);
  }
  const columns = ['service', 'instance', 'version', 'level', 'message', 'attributes'];
  for await (const logs of readTable(folder, 'logs', { columns })) tallyLogs(tally, logs, versions);
  const spans = countTraffic ? readTable(folder, 'spans', { columns: ['service', 'instance', 'duration_ms'] }) : [];
  for await (const batch of spans) tallySpans(tally, batch, versions);
  tally.endOfInput();
}

/** Adds an incident folder, its baseline included. */
export async function tallyIncident(tally: Tally, dir: string, countTraffic: boolean, version?: string): Promise<void> {
  for (const folder of [join(dir, 'baseline'), dir]) await tallyTables(tally, folder, countTraffic, version);
}
