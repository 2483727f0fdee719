import { defineConfig } from 'vitest/config';
import { slowTests } from './test/support/groups.js';

const slow = slowTests();
const seed = 'test/support/seed.ts';
const patience = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // Most of the time goes on waiting for servers and paced steps, so a second file runs even on two cores.
    // The projects do not extend these settings, because `--maxWorkers` could then not override this one.
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...patience,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: slow,
          setupFiles: [seed, 'test/support/quick-guard.ts'],
        },
      },
      {
        test: { ...patience, name: 'slow', include: slow, setupFiles: [seed], globalSetup: ['test/support/build.ts'] },
      },
    ],
  },
});
