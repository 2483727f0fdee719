import type { Command } from 'commander';
import { addDataOptions } from '../data-options.js';
import type { Finding } from '../doctor/finding.js';

interface Flags {
  data: string;
  incidents: string[];
  channel?: string;
  json?: boolean;
}

const MARKS = { ok: 'ok  ', warning: 'WARN', problem: 'FAIL' };

function describe(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const indent = `\n${' '.repeat(width + 8)}`;
  const lines = findings.map(({ status, check, detail, fix }) =>
    `${MARKS[status]}  ${check.padEnd(width)}  ${detail}${fix ? `\nFix: ${fix}` : ''}`.replaceAll('\n', indent),
  );
  const problems = findings.filter(({ status }) => status === 'problem').length;
  const outcome = problems === 0 ? 'Ready for faultline serve.' : `${problems} to fix.`;
  return [...lines, '', outcome].join('\n');
}

export function define(command: Command): void {
  addDataOptions(command)
    .description('check the settings, Slack, the queue, the store, the disk and the sources')
    .option(
      '--channel <name>',
      'also post, upload, edit, react and read in this Slack channel; without it, nothing is changed',
    )
    .option('--json', 'print the findings as JSON')
    .action(async ({ data, incidents, channel, json }: Flags) => {
      const { examine } = await import('../doctor/examine.js');
      const findings = await examine(data, incidents, channel);
      console.log(json ? JSON.stringify(findings) : describe(findings));
      if (findings.some(({ status }) => status === 'problem')) process.exitCode = 1;
    });
}
