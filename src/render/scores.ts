/** The best suspects' scores as stacked parts, with penalties left of zero. */
import { counted, formatClock, formatScore } from '../common/format.js';
import type { Suspect } from '../ranking/result.js';
import { kindNote, partLabel, verdictTitle } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { AXIS_HEIGHT, type Bar, barLayer, type Chart, chartOf, linearAxis, notice, positionIn } from './chart.js';
import { type KeyEntry, Shapes } from './shapes.js';
import { BODY, CATEGORIES, INK, LINE, MUTED, STRONG, WIDTH } from './theme.js';

const MAX_ROWS = 8;
const PITCH = 42;
const BAR = 18;
const SCORE_COLUMN = 64;
/** A part that is thinner than this share of the largest cannot be seen, so it does not earn a colour. */
const VISIBLE_SHARE = 0.01;
const GAIN_COLORS = [...CATEGORIES, '#f0e442', '#882255'];
const PENALTY_COLORS = [INK, MUTED];
const OTHER: KeyEntry = { label: 'other parts', color: LINE };

/** The parts that get a colour of their own, largest first, where the leaders' count most. Penalties are dark, and come last. */
function colouredParts(suspects: readonly Suspect[]): Map<string, KeyEntry> {
  const extremes = Object.keys(suspects[0].parts)
    .map((part) => ({
      part,
      size: Math.max(...suspects.map(({ parts }, rank) => Math.abs(parts[part]) / Math.sqrt(rank + 1))),
      isPenalty: suspects.every(({ parts }) => parts[part] <= 0),
    }))
    .sort((a, b) => b.size - a.size);
  const paint = (penalties: boolean, colors: readonly string[]): [string, KeyEntry][] =>
    extremes
      .filter(({ size, isPenalty }) => isPenalty === penalties && size > extremes[0].size * VISIBLE_SHARE)
      .slice(0, colors.length)
      .map(({ part }, index) => [
        part,
        { label: `${partLabel(part)}${penalties ? ' (penalty)' : ''}`, color: colors[index] },
      ]);
  return new Map([...paint(false, GAIN_COLORS), ...paint(true, PENALTY_COLORS)]);
}

function segmentsOf({ parts }: Suspect, coloured: Map<string, KeyEntry>, top: number): Bar[] {
  const rest = Object.entries(parts).flatMap(([part, value]) => (coloured.has(part) ? [] : value));
  const amounts = [
    ...[...coloured].map(([part, { color }]) => ({ value: parts[part], color })),
    { value: rest.reduce((sum, value) => sum + Math.max(0, value), 0), color: OTHER.color },
    { value: rest.reduce((sum, value) => sum + Math.min(0, value), 0), color: OTHER.color },
  ];
  const reached = { gains: 0, penalties: 0 };
  return amounts
    .filter(({ value }) => value !== 0)
    .map(({ value, color }) => {
      const side = value > 0 ? 'gains' : 'penalties';
      const from = reached[side];
      reached[side] += value;
      return { from, to: reached[side], top, bottom: top + BAR, color };
    });
}

function describe({ service, score, parts }: Suspect): string {
  const largest = Object.entries(parts)
    .filter(([, value]) => value !== 0)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))
    .slice(0, 3)
    .map(([part, value]) => `${partLabel(part)} ${formatScore(value)}`);
  return `${service} scores ${formatScore(score)}${largest.length > 0 ? ` (${largest.join(', ')})` : ''}`;
}

export function scoresChart(snapshot: Snapshot): Chart {
  const { ranking, verdict, cursor } = snapshot;
  const title = verdictTitle(snapshot);
  const subtitle = `What each score is made of, at ${formatClock(cursor)} UTC`;
  const suspects = ranking.filter(({ parts }) => Object.values(parts).some(Boolean)).slice(0, MAX_ROWS);
  if (suspects.length === 0) return notice(title, subtitle, `No service has scored. ${verdict.reason ?? ''}`);

  const coloured = colouredParts(suspects);
  const segments = suspects.flatMap((suspect, row) => segmentsOf(suspect, coloured, (row + 1) * PITCH - BAR - 3));
  const ends = segments.map(({ to }) => to);
  const domain: [number, number] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const [left, right] = [4, WIDTH - SCORE_COLUMN];
  const height = suspects.length * PITCH;

  const shapes = new Shapes();
  const zero = positionIn(domain, [left, right])(0);
  for (const [row, suspect] of suspects.entries()) {
    const font = verdict.contenders.includes(suspect.service) ? STRONG : BODY;
    const foot = (row + 1) * PITCH;
    shapes.name(0, row * PITCH + 10, suspect.service + kindNote(suspect), WIDTH, font);
    shapes.text(WIDTH, foot - 3 - BAR / 2, formatScore(suspect.score), font, { align: 'right' });
    shapes.rule({ x: zero, y: foot - BAR - 5 }, { x: zero, y: foot - 1 }, { color: INK });
  }

  const hasOther = segments.some(({ color }) => color === OTHER.color);
  const rest = ranking.filter((suspect) => !suspects.includes(suspect));
  const leftOut =
    rest.length > 0
      ? `Not shown: ${counted(rest.length, 'more service')}, ${rest[0].score === 0 ? 'with no score' : `scoring ${formatScore(rest[0].score)} or less`}.`
      : '';
  const belowKey = shapes.key(height + AXIS_HEIGHT, [...coloured.values(), ...(hasOther ? [OTHER] : [])]);
  shapes.note(shapes.note(belowKey + 4, verdict.reason ?? ''), leftOut);
  const axis = { title: domain[0] < 0 ? 'Score (penalties left of zero)' : 'Score', tickCount: 5, grid: false };
  return chartOf({
    title,
    subtitle,
    description: [`Bar chart of scores at ${formatClock(cursor)} UTC`, ...suspects.map(describe), leftOut],
    height,
    plot: [barLayer(segments, linearAxis(domain, [left, right], axis), { stroke: 'white', strokeWidth: 0.75 })],
    shapes,
  });
}
