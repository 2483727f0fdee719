/** What every chart shares: the page, the heading, the time axis and the alt text. */
import type { TopLevelSpec } from 'vega-lite';
import { DAY_MS } from '../common/time-units.js';
import { type Layer, lineHeight, Shapes } from './shapes.js';
import { printable, shorten, shortenWords, wrap, wrapEvenly } from './text.js';
import { BODY, FAINT, FONT_FAMILY, INK, LINE, MARGIN, MUTED, PAPER, SMALL, TITLE, WIDTH } from './theme.js';

/** A picture before it is drawn. `title` and `altText` are plain text, to be escaped by whoever shows them. */
export interface Chart {
  spec: TopLevelSpec;
  title: string;
  altText: string;
}

export interface Page {
  /** The finding. */
  title: string;
  /** What is drawn. */
  subtitle: string;
  /** Sentences that tell what the picture shows to someone who cannot see it, the most important first. */
  description: readonly string[];
  /** Where the x axis lies. Shapes may go on below it. */
  height: number;
  /** Layers with scales, drawn under the shapes. */
  plot?: Layer[];
  shapes: Shapes;
}

export type Bar = Record<'from' | 'to' | 'top' | 'bottom', number> & { color: string };

/** The height of an x axis with its labels and title. */
export const AXIS_HEIGHT = 50;

// Slack allows 2,000 characters in an image block, but only 1,000 on an upload.
const LONGEST_ALT_TEXT = 1000;
const ROOM_FOR_INCIDENT = 100;
const LONGEST_TITLE = 200;
/** A label this many pixels from an end of its axis is moved inside it, or it would widen the picture. */
const FLUSH_WITHIN = 30;
const TICK_FORMATS: [longerThanMs: number, format: string][] = [
  [180 * DAY_MS, '%b %Y'],
  [6 * DAY_MS, '%b %d'],
  [DAY_MS, '%b %d %H:%M'],
  [6 * 60_000, '%H:%M'],
  [2999, '%H:%M:%S'],
];

function altTextOf(sentences: readonly string[]): string {
  let text = '';
  for (const sentence of sentences.filter(Boolean)) {
    const longer = `${text} ${shorten(shortenWords(sentence), 300).replace(/[^.?!]$/u, '$&.')}`;
    if (longer.length > LONGEST_ALT_TEXT - ROOM_FOR_INCIDENT) break;
    text = longer;
  }
  return printable(text);
}

export function chartOf({ title, subtitle, description, height, plot = [], shapes }: Page): Chart {
  const finding = shorten(shortenWords(title).replace(/\.$/, ''), LONGEST_TITLE);
  return {
    title: finding,
    altText: altTextOf([finding, ...description]),
    spec: {
      width: WIDTH,
      height,
      padding: MARGIN,
      background: PAPER,
      title: {
        text: wrapEvenly(finding, WIDTH, TITLE, 4),
        subtitle: wrap(shortenWords(subtitle), WIDTH, SMALL, 3),
        anchor: 'start',
        frame: 'group',
        offset: 14,
        color: INK,
        fontSize: TITLE.size,
        lineHeight: lineHeight(TITLE),
        subtitleColor: MUTED,
        subtitleFontSize: SMALL.size,
        subtitleLineHeight: lineHeight(SMALL),
        subtitlePadding: 7,
      },
      layer: [...plot, ...shapes.layers()],
      config: {
        font: FONT_FAMILY,
        aria: false,
        view: { stroke: null },
        axis: {
          labelFontSize: SMALL.size,
          labelColor: MUTED,
          labelSeparation: 10,
          titleFontSize: SMALL.size,
          titleFontWeight: 'normal',
          titleColor: MUTED,
          titlePadding: 6,
          domainColor: LINE,
          tickColor: LINE,
          gridColor: FAINT,
        },
      },
    },
  };
}

/** The same chart with its incident, or its part of the recording, named under its heading: it is often passed on alone. */
export function ofIncident(chart: Chart, incident: string): Chart {
  const heading = chart.spec.title as { text: string[]; subtitle: string[] };
  const subtitle = [...wrap(incident, WIDTH, SMALL, 2), ...heading.subtitle];
  return {
    ...chart,
    altText: `${chart.altText} Source: ${shorten(incident, 80)}.`,
    spec: { ...chart.spec, title: { ...heading, subtitle } },
  };
}

/** A picture that says why there is nothing to draw. */
export function notice(title: string, subtitle: string, explanation: string): Chart {
  const shapes = new Shapes();
  const lines = wrap(shortenWords(explanation), WIDTH - 48, BODY, 6);
  const height = shapes.lines(WIDTH / 2, 32, lines, BODY, { align: 'center' }) + 32;
  shapes.box(0, 0, WIDTH, height, FAINT);
  return chartOf({ title, subtitle, description: [explanation], height, shapes });
}

/** The x encoding of `field` as UTC time, drawn between two pixel positions. */
export function timeAxis(field: string, [from, to]: [number, number], range: [number, number]) {
  const span = to - from;
  const day = new Date(from).toISOString().slice(0, 10);
  return {
    field,
    type: 'temporal' as const,
    scale: { type: 'utc' as const, domain: { expr: `[${from}, ${to}]` }, range },
    axis: {
      title: `Time (UTC), ${span > DAY_MS ? 'from ' : ''}${day}`,
      format: TICK_FORMATS.find(([longerThan]) => span > longerThan)?.[1] ?? '%H:%M:%S.%L',
      tickCount: Math.round((range[1] - range[0]) / 90),
      labelOverlap: true,
      labelFlush: FLUSH_WITHIN,
      grid: false,
    },
  };
}

/** Horizontal bars: `from` and `to` are on the x axis, whose field is `from`, and `top` and `bottom` are pixels. */
export function barLayer(bars: readonly Bar[], x: object, outline: object = {}): Layer {
  const mark = { y: { expr: 'datum.top' }, y2: { expr: 'datum.bottom' }, fill: { expr: 'datum.color' }, ...outline };
  return { data: { values: bars }, mark: { type: 'rect', ...mark }, encoding: { x, x2: { field: 'to' } } };
}

/** The x encoding of bars on a linear scale. */
export function linearAxis(domain: [number, number], range: [number, number], axis: object): object {
  return { field: 'from', type: 'quantitative', scale: { domain, range, nice: false }, axis };
}

/** The pixel at which a linear axis puts a value, for placing shapes on a plot. */
export function positionIn([from, to]: [number, number], [left, right]: [number, number]): (value: number) => number {
  return (value) => left + ((value - from) / (to - from)) * (right - left);
}
