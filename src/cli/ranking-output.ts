/** What `faultline rank` prints. */

import { formatClock, formatDuration, formatList } from '../common/format.js';
import type { Fact, Suspect } from '../ranking/result.js';
import { diagnosisLines, KIND_NAMES, otherEpisodeLines } from '../snapshot/sentences.js';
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
    })),
  };
}

function partLines({ parts, facts }: Suspect): string[] {
  return Object.entries(parts)
    .filter(([, value]) => Math.abs(value) >= 0.005)
    .sort((a, b) => b[1] - a[1])
    .map(([name, value]) => {
      const fact = facts.find(({ part }) => part === name);
      const evidence = fact
        ? `${formatClock(fact.time)}  ${fact.text}${fact.traceId ? ` (trace ${fact.traceId})` : ''}`
        : '';
      return `      ${value.toFixed(2).padStart(6)}  ${name.padEnd(15)}  ${evidence}`;
    });
}

export function rankingText(dir: string, snapshot: Snapshot, all: boolean): string {
  const { verdict, start, cursor, onset, ranking, signals } = snapshot;
  const shown = all ? ranking : ranking.filter(({ score }) => score >= 0.005).slice(0, SERVICES_SHOWN);
  const width = Math.max(0, ...shown.map(({ service }) => service.length));
  const lines = [
    `${dir} at ${iso(cursor)}, ${formatDuration(cursor - start)} from its start`,
    ...diagnosisLines(snapshot),
    snapshot.diagnosis && '',
    verdict.summary,
    verdict.reason,
    ...verdict.notes,
    ...otherEpisodeLines(snapshot),
    onset === null ? null : `It began at ${formatClock(onset)} UTC, ${formatDuration(onset - start)} from the start.`,
    verdict.contenders.length > 0 && signals.missing.length > 0
      ? `Missing signals: ${formatList(signals.missing)}.`
      : null,
    ...shown.flatMap((suspect, place) => [
      `${place === 0 ? '\n' : ''}${String(place + 1).padStart(3)}. ${suspect.service.padEnd(width)}  ${suspect.score.toFixed(2).padStart(5)}  ${suspect.state}${suspect.kind === 'service' ? '' : ` (${KIND_NAMES[suspect.kind]})`}`,
      ...(all || place < EXPLAINED ? partLines(suspect) : []),
    ]),
    shown.length > 0 && shown.length < ranking.length
      ? `     and ${ranking.length - shown.length} more; --all lists them`
      : null,
  ];
  return printable(`${lines.filter((line) => line !== null).join('\n')}\n`);
}
