/** Everything that the bot can do. To add a feature, write a file in `features/` and name it here. */
import type { Feature } from './feature.js';

/** In the order in which `help` lists them. */
const FEATURES = [
  () => import('./features/capacity.js'),
  () => import('./features/capture.js'),
  () => import('./features/controls.js'),
  () => import('./features/crash-test.js'),
  () => import('./features/corrections.js'),
  () => import('./features/culprit.js'),
  () => import('./features/delete.js'),
  () => import('./features/exceptions.js'),
  () => import('./features/game.js'),
  () => import('./features/help.js'),
  () => import('./features/import.js'),
  () => import('./features/list.js'),
  () => import('./features/rank.js'),
  () => import('./features/recording.js'),
  () => import('./features/replay.js'),
  () => import('./features/reveal.js'),
  () => import('./features/schedule.js'),
  () => import('./features/search.js'),
  () => import('./features/sql.js'),
  () => import('./features/status.js'),
  () => import('./features/summarize.js'),
  () => import('./features/views.js'),
  () => import('./features/watch.js'),
  () => import('./features/why.js'),
];

export function loadFeatures(): Promise<Feature[]> {
  return Promise.all(FEATURES.map(async (load) => (await load()).feature));
}
