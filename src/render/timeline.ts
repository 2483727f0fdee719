/** What happened, in order, numbered on a plot of the leading suspect. */
import { counted, formatClock, formatDuration } from '../common/format.js';
import { verdictTitle } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type Happening, happeningsOf, rollouts } from '../snapshot/story.js';
import { AXIS_HEIGHT, type Chart, chartOf, notice } from './chart.js';
import { drawLinePlot } from './line-plot.js';
import { type Layer, type Point, Shapes } from './shapes.js';
import { clip, shorten, shortenWords, wrap } from './text.js';
import { BLUE, BODY, GREEN, INK, MUTED, ORANGE, PINK, SMALL, SMALL_STRONG, textOn, VERMILION, WIDTH } from './theme.js';

const MAX_MOMENTS = 9;
const PLOT_HEIGHT = 195;
const BADGE = 21;
const BADGE_X = 96;
const TEXT_X = 112;

const KINDS: Record<Happening['kind'], { label: string; color: string }> = {
  deploy: { label: 'deploy', color: BLUE },
  abnormal: { label: 'abnormal service', color: VERMILION },
  affected: { label: 'affected service', color: ORANGE },
  log: { label: 'new log message', color: PINK },
  impact: { label: 'user impact', color: INK },
  recovery: { label: 'recovery', color: GREEN },
};

function titleOf(snapshot: Snapshot): string {
  const { verdict, ranking, deployments } = snapshot;
  const [leader] = ranking;
  if (verdict.kind !== 'culprit' || leader.since === null) return verdictTitle(snapshot);
  const { service, since } = leader;
  const deploy = rollouts(deployments).findLast(
    (each) => each.service === service && each.anomalyAt !== null && each.time <= since,
  );
  const after = deploy ? `, ${formatDuration(since - deploy.time)} after its deploy` : '';
  return `${service} went wrong at ${formatClock(since)}${after}`;
}

function drawBadge(shapes: Shapes, at: Point, { kind }: Happening, index: number): void {
  const { color } = KINDS[kind];
  shapes.glyph(at, 'circle', color, { size: (BADGE - 1) ** 2 });
  shapes.text(at.x, at.y, String(index + 1), SMALL_STRONG, { color: textOn(color), align: 'center' });
}

/** Badges keep their order and move apart where moments are close. */
function spreadOut(xs: readonly number[]): number[] {
  const placed: number[] = [];
  for (const x of xs) placed.push(Math.max(x, (placed.at(-1) ?? -Infinity) + BADGE));
  return placed.map((x, index) => Math.min(x, WIDTH - BADGE / 2 - (xs.length - 1 - index) * BADGE));
}

/** Returns no layers if the leading suspect has nothing to plot. */
function drawLeader(shapes: Shapes, { heatmap, ranking, cursor }: Snapshot, moments: readonly Happening[]): Layer[] {
  const row = heatmap.rows.find(({ service }) => service === ranking[0]?.service);
  if (!row || cursor <= heatmap.start || row.values.every((value) => value === null)) return [];
  // Samples may be sparser than the windows, so empty windows are bridged.
  const points = row.values.flatMap((value, column) =>
    value === null ? [] : { time: Math.min(cursor, heatmap.start + (column + 0.5) * heatmap.windowMs), value },
  );
  const domain: [number, number] = [heatmap.start, cursor];
  const measure = `${clip(row.service, 160, SMALL)}: ${row.measure}${row.usual === null ? '' : ' (dashed: usual)'}`;
  const top = BADGE + 14;
  const { plot, xOf } = drawLinePlot(shapes, {
    lines: [{ color: INK, points }],
    domain,
    measure,
    unit: row.unit,
    usual: row.usual,
    headroom: top,
    bottom: PLOT_HEIGHT,
  });
  const xs = moments.map(({ time }) => xOf(Math.max(time, domain[0])));
  for (const [index, x] of spreadOut(xs).entries()) {
    const stroke = { color: KINDS[moments[index].kind].color };
    const foot = { x: xs[index], y: top + 30 };
    shapes.rule({ x, y: top + 8 }, foot, stroke);
    shapes.rule(foot, { x: foot.x, y: PLOT_HEIGHT }, stroke);
    drawBadge(shapes, { x, y: top }, moments[index], index);
  }
  return plot;
}

/** Many times are a window's start, so order within a second means nothing, and the more important event goes first. */
function secondOf(time: number): number {
  return Math.floor(time / 1000);
}

function sinceOnset(time: number, onset: number | null): string {
  if (onset === null) return '';
  const seconds = secondOf(time) - secondOf(onset);
  return seconds === 0 ? 'onset' : `${seconds < 0 ? '−' : '+'}${formatDuration(Math.abs(seconds) * 1000)}`;
}

export function timelineChart(snapshot: Snapshot): Chart {
  const subtitle = `What happened up to ${formatClock(snapshot.cursor)} UTC`;
  const { telling, chatter } = happeningsOf(snapshot);
  const all = [...telling, ...chatter];
  if (all.length === 0) {
    return notice(titleOf(snapshot), subtitle, 'There has been no deploy, anomaly or new log message by this time.');
  }
  const moments = (telling.length > 0 ? telling : chatter)
    .slice(0, MAX_MOMENTS)
    .sort((a, b) => secondOf(a.time) - secondOf(b.time));
  const shapes = new Shapes();
  const plot = drawLeader(shapes, snapshot, moments);
  const height = plot.length > 0 ? PLOT_HEIGHT : 0;

  let top = plot.length > 0 ? height + AXIS_HEIGHT + 6 : 0;
  for (const [index, moment] of moments.entries()) {
    const y = top + 10;
    shapes.text(0, y, formatClock(moment.time), BODY);
    shapes.text(0, y + 18, sinceOnset(moment.time, snapshot.onset), SMALL, { color: MUTED });
    drawBadge(shapes, { x: BADGE_X, y }, moment, index);
    const belowHeadline = shapes.lines(TEXT_X, top, wrap(shortenWords(moment.headline), WIDTH - TEXT_X, BODY, 2), BODY);
    top =
      shapes.lines(TEXT_X, belowHeadline, wrap(shorten(moment.detail, 150), WIDTH - TEXT_X, SMALL, 5), SMALL, {
        color: MUTED,
      }) + 10;
    if (index < moments.length - 1) shapes.rule({ x: BADGE_X, y }, { x: BADGE_X, y: top }, { width: 2 });
  }

  const rest = all.slice(moments.length);
  const kinds = Object.entries(KINDS);
  const counts = kinds.flatMap(([name, { label }]) => {
    const count = rest.filter(({ kind }) => kind === name).length;
    return count > 0 ? counted(count, `more ${label}`) : [];
  });
  const leftOut = rest.length > 0 ? `Not shown: ${counts.join(', ')}.` : '';
  const key = kinds
    .filter(([name]) => moments.some(({ kind }) => kind === name))
    .map(([, entry]) => ({ ...entry, glyph: 'circle' as const }));
  shapes.note(shapes.key(top, key) + 4, leftOut);
  return chartOf({
    title: titleOf(snapshot),
    subtitle,
    description: [
      'Timeline in UTC',
      ...moments.map(({ time, headline }) => `${formatClock(time)} ${headline}`),
      leftOut,
    ],
    height,
    plot,
    shapes,
  });
}
