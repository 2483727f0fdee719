/**
 * Labels, keys and diagram parts that are placed in pixels, as Vega-Lite layers.
 * Users' text travels only as data, never in a field name or an expression.
 */
import type { TopLevelSpec } from 'vega-lite';
import { clip, type Font, printable, textWidth, wrap } from './text.js';
import { INK, LINE, MUTED, SMALL, WIDTH } from './theme.js';

export type Layer = Extract<TopLevelSpec, { layer: unknown }>['layer'][number];

export interface Point {
  x: number;
  y: number;
}

export type Glyph = 'square' | 'circle' | 'diamond' | 'triangle' | 'stroke';

export interface TextStyle {
  color?: string;
  align?: 'left' | 'center' | 'right';
}

export interface Stroke {
  color?: string;
  width?: number;
  dashed?: boolean;
}

export interface KeyEntry {
  label: string;
  color: string;
  glyph?: Glyph;
  outline?: string;
}

const LINE_SPACING = 1.3;
const KEY_ROW = 21;

export function lineHeight(font: Font): number {
  return Math.round(font.size * LINE_SPACING);
}

/** Mark properties that each take the value of the row's field of the same name. */
function fromRow<Name extends string>(...names: Name[]): Record<Name, { expr: string }> {
  return Object.fromEntries(names.map((name) => [name, { expr: `datum.${name}` }])) as Record<Name, { expr: string }>;
}

function strokeFields({ color = LINE, width = 1, dashed }: Stroke): object {
  return { stroke: color, strokeWidth: width, strokeDash: dashed ? [4, 3] : [1, 0] };
}

/** Collects shapes, then gives one layer for each kind: curves at the back, then boxes, rules, glyphs and text. */
export class Shapes {
  private readonly curvePoints: object[] = [];
  private readonly boxes: object[] = [];
  private readonly rules: object[] = [];
  private readonly glyphs: object[] = [];
  private readonly texts: object[] = [];

  /** One line, centred on `y`. */
  text(x: number, y: number, text: string, font: Font, { color = INK, align = 'left' }: TextStyle = {}): void {
    const fontWeight = font.bold ? 'bold' : 'normal';
    this.texts.push({ x, y, text: printable(text), fontSize: font.size, fontWeight, fill: color, align });
  }

  /** A name in the room that there is. Its type shrinks to the smallest that there is before any of it is cut. */
  name(x: number, y: number, name: string, room: number, font: Font, style?: TextStyle): void {
    const fits = Math.floor((2 * font.size * room) / textWidth(printable(name), font)) / 2;
    const fitted = { ...font, size: Math.max(SMALL.size, Math.min(font.size, fits)) };
    this.text(x, y, clip(name, room, fitted), fitted, style);
  }

  /** Lines of text from `top` down. Returns the y below the last. */
  lines(x: number, top: number, lines: readonly string[], font: Font, style?: TextStyle): number {
    for (const [row, line] of lines.entries())
      this.text(x, top + (row + 0.5) * lineHeight(font), line.replaceAll('`', ''), font, style);
    return top + lines.length * lineHeight(font);
  }

  /** Small print across the page. Returns the y below it. */
  note(top: number, text: string): number {
    return text ? this.lines(0, top, wrap(text, WIDTH, SMALL, 5), SMALL, { color: MUTED }) : top;
  }

  box(x: number, y: number, width: number, height: number, fill: string, stroke: Stroke = { width: 0 }): void {
    this.boxes.push({ x, y, x2: x + width, y2: y + height, fill, ...strokeFields(stroke) });
  }

  rule(from: Point, to: Point, stroke: Stroke = {}): void {
    this.rules.push({ ...from, x2: to.x, y2: to.y, ...strokeFields(stroke) });
  }

  glyph(at: Point, shape: Glyph, fill: string, { size = 150, angle = 0, stroke = fill } = {}): void {
    this.glyphs.push({ ...at, shape, fill, size, angle, stroke, strokeWidth: shape === 'stroke' ? 3 : 1 });
  }

  /** A smooth line from the first point to an arrowhead at the last. */
  arrow(points: readonly Point[], stroke: Stroke = {}): void {
    const curve = this.curvePoints.length;
    for (const [order, { x, y }] of points.entries()) {
      this.curvePoints.push({ x, y, curve, order, ...strokeFields(stroke) });
    }
    const [before, tip] = points.slice(-2);
    const heading = Math.atan2(tip.y - before.y, tip.x - before.x);
    const centre = { x: tip.x - 4 * Math.cos(heading), y: tip.y - 4 * Math.sin(heading) };
    this.glyph(centre, 'triangle', stroke.color ?? LINE, { size: 60, angle: 90 + (heading * 180) / Math.PI });
  }

  /** A key that flows across the page and wraps. Returns the y below it. */
  key(top: number, entries: readonly KeyEntry[], heading = ''): number {
    let x = heading ? textWidth(heading, SMALL) + 10 : 0;
    let y = top + KEY_ROW / 2;
    if (heading) this.text(0, y, heading, SMALL, { color: MUTED });
    for (const { label, color, glyph = 'square', outline = color } of entries) {
      const shown = clip(label, WIDTH - 20, SMALL);
      const width = 18 + textWidth(shown, SMALL);
      if (x + width > WIDTH) [x, y] = [0, y + KEY_ROW];
      this.glyph({ x: x + 7, y }, glyph, color, { stroke: outline });
      this.text(x + 18, y, shown, SMALL);
      x += width + 12;
    }
    return y + KEY_ROW / 2;
  }

  layers(): Layer[] {
    const stroke = fromRow('stroke', 'strokeWidth', 'strokeDash');
    const layers = [
      {
        data: { values: this.curvePoints },
        mark: { type: 'line', interpolate: 'basis', ...fromRow('x', 'y'), ...stroke },
        encoding: { detail: { field: 'curve' }, order: { field: 'order' } },
      },
      {
        data: { values: this.boxes },
        mark: { type: 'rect', cornerRadius: 4, ...fromRow('x', 'y', 'x2', 'y2', 'fill'), ...stroke },
      },
      {
        data: { values: this.rules },
        mark: { type: 'rule', ...fromRow('x2', 'y2'), ...stroke },
        // Vega-Lite drops a rule that has no position in its encoding.
        encoding: { x: { value: { expr: 'datum.x' } }, y: { value: { expr: 'datum.y' } } },
      },
      {
        data: { values: this.glyphs },
        mark: {
          type: 'point',
          opacity: 1,
          ...fromRow('x', 'y', 'shape', 'fill', 'size', 'angle', 'stroke', 'strokeWidth'),
        },
      },
      {
        data: { values: this.texts },
        mark: { type: 'text', ...fromRow('x', 'y', 'text', 'fontSize', 'fontWeight', 'fill', 'align') },
      },
    ] satisfies Layer[];
    return layers.filter(({ data }) => data.values.length > 0).map((layer) => ({ encoding: {}, ...layer }));
  }
}
