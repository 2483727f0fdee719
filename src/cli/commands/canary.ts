import type { Command } from 'commander';
import { canaryOf } from '../../exceptions/canary.js';
import { titleOf } from '../../exceptions/tables.js';
import { collect } from '../../ingest/flags.js';
import { addInputFlags, type InputFlags, readExceptions } from '../exception-input.js';
import { printable } from '../ranking-output.js';

interface Flags extends InputFlags {
  old?: string[];
  new?: string[];
  ignore?: string[];
}

async function canary(
  service: string,
  oldVersion: string,
  newVersion: string,
  paths: string[],
  flags: Flags,
  command: Command,
): Promise<void> {
  if (paths.length === 0 && !(flags.old && flags.new))
    command.error('error: give paths to read, or both --old and --new');
  const tables = await readExceptions(
    flags,
    { paths, countTraffic: true },
    { paths: flags.old, service, version: oldVersion, countTraffic: true },
    { paths: flags.new, service, version: newVersion, countTraffic: true },
  );
  const counts = tables.counts.filter(
    ({ exception }) => !flags.ignore?.includes(tables.exceptions[exception].fingerprint),
  );
  const { passed, summary, traffic, findings } = canaryOf({ ...tables, counts }, service, [oldVersion, newVersion]);
  if (flags.json) {
    const rows = findings.map(
      ({ subject: { fingerprint, language, type, message, frame, sample }, change, oldCount, newCount }) => ({
        change,
        fingerprint,
        language,
        type,
        message,
        frame,
        oldCount,
        newCount,
        sample,
      }),
    );
    console.log(JSON.stringify({ passed, summary, traffic, findings: rows }));
  } else {
    const lines = findings.map(
      ({ subject, change, text }) =>
        `${change.padEnd(9)}  ${titleOf(subject)}\n${' '.repeat(11)}${subject.fingerprint} · ${text}`,
    );
    console.log(printable([summary, ...lines].join('\n')));
  }
  if (!passed) process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .description('check whether a release added exceptions; the exit status is 1 if it did')
    .argument('<service>')
    .argument('<old>', 'the version to compare with')
    .argument('<new>', 'the version to check')
    .argument('[path...]', 'incident folders, or logs that name their service and version')
    .option('--old <path>', 'a log of the old version; may be repeated', collect)
    .option('--new <path>', 'a log of the new version; may be repeated', collect)
    .option('--ignore <fingerprint>', 'an exception that is not to fail the check; may be repeated', collect);
  addInputFlags(command).action(canary);
}
