/**
 * The tasks that workers run, each loaded only when it is first asked for. A name is stored with every waiting task,
 * so it must stay the same from one release to the next.
 */
import type { TaskRun } from './task.js';

export const TASKS = {
  'back-test': () => import('./tasks/back-test.js'),
  capture: () => import('./tasks/capture.js'),
  confirm: () => import('./tasks/confirm.js'),
  crash: () => import('./tasks/crash.js'),
  delete: () => import('./tasks/delete.js'),
  'exception-chart': () => import('./tasks/exception-chart.js'),
  'exception-scan': () => import('./tasks/exception-scan.js'),
  freeze: () => import('./tasks/freeze.js'),
  import: () => import('./tasks/import.js'),
  logs: () => import('./tasks/logs.js'),
  now: () => import('./tasks/now.js'),
  plot: () => import('./tasks/plot.js'),
  rank: () => import('./tasks/rank.js'),
  recording: () => import('./tasks/recording.js'),
  reveal: () => import('./tasks/reveal.js'),
  sql: () => import('./tasks/sql.js'),
  step: () => import('./tasks/step.js'),
  summarize: () => import('./tasks/summarize.js'),
  'test-run': () => import('./tasks/test-run.js'),
  view: () => import('./tasks/view.js'),
  why: () => import('./tasks/why.js'),
} satisfies Record<string, () => Promise<{ run: TaskRun<never, unknown> }>>;

export type TaskName = keyof typeof TASKS;
