import { findMetric, type MetricQuery } from '../../recorder/metric-search.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderChart } from '../../render/image.js';
import { seriesChart } from '../../render/series.js';
import type { Picture } from '../../store/message.js';
import type { RecordedWindow } from '../recording.js';
import type { TaskContext } from '../task.js';

export type PlotInput = RecordedWindow & MetricQuery;

export interface PlotOutput {
  measure: string;
  picture: Picture;
}

export async function run(input: PlotInput, { dataDir, attach }: TaskContext): Promise<PlotOutput> {
  const series = await findMetric(recordingDir(dataDir, input.workspace), input);
  const { png, title, altText } = await renderChart(seriesChart(series));
  return { measure: series.measure, picture: { ...(await attach('plot.png', png, title)), altText } };
}
