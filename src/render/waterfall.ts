/** A trace with its critical path, each step above the same step of a normal trace. */
import { counted, formatClock, formatDuration } from '../common/format.js';
import { compareTraces, type Timing, type TracePair } from '../engine/traces/waterfall.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { AXIS_HEIGHT, type Bar, barLayer, type Chart, chartOf, linearAxis, notice } from './chart.js';
import { type KeyEntry, Shapes } from './shapes.js';
import { clip, shorten, textWidth } from './text.js';
import { BLUE, INK, LINE, MUTED, SKY, SMALL, SMALL_STRONG, VERMILION, WIDTH } from './theme.js';
import { addedMs, type Difference, differenceLabel, lengthOf, type TraceRow, traceRows } from './trace-rows.js';

const MAX_ROWS = 13;
const TOP = 20;
const PITCH = 48;
const INDENT = 7;
const DEEPEST_INDENT = 7;
const BARS: [number, number] = [2, WIDTH - 76];
/** A request this many times longer than usual is told as slow, whatever else changed in it. */
const SLOW_RATIO = 2;
const THINNEST_BAR = 1.5;
/** As in `shop.v1.CartService/GetCart`, where it takes the room of what tells operations apart. */
const PACKAGE = /^\/?(?:[a-z]\w*\.)+(?=[A-Z])/;

function nameOf({ step }: TraceRow): string {
  return `${shorten(step.service, 40)} ${shorten(step.operation, 44)}`;
}

/** How the request differs at the suspect that it was chosen for. One trace is no ground for naming another. */
function titleOf(rows: readonly TraceRow[], service: string, totalMs: number, usualMs: number): string {
  const close = (...kinds: (Difference | null)[]): TraceRow[] =>
    rows.filter(({ difference, isClose }) => isClose && kinds.includes(difference));
  const failed = close('failed').filter(({ step }) => [step.service, step.callee].includes(service));
  if (failed.some(({ step }) => step.service === service)) return `A request failed in ${service}`;
  if (failed.length > 0) return `A request failed at a call to ${service}`;
  const hasFailed = rows.some(({ difference }) => difference === 'failed');
  const own = rows.filter(({ step }) => step.service === service);
  if (hasFailed && own.length > 0 && own.every(({ difference }) => difference === 'missing'))
    return `A request failed, with none of its usual steps in ${service}`;
  const [slower] = close('slower').sort((a, b) => addedMs(b.step) - addedMs(a.step));
  const [changed] = close('missing', 'new');
  if (changed && !(slower && totalMs > SLOW_RATIO * usualMs)) {
    const what = changed.difference === 'new' ? 'took a new step' : 'skipped a usual step';
    return `A request through ${service} ${what}: ${shorten(changed.step.operation, 48)}`;
  }
  const outcome = hasFailed ? 'failed after' : 'took';
  const took = `${outcome} ${formatDuration(totalMs)}${usualMs > 0 ? `, usually ${formatDuration(usualMs)}` : ''}`;
  if (usualMs > 0 && close('failed', 'slower').length === 0 && rows.some(({ isClose }) => isClose))
    return `A request ${took}: its steps in ${service} look as usual`;
  const { service: caller, callee = null } = slower?.step ?? {};
  if (totalMs <= usualMs || (caller !== service && callee !== service)) return `A request through ${service} ${took}`;
  const added = formatDuration(addedMs(slower.step));
  return `A request ${took}: ${callee === null ? `${service} added ${added}` : `${added} was lost between ${caller} and ${callee}`}`;
}

function drawLabels(shapes: Shapes, row: TraceRow, service: string, y: number): void {
  const { step, depth, difference } = row;
  const x = Math.min(depth, DEEPEST_INDENT) * INDENT;
  const label = differenceLabel(row);
  const font = step.service === service ? SMALL_STRONG : SMALL;
  const room = WIDTH - x - (label ? textWidth(label, SMALL_STRONG) + 8 : 0);
  const name = clip(step.service, room * 0.6, font);
  const used = textWidth(name, font) + 6;
  shapes.text(x, y - 14, name, font);
  shapes.text(x + used, y - 14, clip(step.operation.replace(PACKAGE, ''), room - used, SMALL), SMALL, { color: MUTED });
  shapes.text(WIDTH, y - 14, label, SMALL_STRONG, { color: VERMILION, align: 'right' });
  const figure = (timing: Timing | null): string => (timing ? formatDuration(lengthOf(timing)) : '–');
  shapes.text(WIDTH, y + 1, figure(step.now), difference ? SMALL_STRONG : SMALL, { color: INK, align: 'right' });
  shapes.text(WIDTH, y + 16, figure(step.usual), SMALL, { color: MUTED, align: 'right' });
  shapes.rule({ x: 0, y: y - PITCH / 2 }, { x: WIDTH, y: y - PITCH / 2 }, { width: 0.4 });
}

/** Joins stretches that touch, or that are too close to tell apart. */
function joined(stretches: Timing['critical'], toleranceMs: number): Timing['critical'] {
  const result: Timing['critical'] = [];
  for (const [from, to] of stretches.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && from - last[1] <= toleranceMs) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

function noTrace({ cursor, signals }: Snapshot, service: string | undefined): Chart {
  const subtitle = `Trace waterfall at ${formatClock(cursor)} UTC`;
  if (service !== undefined && signals.present.includes('spans')) {
    return notice(`No trace passes through ${service}`, subtitle, 'No span shows its trouble by this time.');
  }
  return notice(
    'There are no traces to draw',
    subtitle,
    'A waterfall needs spans, and none has arrived by this time. The heatmap and the evidence graph work from metrics alone.',
  );
}

export function waterfallChart(
  snapshot: Snapshot,
  { traces, service: wanted }: { traces?: TracePair | null; service?: string },
): Chart {
  if (!traces) return noTrace(snapshot, wanted ?? snapshot.verdict.contenders[0]);
  const { service, exampleOf, trace, usual } = traces;
  const steps = compareTraces(trace, usual);
  const rows = traceRows(steps, service, MAX_ROWS);
  const [totalMs, usualMs] = (['now', 'usual'] as const).map((side) =>
    steps.reduce((most, step) => Math.max(most, step[side]?.to ?? 0), 0),
  );
  const axisMs = Math.max(totalMs, usualMs) || 1;
  const [unit, unitMs] = axisMs >= 2000 ? ['s', 1000] : ['ms', 1];
  const pixelMs = axisMs / (BARS[1] - BARS[0]);

  const shapes = new Shapes();
  shapes.text(WIDTH, 8, 'took / usual', SMALL, { color: MUTED, align: 'right' });
  const bars = rows.flatMap((row, index) => {
    const y = TOP + (index + 0.5) * PITCH;
    drawLabels(shapes, row, service, y);
    const bar = (from: number, to: number, top: number, height: number, color: string, least = THINNEST_BAR): Bar => {
      const end = Math.max(to, from + least * pixelMs);
      return { from: from / unitMs, to: end / unitMs, top, bottom: top + height, color };
    };
    const { now, usual: before } = row.step;
    return [
      ...(now ? [bar(now.from, now.to, y - 4, 14, SKY)] : []),
      ...joined(row.critical, pixelMs / 2).map(([from, to]) =>
        bar(from, to, y - 4, 14, row.difference ? VERMILION : BLUE, 0),
      ),
      ...(before ? [bar(before.from, before.to, y + 12, 7, LINE)] : []),
    ];
  });

  const height = TOP + rows.length * PITCH;
  const key: KeyEntry[] = [
    { label: 'critical path', color: BLUE },
    ...(rows.some(({ difference, critical }) => difference && critical.length > 0)
      ? [{ label: 'critical and changed', color: VERMILION }]
      : []),
    { label: 'waiting or in parallel', color: SKY },
    ...(usual ? [{ label: 'normal trace', color: LINE }] : []),
  ];
  const notes = [
    rows.some(({ difference }) => difference === 'slower')
      ? 'A + is the time that a step added itself, apart from its calls.'
      : '',
    steps.length > rows.length
      ? `Not shown: ${counted(steps.length - rows.length, 'more step')}, folded into their callers.`
      : '',
  ];
  const why =
    exampleOf === null
      ? `Chosen for its slow span at ${shorten(service, 40)}.`
      : `An example of: ${shorten(exampleOf, 200)}.`;
  shapes.note(shapes.note(shapes.key(height + AXIS_HEIGHT, key) + 4, why), notes.join(' ').trim());

  const began = trace.spans.reduce((first, { start }) => Math.min(first, start), Infinity);
  const beside = usual
    ? `beside normal trace ${shorten(usual.id, 32)}`
    : 'with no normal trace of this request to compare';
  const subtitle = `Trace ${shorten(trace.id, 32)} at ${formatClock(began)} UTC, ${beside}`;
  const axis = { title: `Time since the request began (${unit})`, tickCount: 4, grid: false };
  return chartOf({
    title: titleOf(rows, service, totalMs, usualMs),
    subtitle,
    description: [
      `Waterfall of ${counted(rows.length, 'step')}. ${subtitle}`,
      ...rows.filter(({ difference }) => difference).map((row) => `${nameOf(row)}: ${differenceLabel(row)}`),
      ...rows
        .filter(({ difference }) => !difference)
        .map((row) => `${nameOf(row)}: ${formatDuration(lengthOf(row.step.now))}`),
    ],
    height,
    plot: [barLayer(bars, linearAxis([0, axisMs / unitMs], BARS, axis))],
    shapes,
  });
}
