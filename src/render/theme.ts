/** The sizes, fonts and colours that all charts share, so that a colour means the same in each. */
import type { Suspect } from '../ranking/result.js';
import type { Font } from './text.js';

/** The page is little wider than a phone, so its type is hardly shrunk there. Sizes are pixels before `PIXEL_RATIO`. */
const PAGE_WIDTH = 432;
export const MARGIN = 10;
export const WIDTH = PAGE_WIDTH - 2 * MARGIN;
export const PIXEL_RATIO = 1200 / PAGE_WIDTH;

export const FONT_FAMILY = 'DejaVu Sans, Verdana, sans-serif';
export const TITLE: Font = { size: 17, bold: true };
export const BODY: Font = { size: 14 };
export const STRONG: Font = { size: 14, bold: true };
export const SMALL: Font = { size: 13 };
export const SMALL_STRONG: Font = { size: 13, bold: true };

export const INK = '#1d2330';
export const MUTED = '#566070';
export const LINE = '#aab2bf';
export const FAINT = '#e6eaf0';
export const PAPER = '#ffffff';

// Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
export const VERMILION = '#d55e00';
export const BLUE = '#0072b2';
export const ORANGE = '#e69f00';
export const GREEN = '#009e73';
export const SKY = '#56b4e9';
export const PINK = '#cc79a7';
export const CATEGORIES: readonly string[] = [VERMILION, BLUE, ORANGE, GREEN, SKY, PINK];

export interface Severity {
  /** The least distance from usual, in spreads. */
  from: number;
  label: string;
  color: string;
}

/** Each step is darker than the last, so the order survives in greyscale. */
export const SEVERITIES: readonly Severity[] = [
  { from: 0, label: 'under 3', color: FAINT },
  { from: 3, label: '3–6', color: '#fde3a0' },
  { from: 6, label: '6–10', color: '#f6ad55' },
  { from: 10, label: '10–30', color: VERMILION },
  { from: 30, label: 'over 30', color: '#7a1f0b' },
];

export function severityOf(deviation: number): Severity {
  return SEVERITIES.findLast(({ from }) => Math.abs(deviation) >= from) ?? SEVERITIES[0];
}

export const STATES: Record<Suspect['state'], { label: string; color: string }> = {
  abnormal: { label: 'abnormal', color: SEVERITIES[2].color },
  affected: { label: 'suffered', color: '#fdf0c8' },
  healthy: { label: 'healthy', color: FAINT },
  'no-data': { label: 'no data', color: PAPER },
};

/** For the culprit, or those too close to call. */
export const ACCUSED = '#a33400';

/** The colour of text that can be read on a fill. */
export function textOn(fill: string): string {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(fill.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 140 ? PAPER : INK;
}
