import { renderChart } from '../../render/image.js';
import { type Series, seriesChart } from '../../render/series.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';

export async function run({ series }: { series: Series }, { attach }: TaskContext): Promise<Picture> {
  const { png, title, altText } = await renderChart(seriesChart(series));
  return { ...(await attach('exceptions.png', png, title)), altText };
}
