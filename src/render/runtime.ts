/** The engine's own state: counts, watermarks and checkpoints. */
import { counted, formatClock, formatDuration, formatValue } from '../common/format.js';
import type { PartitionStatus, Runtime, Snapshot } from '../snapshot/snapshot.js';
import { AXIS_HEIGHT, barLayer, type Chart, chartOf, linearAxis } from './chart.js';
import { type Layer, Shapes } from './shapes.js';
import { shorten } from './text.js';
import { BLUE, BODY, FAINT, LINE, MUTED, SMALL, STRONG, TITLE, WIDTH } from './theme.js';

export interface CheckpointStatus {
  cursor: number;
  bytes: number;
}

const MAX_PARTITIONS = 8;
const MAX_CHECKPOINTS = 4;
const TILE = { height: 50, gap: 6, perRow: 3 };
const PITCH = 36;
const COLUMNS = { allowance: WIDTH - 100, late: WIDTH - 60, revised: WIDTH };
const BARS: [number, number] = [2, COLUMNS.allowance - 70];

/** Returns the y below the tiles. */
function drawTiles(shapes: Shapes, tiles: readonly [label: string, count: number][]): number {
  const width = (WIDTH + TILE.gap) / TILE.perRow - TILE.gap;
  for (const [index, [label, count]] of tiles.entries()) {
    const [x, y] = [
      (index % TILE.perRow) * (width + TILE.gap),
      Math.floor(index / TILE.perRow) * (TILE.height + TILE.gap),
    ];
    shapes.box(x, y, width, TILE.height, FAINT);
    shapes.text(x + width / 2, y + 17, count < 1e6 ? count.toLocaleString('en-US') : formatValue(count, ''), TITLE, {
      align: 'center',
    });
    shapes.text(x + width / 2, y + 37, label, SMALL, { color: MUTED, align: 'center' });
  }
  return Math.ceil(tiles.length / TILE.perRow) * (TILE.height + TILE.gap) - TILE.gap;
}

/** Those with late or revised events come first, then those that hold the watermark back. */
function byInterest(a: PartitionStatus, b: PartitionStatus): number {
  return b.late - a.late || b.revised - a.revised || Number(a.idle) - Number(b.idle) || a.watermark - b.watermark;
}

function drawPartitions(shapes: Shapes, partitions: readonly PartitionStatus[], cursor: number, top: number): Layer {
  const heading = { color: MUTED, align: 'right' } as const;
  shapes.text(0, top - 10, 'partition', SMALL, { color: MUTED });
  for (const [name, x] of Object.entries(COLUMNS)) shapes.text(x, top - 10, name, SMALL, heading);
  const bars = partitions.map(({ service, signal, instance, idle, watermark, allowanceMs, late, revised }, row) => {
    const y = top + (row + 0.5) * PITCH;
    const source = `${signal}${instance ? `, ${instance.replace(`${service}-`, '…')}` : ''}`;
    shapes.name(0, y - 8, `${service} ${source}`, BARS[1] + 16, SMALL);
    shapes.text(COLUMNS.allowance, y, formatDuration(allowanceMs), SMALL, { align: 'right' });
    for (const [x, count] of [
      [COLUMNS.late, late],
      [COLUMNS.revised, revised],
    ]) {
      shapes.text(x, y, formatValue(count, ''), count > 0 ? STRONG : BODY, count > 0 ? { align: 'right' } : heading);
    }
    return {
      from: Math.max(0, cursor - watermark) / 1000,
      to: 0,
      top: y + 2,
      bottom: y + 13,
      color: idle ? LINE : BLUE,
    };
  });
  const axis = { title: 'Watermark behind the cursor (s)', tickCount: 3, grid: false };
  return barLayer(bars, linearAxis([0, Math.max(1, ...bars.map(({ from }) => from))], BARS, axis));
}

function checkpointNote(checkpoints: readonly CheckpointStatus[] | undefined): string {
  if (!checkpoints) return 'Checkpoints: none, as only a running replay keeps them.';
  if (checkpoints.length === 0) return 'Checkpoints: none yet.';
  const newest = checkpoints.toSorted((a, b) => b.cursor - a.cursor).slice(0, MAX_CHECKPOINTS);
  const listed = newest.map(({ cursor, bytes }) => `${formatClock(cursor)} (${formatValue(bytes, 'bytes')})`);
  const older = checkpoints.length - newest.length;
  return `Checkpoints, newest first: ${listed.join(', ')}${older > 0 ? ` and ${older} older` : ''}.`;
}

function titleOf({ late, revised }: Runtime, total: number): string {
  if (total === 0) return 'No events have arrived yet';
  if (late + revised === 0) return `${counted(total, 'event')}, all on time`;
  return `Of ${counted(total, 'event')}, ${late.toLocaleString('en-US')} came too late and ${revised.toLocaleString('en-US')} revised a window`;
}

export function runtimeChart(
  { runtime, cursor }: Pick<Snapshot, 'runtime' | 'cursor'>,
  { checkpoints }: { checkpoints?: readonly CheckpointStatus[] },
): Chart {
  const { events, late, revised, duplicates, openTraces, watermark, partitions } = runtime;
  const total = Object.values(events).reduce((sum, count) => sum + count, 0);
  const shapes = new Shapes();
  const tiles: [string, number][] = [
    ['events', total],
    ['too late', late],
    ['revised', revised],
    ['duplicates', duplicates],
    ['open traces', openTraces],
  ];
  const bySignal = `By signal: ${Object.entries(events)
    .map(([signal, count]) => `${signal} ${count.toLocaleString('en-US')}`)
    .join(', ')}.`;
  const top = shapes.note(drawTiles(shapes, tiles) + 8, bySignal) + 34;

  const shown = partitions.toSorted(byInterest).slice(0, MAX_PARTITIONS);
  const plot = shown.length > 0 ? [drawPartitions(shapes, shown, cursor, top)] : [];
  const height = top + shown.length * PITCH;
  const rest = partitions.filter((partition) => !shown.includes(partition));
  const leftOut =
    rest.length > 0
      ? `Not shown: ${counted(rest.length, 'more partition')}, ${rest.filter(({ idle }) => idle).length} of them idle.`
      : '';
  const key = [
    { label: 'active', color: BLUE },
    { label: 'idle: holds nothing back', color: LINE },
  ];
  const belowPlot = shown.length > 0 ? shapes.key(height + AXIS_HEIGHT, key) + 4 : top - 30;
  shapes.note(shapes.note(belowPlot, leftOut), checkpointNote(checkpoints));

  const progress =
    watermark === null
      ? 'There is no watermark yet.'
      : `The watermark is at ${formatClock(watermark)}, ${formatDuration(cursor - watermark)} behind.`;
  return chartOf({
    title: titleOf(runtime, total),
    subtitle: `The engine at ${formatClock(cursor)} UTC. ${progress}`,
    description: [
      `Runtime inspector: ${tiles.map(([label, count]) => `${label} ${count}`).join(', ')}`,
      progress,
      checkpointNote(checkpoints),
      ...shown.map(
        (each) =>
          `${shorten(each.service, 40)} ${each.signal}: ${formatDuration(cursor - each.watermark)} behind, ${each.late} late, ${each.revised} revised`,
      ),
    ],
    height,
    plot,
    shapes,
  });
}
