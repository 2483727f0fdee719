/** What BullMQ runs in each child process. */
import type { SandboxedJob } from 'bullmq';
import { InputError } from '../engine/input-error.js';
import { saveAttachment } from './data-folder.js';
import type { JobData, Outcome, TaskRun } from './task.js';

// With its parent gone, nobody would collect the result, and a restarted parent runs the task again.
process.once('disconnect', () => process.exit());

export default async function runTask({ id, name, data }: SandboxedJob<JobData>): Promise<Outcome> {
  const { run }: { run: TaskRun<unknown, unknown> } = await import(`./tasks/${name}.js`);
  const { dataDir, input } = data;
  try {
    const output = await run(input, {
      id,
      dataDir,
      attach: async (name, content, title = name) => ({ path: await saveAttachment(dataDir, content), name, title }),
    });
    return { output };
  } catch (error) {
    if (error instanceof InputError) return { refused: error.message };
    throw error;
  }
}
