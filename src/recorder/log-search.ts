/** Searches the recording's log lines, for `/faultline logs`. */
import { batchOf, readRecording } from './storage/reader.js';

/** One way to read what was typed. */
export interface LogQuestion {
  text: string;
  service?: string;
  /** Where its window starts, if that is later than the search's. */
  from?: number;
  /** It is what was meant only if some line has it. */
  needsMatch?: boolean;
}

export interface LogLine {
  time: number;
  service: string;
  level: string | null;
  message: string;
}

export interface LogMatches extends LogQuestion {
  /** The most first. */
  counts: [service: string, count: number][];
  /** Oldest first. */
  latest: LogLine[];
  /** Every service that has logged, for telling a wrong name from a quiet service. */
  services: string[];
}

const MAX_LINES = 10;
const LONGEST_LINE = 250;

/** The line of a message that holds the text, cut so that the text is in it. */
function excerpt(message: string, lowerText: string): string {
  const at = Math.max(0, message.toLowerCase().indexOf(lowerText));
  const lineStart = message.lastIndexOf('\n', at) + 1;
  const start = at - lineStart > LONGEST_LINE / 2 ? at - LONGEST_LINE / 5 : lineStart;
  const [line] = message.slice(start, start + LONGEST_LINE + 1).split('\n');
  return `${start > 0 ? '…' : ''}${line.slice(0, LONGEST_LINE)}${line.length > LONGEST_LINE ? '…' : ''}`;
}

/** Answers the first of `questions` that fits the recording, or else the last. Letter case is ignored, and nothing else. */
export async function searchLogs(dir: string, questions: LogQuestion[], from: number, to: number): Promise<LogMatches> {
  const searches = questions.map((question) => ({
    question,
    text: question.text.toLowerCase(),
    service: question.service?.toLowerCase(),
    applies: question.service === undefined && !question.needsMatch,
    counts: new Map<string, number>(),
    latest: [] as LogLine[],
  }));
  const services = new Set<string>();
  const newest = (lines: LogLine[]): LogLine[] => lines.sort((a, b) => a.time - b.time).slice(-MAX_LINES);
  const selection = { from, to, tables: ['logs'] as const, columns: ['message', 'level', 'trace_id'] };
  for await (const { blocks } of readRecording(dir, selection)) {
    for (const [, block] of blocks) {
      const { time, service, level, message, trace_id: traces } = batchOf<'logs'>(block);
      for (let row = 0; row < block.length; row++) {
        const lower = message[row].toLowerCase();
        services.add(service[row]);
        for (const search of searches) {
          if (search.service !== undefined && search.service !== service[row].toLowerCase()) continue;
          search.applies ||= !search.question.needsMatch;
          if (time[row] < (search.question.from ?? from)) continue;
          if (!lower.includes(search.text) && traces?.[row] !== search.text) continue;
          search.applies = true;
          search.counts.set(service[row], (search.counts.get(service[row]) ?? 0) + 1);
          search.latest.push({
            time: time[row],
            service: service[row],
            level: level?.[row] ?? null,
            message: message[row],
          });
        }
      }
      for (const search of searches) search.latest = newest(search.latest);
    }
  }
  const { question, text, counts, latest } = searches.find(({ applies }) => applies) ?? searches[searches.length - 1];
  return {
    ...question,
    services: [...services].sort(),
    counts: [...counts].sort(([, a], [, b]) => b - a),
    latest: latest.map((line) => ({ ...line, message: excerpt(line.message, text) })),
  };
}
