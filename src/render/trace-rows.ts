/** Which steps of a trace to draw, and how each differs from usual. */
import { formatDuration } from '../common/format.js';
import type { Step, Timing } from '../engine/traces/waterfall.js';

export type Difference = 'failed' | 'slower' | 'new' | 'missing';

export interface TraceRow {
  step: Step;
  difference: Difference | null;
  /** Whether it involves the service that the trace was chosen for. */
  isClose: boolean;
  /** How many of its callers are drawn. */
  depth: number;
  /** Its stretches of the critical path, with those of the steps under it that are not drawn. */
  critical: Timing['critical'];
}

/** A step is slower if its own time grew by half, and by this share of the whole request. */
const NOTICEABLE_SHARE = 0.05;
const MAX_OF_A_KIND = 3;

export function lengthOf(timing: Timing | null): number {
  return timing ? timing.to - timing.from : 0;
}

export function addedMs({ now, usual }: Step): number {
  return (now?.ownMs ?? 0) - (usual?.ownMs ?? 0);
}

export function differenceLabel({ step, difference }: TraceRow): string {
  return difference === 'slower' ? `+${formatDuration(addedMs(step))}` : (difference ?? '');
}

/** Whether a step is the service's own, a call to it, or a call that it made. */
function involves(steps: readonly Step[], step: Step, service: string): boolean {
  return [step.service, step.callee, steps[step.parent ?? -1]?.service].includes(service);
}

function differencesOf(steps: readonly Step[], service: string): (Difference | null)[] {
  const compared = steps.some(({ usual }) => usual);
  const totalMs = steps.reduce((most, { now, usual }) => Math.max(most, now?.to ?? 0, usual?.to ?? 0), 0);
  return steps.map((step) => {
    const { now, usual } = step;
    if (!now) return 'missing';
    if (now.error) return 'failed';
    if (!usual) return compared ? 'new' : null;
    // Off the critical path, a span that grew has usually only waited beside the one that matters.
    const matters =
      now.critical.reduce((sum, [from, to]) => sum + to - from, 0) > addedMs(step) / 2 ||
      involves(steps, step, service);
    return matters && addedMs(step) > Math.max(usual.ownMs / 2, totalMs * NOTICEABLE_SHARE) ? 'slower' : null;
  });
}

/** The root, the differences, the service's own steps, then whatever took longest. */
function mostTelling(
  steps: readonly Step[],
  differences: readonly (Difference | null)[],
  service: string,
  most: number,
): Set<number> {
  const length = (index: number): number => lengthOf(steps[index].now ?? steps[index].usual);
  const longestFirst = [...steps.keys()].sort((a, b) => length(b) - length(a));
  const ofKind = (kind: Difference): number[] => longestFirst.filter((index) => differences[index] === kind);
  const closeness = (index: number): number => Number(involves(steps, steps[index], service));
  // Under a new or missing step everything is new or missing, so only the top one is news.
  const topmost = (kind: Difference): number[] =>
    ofKind(kind)
      .filter((index) => differences[steps[index].parent ?? -1] !== kind)
      .sort((a, b) => closeness(b) - closeness(a));
  const kinds = [
    ofKind('slower').sort((a, b) => addedMs(steps[b]) - addedMs(steps[a])),
    // A failure spreads to the callers, so the shortest failed step is the nearest to where it began.
    ofKind('failed').reverse(),
    topmost('missing'),
    topmost('new'),
    longestFirst.filter((index) => steps[index].service === service),
  ];
  const leading = Array.from({ length: MAX_OF_A_KIND }, (_, place) =>
    kinds.flatMap((kind) => kind[place] ?? []),
  ).flat();
  const withCallers = leading.flatMap((index) => [index, steps[index].parent ?? index]);
  const rest = longestFirst.filter((index) => steps[index].now && differences[index] !== 'new');
  return new Set([...new Set([0, ...withCallers, ...kinds[0], ...rest, ...longestFirst])].slice(0, most));
}

export function traceRows(steps: readonly Step[], service: string, most: number): TraceRow[] {
  const differences = differencesOf(steps, service);
  const chosen = mostTelling(steps, differences, service, most);
  const rows: TraceRow[] = [];
  const nearestRow: (TraceRow | undefined)[] = [];
  for (const [index, step] of steps.entries()) {
    let row = nearestRow[step.parent ?? -1];
    if (chosen.has(index)) {
      row = {
        step,
        difference: differences[index],
        isClose: involves(steps, step, service),
        depth: row ? row.depth + 1 : 0,
        critical: [],
      };
      rows.push(row);
    }
    nearestRow.push(row);
    for (const stretch of step.now?.critical ?? []) row?.critical.push(stretch);
  }
  return rows;
}
