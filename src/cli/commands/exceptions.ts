import type { Command } from 'commander';
import { counted, formatList } from '../../common/format.js';
import {
  describeDevices,
  type ExceptionTables,
  type Instance,
  titleOf,
  UNKNOWN,
  type UniqueException,
} from '../../exceptions/tables.js';
import { addInputFlags, type InputFlags, readExceptions } from '../exception-input.js';
import { printable } from '../ranking-output.js';

interface Flags extends InputFlags {
  all?: boolean;
}

const GROUPS_SHOWN = 20;

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

interface ReportedGroup extends Omit<UniqueException, 'aliases' | 'firstSeen' | 'lastSeen'> {
  firstSeen: string | null;
  lastSeen: string | null;
  instances: (Instance & { count: number })[];
}

/** The three tables, joined. */
function reportOf({ exceptions, instances, counts }: ExceptionTables): ReportedGroup[] {
  const places = exceptions.map(() => new Map<number, number>());
  for (const { exception, instance, count } of counts) {
    places[exception].set(instance, (places[exception].get(instance) ?? 0) + count);
  }
  return exceptions.map(({ aliases: _, ...exception }, index) => ({
    ...exception,
    firstSeen: iso(exception.firstSeen),
    lastSeen: iso(exception.lastSeen),
    instances: [...places[index]]
      .sort((a, b) => b[1] - a[1])
      .map(([instance, count]) => {
        const { service, host, version } = instances[instance];
        return { service, host, version, count };
      }),
  }));
}

function reportText(report: ReportedGroup[], all: boolean): string {
  if (report.length === 0) return 'There are no exceptions or error lines.';
  const width = String(report[0].count).length;
  const indent = ' '.repeat(width + 2);
  // Error lines are many, and must not push a rare exception out of sight.
  const isLine = ({ language }: { language: string }): boolean => language === 'log';
  const sections = [
    { name: 'exception', groups: report.filter((group) => !isLine(group)) },
    { name: 'kind', groups: report.filter(isLine), of: ' of error line' },
  ];
  return sections
    .filter(({ groups }) => groups.length > 0)
    .map(({ name, groups, of = '' }) => {
      const lines = (all ? groups : groups.slice(0, GROUPS_SHOWN)).flatMap((group) => {
        const { count, fingerprint, language, firstSeen, lastSeen, instances, devices, sample } = group;
        const services = instances.map(({ service, version }) =>
          version === UNKNOWN ? service : `${service} ${version}`,
        );
        const when = firstSeen === lastSeen ? firstSeen : `${firstSeen} to ${lastSeen}`;
        const where = formatList([...new Set(services)].filter((service) => service !== UNKNOWN));
        const facts = [fingerprint, !isLine(group) && language, where, describeDevices(devices), when].filter(Boolean);
        const quoted = all ? sample.replaceAll('\t', '    ').split('\n') : [];
        return [
          `${String(count).padStart(width)}  ${titleOf(group)}`,
          indent + facts.join(' · '),
          ...quoted.map((line) => `${indent}| ${line}`),
        ];
      });
      const rest =
        all || groups.length <= GROUPS_SHOWN ? [] : [`and ${groups.length - GROUPS_SHOWN} more; --all lists them`];
      return [`${counted(groups.length, name)}${of}`, ...lines, ...rest].join('\n');
    })
    .join('\n\n');
}

async function exceptions(paths: string[], flags: Flags): Promise<void> {
  const report = reportOf(await readExceptions(flags, { paths }));
  console.log(flags.json ? JSON.stringify(report) : printable(reportText(report, flags.all ?? false)));
}

export function define(command: Command): void {
  command
    .description('list the distinct exceptions in logs, most frequent first')
    .argument('<path...>', 'log files, stack traces, archives or incident folders')
    .option('--all', 'list every group, with its sample');
  addInputFlags(command).action(exceptions);
}
