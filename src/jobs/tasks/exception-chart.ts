/** Draws counts that the bot has read from the store, which a worker cannot reach. */
import { renderChart } from '../../render/image.js';
import { type Series, seriesChart } from '../../render/series.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';

export interface ExceptionChartInput {
  series: Series;
  /** Where the counts are from, for the caption. */
  source: string;
}

export async function run({ series, source }: ExceptionChartInput, { attachChart }: TaskContext): Promise<Picture> {
  return attachChart('exceptions.png', await renderChart(seriesChart(series, source)));
}
