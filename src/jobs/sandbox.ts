/** What BullMQ runs in each child process. */
import { readdirSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import type { SandboxedJob } from 'bullmq';
import { InputError } from '../common/input-error.js';
import { saveAttachment } from '../store/data-folder.js';
import type { JobData, Outcome, TaskContext, TaskRun } from './task.js';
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

async function runTask({ id, name, data }: SandboxedJob<JobData>): Promise<Outcome> {
  const { run } = (await TASKS[name as TaskName]()) as { run: TaskRun<unknown, unknown> };
  const { dataDir, input } = data;
  const attach: TaskContext['attach'] = async (name, content, title = name) => {
    return { path: await saveAttachment(dataDir, content), name, title };
  };
  try {
    const output = await run(JSON.parse(input), {
      id,
      dataDir,
      attach,
      attachChart: async (name, { png, title, altText }) => ({ ...(await attach(name, png, title)), altText }),
    });
    return { output };
  } catch (error) {
    if (error instanceof InputError) return { refused: error.message };
    if (['ENOSPC', 'EDQUOT'].includes(String((error as NodeJS.ErrnoException).code))) {
      return { refused: "The disk that holds faultline's data is full. Try again when it has room.", diskFull: true };
    }
    throw error;
  }
}

export default async function processJob(job: SandboxedJob<JobData>): Promise<string> {
  return JSON.stringify(await runTask(job));
}
