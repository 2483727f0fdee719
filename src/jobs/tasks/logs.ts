/** Searches the recording's log lines. */
import { type LogMatches, type LogQuestion, searchLogs } from '../../recorder/log-search.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import type { TaskContext } from '../task.js';

export type LogsInput = RecordedWindow & { questions: LogQuestion[] };
export type LogsOutput = LogMatches;

export function run({ workspace, questions, from, to }: LogsInput, { dataDir }: TaskContext): Promise<LogsOutput> {
  return searchLogs(recordingDir(dataDir, workspace), questions, from, to);
}
