/** Vega-Lite spec to SVG, and SVG to PNG. */
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import sharp from 'sharp';
import * as vega from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';
import type { Chart } from './chart.js';
import { textWidth } from './text.js';
import { PIXEL_RATIO } from './theme.js';

export interface Picture {
  png: Buffer;
  title: string;
  altText: string;
}

interface TextItem {
  fontSize: number;
  fontWeight?: string;
}

const SVG_DPI = 72;
/** The default, 6, takes three times as long to save 4% of the bytes. */
const PNG_COMPRESSION = 3;
const FONT_FILES = ['DejaVuSans.ttf', 'DejaVuSans-Bold.ttf'];

// With no canvas to measure on, Vega guesses widths a third too large, which loosens margins and drops axis labels.
(vega as unknown as { textMetrics: { width(item: TextItem, text: unknown): number } }).textMetrics.width = (
  item,
  text,
) => textWidth(String(text ?? ''), { size: item.fontSize, bold: item.fontWeight === 'bold' });

let fontsLoaded: Promise<void> | undefined;

/** sharp's SVG reader takes no font file, but a file given to its text renderer stays loaded for the whole process. */
async function loadFonts(): Promise<void> {
  process.env.FONTCONFIG_FILE ??= fileURLToPath(new URL('../../assets/fonts.conf', import.meta.url));
  process.env.PANGOCAIRO_BACKEND ??= 'fontconfig';
  for (const file of FONT_FILES) {
    const fontfile = createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${file}`);
    await sharp({ text: { text: 'a', font: 'DejaVu Sans', fontfile } })
      .raw()
      .toBuffer();
  }
}

export async function specToSvg(spec: TopLevelSpec): Promise<string> {
  // Vega writes an id into each row that it is given.
  const view = new vega.View(vega.parse(compile(structuredClone(spec)).spec), { renderer: 'none' });
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}

export async function svgToPng(svg: string): Promise<Buffer> {
  fontsLoaded ??= loadFonts();
  await fontsLoaded;
  // The SVG reader cannot draw colour glyphs: an emoji would come out as a blot or as its code number.
  const drawable = svg.replace(/\p{Emoji_Presentation}|\p{Emoji}\uFE0F/gu, '\uFFFD');
  return sharp(Buffer.from(drawable), { density: SVG_DPI * PIXEL_RATIO })
    .removeAlpha()
    .png({ compressionLevel: PNG_COMPRESSION })
    .toBuffer();
}

export async function renderChart({ spec, title, altText }: Chart): Promise<Picture> {
  return { png: await svgToPng(await specToSvg(spec)), title, altText };
}
