import type { Chart } from '../../src/render/chart.js';
import { specToSvg } from '../../src/render/image.js';

/** Each piece of text in the drawn chart, as it stands in the SVG, in drawing order. */
export async function textsOf({ spec }: Chart): Promise<string[]> {
  return [...(await specToSvg(spec)).matchAll(/>([^<]+)</g)].map(([, text]) => text);
}
