import { type Command, InvalidArgumentError } from 'commander';
import { canaryOf, type Finding } from '../../exceptions/canary.js';
import { titleOf, type UniqueException } from '../../exceptions/tables.js';
import { collect } from '../../ingest/flags.js';
import { addInputFlags, type InputFlags, readExceptions } from '../exception-input.js';
import { printable } from '../ranking-output.js';

interface Flags extends InputFlags {
  old?: string[];
  new?: string[];
  ignore?: string[];
}

function rowOf({ subject, change, oldCount, newCount }: Finding<UniqueException>): object {
  const { fingerprint, language, type, message, frame, sample } = subject;
  return { change, fingerprint, language, type, message, frame, oldCount, newCount, sample };
}

function linesOf(label: string, { subject, text }: Finding<UniqueException>): string {
  return `${label.padEnd(9)}  ${titleOf(subject)}\n${' '.repeat(11)}${subject.fingerprint} · ${text}`;
}

/** Slack shows a fingerprint's first eight characters, so its start is enough. */
function collectFingerprint(typed: string, earlier?: string[]): string[] {
  if (!/^[\da-f]{6,16}$/i.test(typed)) throw new InvalidArgumentError('Give six or more characters of a fingerprint.');
  return collect(typed.toLowerCase(), earlier);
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
  const isMuted = ({ fingerprint }: UniqueException): boolean =>
    flags.ignore?.some((start) => fingerprint.startsWith(start)) ?? false;
  const { result, summary, traffic, findings, muted } = canaryOf(tables, service, [oldVersion, newVersion], {
    isMuted,
  });
  if (flags.json) {
    const [passed, rows] = [result === 'pass', { findings: findings.map(rowOf), muted: muted.map(rowOf) }];
    console.log(JSON.stringify({ passed, result, summary, traffic, ...rows }));
  } else {
    const lines = [
      ...findings.map((each) => linesOf(each.change, each)),
      ...muted.map((each) => linesOf('muted', each)),
    ];
    console.log(printable([summary, ...lines].join('\n')));
  }
  if (result !== 'pass') process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .description(
      'check whether a release added exceptions; the exit status is 0 only if the data shows that it did not',
    )
    .argument('<service>')
    .argument('<old>', 'the version to compare with')
    .argument('<new>', 'the version to check')
    .argument('[path...]', 'incident folders, or logs that name their service and version')
    .option('--old <path>', 'a log of the old version; may be repeated', collect)
    .option('--new <path>', 'a log of the new version; may be repeated', collect)
    .option(
      '--ignore <fingerprint>',
      'an exception that is not to fail the check; may be repeated',
      collectFingerprint,
    );
  addInputFlags(command).action(canary);
}
