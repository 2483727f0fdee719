/** The W3C extended log format, which CloudFront and IIS write: a `#Fields` line names the columns, and times are UTC. */
import type { Json } from '../json.js';
import type { Output } from './export-format.js';

export function isW3cLog(head: string): boolean {
  return /^#Fields: .*\bdate time\b/m.test(head.slice(0, 4096));
}

export function w3cLogReader({ feed, logs }: Output): (line: string) => void {
  let columns: string[] = [];
  return (line) => {
    if (line.startsWith('#Fields:')) columns = line.trim().split(/\s+/).slice(1);
    if (line.startsWith('#') || line.trim() === '') return;
    const cells = line.trim().split(line.includes('\t') ? '\t' : ' ');
    if (cells.length !== columns.length) return feed.skip('line whose cells do not match #Fields');
    const record: Json = {};
    for (const [index, cell] of cells.entries()) if (cell !== '-') record[columns[index]] = cell;
    const { date, time, ...fields } = record;
    const message = [fields['cs-method'], fields['cs-uri-stem'], fields['sc-status']].filter(Boolean).join(' ');
    logs.record({ ...fields, time: `${date}T${time}Z`, message });
  };
}
