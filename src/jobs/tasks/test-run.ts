/** Finds a test's traces in the newest incident that has them. */
import { InputError } from '../../common/input-error.js';
import { findTestRun, type TestRun } from '../../exceptions/read/test-run.js';

export interface TestRunInput {
  id: string;
  /** Newest first. */
  incidents: { name: string; dir: string }[];
}

export type TestRunOutput = TestRun & { name: string; dir: string };

export async function run({ id, incidents }: TestRunInput): Promise<TestRunOutput> {
  const unreadable: string[] = [];
  for (const incident of incidents) {
    try {
      const found = await findTestRun(incident.dir, id);
      if (found) return { ...found, ...incident };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unreadable.push(` ${incident.name} could not be read.`);
    }
  }
  throw new InputError(
    `No span or log in this channel's incidents carries "${id}". Import or capture the test's time, and try again.${unreadable.slice(0, 3).join('')}`,
  );
}
