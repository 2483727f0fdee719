/** Every view of a snapshot, by name. */
import { formatClock } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import type { TracePair } from '../engine/traces/waterfall.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type Chart, ofIncident } from './chart.js';
import { evidenceChart } from './evidence.js';
import { heatmapChart, neutralHeatmapChart } from './heatmap.js';
import { type Picture, renderChart } from './image.js';
import { mapChart, neutralMapChart } from './map.js';
import type { Observations } from './observations.js';
import { type CheckpointStatus, runtimeChart } from './runtime.js';
import { scoresChart } from './scores.js';
import { shorten } from './text.js';
import { timelineChart } from './timeline.js';
import type { ViewName } from './view-names.js';
import { waterfallChart } from './waterfall.js';

/** What a view needs beyond the snapshot. */
export interface ViewExtras {
  /** What to call the incident. A neutral view leaves it out. */
  incident?: string;
  /** For a game: show observations only. A view that is made of findings refuses. */
  neutral?: boolean;
  /** For `evidence` and `waterfall`: the service to look at, in place of the best suspect. */
  service?: string;
  /** For `waterfall`, from `readTracePair`. */
  traces?: TracePair | null;
  /** For `runtime`. */
  checkpoints?: readonly CheckpointStatus[];
}

const VIEWS: Record<ViewName, (snapshot: Snapshot, extras: ViewExtras) => Chart> = {
  heatmap: heatmapChart,
  scores: scoresChart,
  map: mapChart,
  timeline: timelineChart,
  evidence: evidenceChart,
  waterfall: waterfallChart,
  runtime: runtimeChart,
};

const NEUTRAL_VIEWS: Partial<Record<ViewName, (observations: Observations, extras: ViewExtras) => Chart>> = {
  heatmap: neutralHeatmapChart,
  map: neutralMapChart,
  runtime: runtimeChart,
};

/** A view as a Vega-Lite spec, with its title and alt text. Pure. */
export function viewChart(view: ViewName, snapshot: Snapshot, extras: ViewExtras = {}): Chart {
  const build = extras.neutral ? NEUTRAL_VIEWS[view] : VIEWS[view];
  if (!build) throw new InputError(`The ${view} view would give the answer away, so it has no neutral form.`);
  const { service } = extras;
  if (service !== undefined && !snapshot.ranking.some((suspect) => suspect.service === service)) {
    throw new InputError(
      `No service called "${shorten(service, 80)}" has been seen by ${formatClock(snapshot.cursor)} UTC.`,
    );
  }
  const chart = build(snapshot, extras);
  return extras.incident && !extras.neutral ? ofIncident(chart, extras.incident) : chart;
}

export async function renderView(view: ViewName, snapshot: Snapshot, extras: ViewExtras = {}): Promise<Picture> {
  return renderChart(viewChart(view, snapshot, extras));
}
