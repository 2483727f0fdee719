import { type Command, InvalidArgumentError } from 'commander';
import type { ReportOptions } from '../report.js';
import { checkTime } from '../time-argument.js';

function reportFile(path: string): string {
  if (/\.(md|markdown|html?)$/i.test(path)) return path;
  throw new InvalidArgumentError('It must end in .md or .html.');
}

export function define(command: Command): void {
  command
    .description('write a postmortem, as Markdown or as one offline HTML file with a time slider')
    .argument('[dir]', 'an incident folder')
    .option('--thread <file>', 'the incident’s thread, as Slack exports it')
    .requiredOption('--out <file>', 'a .md or .html file', reportFile)
    .option(
      '--at <time>',
      'count only what was known by then: ISO 8601, or a time since the start such as 90s',
      checkTime,
    )
    .option('--culprit <service>', 'the confirmed answer, to set beside the verdict')
    .option('--json', 'also print the summary as JSON')
    .action(async (dir: string | undefined, options: ReportOptions & { json?: boolean }) => {
      if (!dir && !options.thread) command.error('error: give an incident folder, --thread, or both');
      if (!dir && (options.at || options.culprit)) command.error('error: --at and --culprit need an incident folder');
      (await import('../settings.js')).loadDotEnv();
      const { writeReport } = await import('../report.js');
      const summary = await writeReport(dir, options);
      console.log(options.json ? JSON.stringify(summary) : `Wrote ${options.out}`);
    });
}
