/** The receipt, which accounts for every row of an import or a capture, and its wording. */
import { basename } from 'node:path';
import { counted, formatList } from '../common/format.js';
import { groupBy } from '../common/group-by.js';
import { InputError } from '../common/input-error.js';
import type { TableName } from '../engine/tables.js';
import { deploymentOf } from './services.js';

export interface Skipped {
  file: string;
  reason: string;
  count: number;
}

/** What an import or a capture stored, and what it did not. The counts are of stored rows. */
export interface Receipt extends Record<TableName, number> {
  services: string[];
  /** The first and last event's time. */
  start: string;
  end: string;
  skipped: Skipped[];
  /** The other spellings and the pods of each service that had any. */
  merged: Record<string, string[]>;
  /** What was assumed or changed. */
  notes: { file: string; note: string }[];
  /** Rows from before a captured window. */
  baseline?: Record<TableName, number>;
  /** What a server failed to give. */
  missing?: string[];
  /** False if a server failed, or had more than its limit. */
  complete?: boolean;
}

function describeCounts(counts: Record<TableName, number>): string {
  const nouns: Record<TableName, string> = {
    metrics: 'metric sample',
    spans: 'span',
    logs: 'log event',
    deployments: 'deployment',
  };
  const tables = (Object.keys(nouns) as TableName[]).filter((table) => counts[table] > 0);
  return formatList(tables.map((table) => counted(counts[table], nouns[table]))) || 'nothing';
}

function filesOf(items: readonly { file: string }[]): string {
  return formatList(
    items.map(({ file }) => (items.length > 1 ? basename(file) : file)),
    3,
  );
}

/** The same reason in many files is one line. */
function describeSkipped(skipped: readonly Skipped[]): string[] {
  return [...groupBy(skipped, ({ reason }) => reason)].map(([reason, items]) => {
    const count = items.reduce((sum, item) => sum + item.count, 0);
    return `${filesOf(items)}: ${count > 1 ? `${count.toLocaleString('en')} × ` : ''}${reason}`;
  });
}

export function nothingStored(skipped: readonly Skipped[], missing: readonly string[]): InputError {
  const reasons = [...missing.map((line) => `Missing from ${line}`), ...describeSkipped(skipped)].slice(0, 20);
  if (reasons.length === 0) return new InputError('Nothing was stored: there are no files or events there.');
  return new InputError(
    `Nothing was stored.${reasons.length === 1 ? ` ${reasons[0]}.` : ['', ...reasons].join('\n  ')}`,
  );
}

function describeMerged(merged: Receipt['merged']): string[] {
  const pods = Object.values(merged).flat().filter(deploymentOf);
  const spellings = Object.entries(merged).flatMap(([service, others]) => {
    const names = others.filter((name) => !deploymentOf(name));
    return names.length > 0 ? [`${formatList(names)} into ${service}`] : [];
  });
  return [...spellings, ...(pods.length > 0 ? [`pods into their services: ${formatList(pods, 3)}`] : [])];
}

/** The receipt for a person, as lines of plain text. */
export function describeReceipt(receipt: Receipt): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    `Stored ${describeCounts(receipt)}, from ${receipt.start} to ${receipt.end}.`,
    ...(receipt.baseline ? [`Baseline: ${describeCounts(receipt.baseline)}.`] : []),
    `${counted(receipt.services.length, 'service')}: ${formatList(receipt.services, 30)}`,
    ...section('Missing:', receipt.missing ?? []),
    ...section('Merged:', describeMerged(receipt.merged)),
    ...section('Skipped:', describeSkipped(receipt.skipped)),
    ...section(
      'Notes:',
      [...groupBy(receipt.notes, ({ note }) => note)].map(([note, items]) => `${filesOf(items)}: ${note}`),
    ),
  ];
}
