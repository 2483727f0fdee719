import { defineConfig } from 'vitest/config';
import { slowTests } from './test/support/groups.js';

const slow = slowTests();

export default defineConfig({
  test: {
    setupFiles: ['test/support/seed.ts'],
    // Most of the time goes on waiting for servers and paced steps, so a second file runs even on two cores.
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: slow,
          setupFiles: ['test/support/quick-guard.ts'],
        },
      },
      { extends: true, test: { name: 'slow', include: slow, globalSetup: ['test/support/build.ts'] } },
    ],
  },
});
