/** Every view of a snapshot, by name. */
import { InputError } from '../engine/input-error.js';
import type { Snapshot } from '../engine/snapshot.js';
import type { Chart } from './chart.js';
import { heatmapChart, neutralHeatmapChart } from './heatmap.js';
import { type Picture, renderChart } from './image.js';
import type { Observations } from './observations.js';
import { scoresChart } from './scores.js';
import type { ViewName } from './view-names.js';

/** What a view needs beyond the snapshot. */
export interface ViewExtras {
  /** For a game: show observations only. A view that is made of findings refuses. */
  neutral?: boolean;
}

const VIEWS: Record<ViewName, (snapshot: Snapshot, extras: ViewExtras) => Chart> = {
  heatmap: heatmapChart,
  scores: scoresChart,
};

const NEUTRAL_VIEWS: Partial<Record<ViewName, (observations: Observations) => Chart>> = {
  heatmap: neutralHeatmapChart,
};

/** A view as a Vega-Lite spec, with its title and alt text. Pure. */
export function viewChart(view: ViewName, snapshot: Snapshot, extras: ViewExtras = {}): Chart {
  const build = extras.neutral ? NEUTRAL_VIEWS[view] : VIEWS[view];
  if (!build) throw new InputError(`The ${view} view would give the answer away, so it has no neutral form.`);
  return build(snapshot, extras);
}

export async function renderView(view: ViewName, snapshot: Snapshot, extras: ViewExtras = {}): Promise<Picture> {
  return renderChart(viewChart(view, snapshot, extras));
}
