/** What `faultline rank` prints. */

import { formatClock, formatDuration, formatList, formatScore, isVisibleScore } from '../common/format.js';
import type { Fact, Suspect } from '../ranking/result.js';
import { datedFact, diagnosisLines, findingLines, kindNote, stretchOf, verdictTitle } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';

const SERVICES_SHOWN = 5;
const EXPLAINED = 2;

function iso(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}

/** Telemetry can hold escape codes, which a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '\uFFFD');
}

export function rankingJson({ verdict, diagnosis, episodes, cursor, onset, ranking, signals }: Snapshot): object {
  const factJson = (fact: Fact): object => ({ ...fact, time: iso(fact.time), until: iso(fact.until) });
  const { kind, ...explanation } = verdict;
  return {
    verdict: kind,
    cursor: iso(cursor),
    onset: iso(onset),
    diagnosis,
    episodes: episodes.map((episode) => ({ ...episode, start: iso(episode.start), end: iso(episode.end) })),
    ...explanation,
    missing: signals.missing,
    ranking: ranking.map((suspect) => ({
      ...suspect,
      since: iso(suspect.since),
      harm: suspect.harm && factJson(suspect.harm),
      facts: suspect.facts.map(factJson),
      explanation: suspect.explanation && { ...suspect.explanation, facts: suspect.explanation.facts.map(factJson) },
    })),
  };
}

/** The facts behind the diagnosis. */
function groundLines({ ranking, cursor }: Snapshot): string[] {
  const facts = ranking.flatMap(({ explanation }) => explanation?.facts ?? []);
  const lines = facts.map((fact) => `  - ${datedFact(fact, cursor)}${fact.url ? ` ${fact.url}` : ''}`);
  return lines.length > 0 ? ['', 'The diagnosis rests on:', ...lines] : [];
}

function partLines({ parts, facts }: Suspect, cursor: number): string[] {
  return Object.entries(parts)
    .filter(([, value]) => isVisibleScore(value))
    .sort((a, b) => b[1] - a[1])
    .map(([name, value]) => {
      const fact = facts.find(({ part }) => part === name);
      const evidence = fact
        ? `${stretchOf(fact, cursor)}  ${fact.text}${fact.traceId ? ` (trace ${fact.traceId})` : ''}`
        : '';
      return `      ${formatScore(value).padStart(6)}  ${name.padEnd(15)}  ${evidence}`;
    });
}

export function rankingText(dir: string, snapshot: Snapshot, all: boolean, owners: string[] = []): string {
  const { verdict, start, cursor, onset, ranking, signals } = snapshot;
  const shown = all ? ranking : ranking.filter(({ score }) => isVisibleScore(score)).slice(0, SERVICES_SHOWN);
  const width = Math.max(0, ...shown.map(({ service }) => service.length));
  const lines = [
    `${dir} at ${iso(cursor)}, ${formatDuration(cursor - start)} from its start`,
    ...diagnosisLines(snapshot),
    ...owners,
    snapshot.diagnosis && '',
    snapshot.diagnosis && `${verdictTitle(snapshot)}.`,
    ...findingLines(snapshot),
    onset === null ? null : `It began at ${formatClock(onset)} UTC, ${formatDuration(onset - start)} from the start.`,
    verdict.contenders.length > 0 && signals.missing.length > 0
      ? `Missing signals: ${formatList(signals.missing)}.`
      : null,
    ...groundLines(snapshot),
    ...shown.flatMap((suspect, place) => [
      `${place === 0 ? '\n' : ''}${String(place + 1).padStart(3)}. ${suspect.service.padEnd(width)}  ${formatScore(suspect.score).padStart(5)}  ${suspect.state}${kindNote(suspect)}`,
      ...(all || place < EXPLAINED ? partLines(suspect, cursor) : []),
    ]),
    shown.length > 0 && shown.length < ranking.length
      ? `     and ${ranking.length - shown.length} more; --all lists them`
      : null,
  ];
  return printable(`${lines.filter((line) => line !== null).join('\n')}\n`);
}
