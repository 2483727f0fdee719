/** An evaluation as Markdown, which reads well in a terminal and pastes into a page. */
import { formatDuration, formatList } from '../common/format.js';
import type { Accuracy, ByScorer, Evaluation } from './tally.js';
import { SCORERS } from './trial.js';

function table(rows: string[][]): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [line(rows[0]), line(widths.map((width) => '-'.repeat(width))), ...rows.slice(1).map(line)].join('\n');
}

function cell({ cases, top1, top3, avg5 }: Accuracy): string {
  return cases > 0 ? `${top1} / ${top3} / ${avg5.toFixed(2)}` : '';
}

function scorerTable(heading: string, groups: Record<string, ByScorer>): string {
  return table([
    [heading, 'cases', ...SCORERS],
    ...Object.entries(groups).map(([name, scorers]) => [
      name,
      String(scorers.default.cases),
      ...SCORERS.map((scorer) => cell(scorers[scorer])),
    ]),
  ]);
}

export function evaluationText(evaluation: Evaluation): string {
  const { cases, scorers, bySystem, byFault, ablation, culprit, beforeOnset, leadTimeMs, mentions, healthy, misses } =
    evaluation;
  const ofHealthy = [
    healthy.cases > 0 && `False alarms: ${healthy.falseAlarms.length} of ${healthy.cases} recordings with no culprit.`,
    healthy.falseAlarms.map(({ dir, alarm }) => `- ${dir}: ${alarm}`).join('\n'),
  ];
  if (cases === 0) return ofHealthy.filter(Boolean).join('\n\n');
  const findings = [
    `- The verdict was \`culprit\` in ${culprit.given} of ${cases}, and right in ${culprit.right} of those.`,
    mentions.cases > 0 && `- The diagnosis had the labelled words in ${mentions.met} of ${mentions.cases}.`,
    ...mentions.missed.map(
      ({ dir, unmentioned }) => `  - ${dir} lacks ${unmentioned.map((words) => words.join(' or ')).join('; ')}`,
    ),
    beforeOnset.cases > 0 &&
      `- A second before the labelled onset it was \`culprit\` in ${beforeOnset.culprit} of ${beforeOnset.cases}; ${beforeOnset.early} of those named the labelled service.`,
    leadTimeMs.median !== null &&
      `- From the onset until the right service led for good: median ${formatDuration(leadTimeMs.median)}, 90th percentile ${formatDuration(leadTimeMs.p90 ?? 0)}, over ${leadTimeMs.cases} cases.`,
  ];
  const sections = [
    'Each cell is top-1 / top-3 / Avg@5. "+onset" scorers were told when the fault began.',
    scorerTable('system', { ...bySystem, all: scorers }),
    scorerTable('fault', byFault),
    table([
      ['default scorer without', 'top-1 / top-3 / Avg@5'],
      ...Object.entries(ablation).map(([part, accuracy]) => [part, cell(accuracy)]),
    ]),
    findings.filter(Boolean).join('\n'),
    misses.length > 0 &&
      table([
        ['missed', 'fault', 'culprit', 'its place', 'led', 'verdict'],
        ...misses.map(({ dir, fault, culprits, place, leader, verdict }) => [
          dir,
          fault,
          formatList(culprits),
          String(place ?? 'not in the data'),
          leader ?? '',
          verdict,
        ]),
      ]),
  ];
  return [...sections, ...ofHealthy].filter(Boolean).join('\n\n');
}
