/** Draws a metric from the recording. */
import { findMetric, type MetricQuery } from '../../recorder/metric-search.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderChart } from '../../render/image.js';
import { seriesChart } from '../../render/series.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';

export type PlotInput = RecordedWindow & MetricQuery;

export interface PlotOutput {
  measure: string;
  picture: Picture;
}

export async function run(input: PlotInput, { dataDir, attachChart }: TaskContext): Promise<PlotOutput> {
  const series = await findMetric(recordingDir(dataDir, input.workspace), input);
  const chart = seriesChart(series, 'The live recording');
  return { measure: series.measure, picture: await attachChart('plot.png', await renderChart(chart)) };
}
