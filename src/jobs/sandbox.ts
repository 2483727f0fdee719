/** What BullMQ runs in each child process. */
import { readdirSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import type { SandboxedJob } from 'bullmq';
import { saveAttachment } from '../store/data-folder.js';
import { makePassingCopy } from './passing-copy.js';
import { type JobData, outcomeOf, type TaskContext, type TaskRun } from './task.js';
import { TASKS, type TaskName } from './task-list.js';

// With its parent gone, nobody would collect the result, and a restarted parent runs the task again.
process.once('disconnect', () => process.exit());
// BullMQ reports a crash to the parent. If that has just died the report is the next crash, for ever, and no event gets in.
process.once('uncaughtException', () => process.once('uncaughtException', () => process.exit(1)));

/** The process that answers Slack must get a core first. Much more would starve replays on a busy machine. */
const NICER_BY = 5;
const niceness = Math.min(constants.priority.PRIORITY_LOW, getPriority() + NICER_BY);
// On Linux each thread has a priority of its own, and Node's compiler and collector threads have started already.
for (const thread of process.platform === 'linux' ? readdirSync('/proc/self/task') : [0]) {
  setPriority(Number(thread), niceness);
}

export default async function processJob({ id, name, data }: SandboxedJob<JobData>): Promise<string> {
  const { run } = (await TASKS[name as TaskName]()) as { run: TaskRun<unknown, unknown> };
  const { dataDir, input } = data;
  const attach: TaskContext['attach'] = async (name, content, title = name) => {
    return { path: await saveAttachment(dataDir, content), name, title };
  };
  const attachChart: TaskContext['attachChart'] = async (name, { png, title, altText }) => {
    return { ...(await attach(name, png, title)), altText };
  };
  return outcomeOf(async () => {
    const [parsed, context] = [JSON.parse(input), { id, dataDir, attach, attachChart }];
    await makePassingCopy(parsed, context);
    return run(parsed, context);
  });
}
