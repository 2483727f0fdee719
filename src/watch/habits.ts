/**
 * Slowness that the system has by the clock, as from a nightly backup or an hourly job, is its normal life. The ranking
 * knows a habit once it has seen it three times. The watch must not wake anyone the second time either.
 */
import { DAY_MS, HOUR_MS } from '../common/time-units.js';
import { forEachSeries } from '../engine/fleet.js';
import { type Series, totalsOver } from '../engine/series/series.js';
import type { State } from '../engine/state.js';
import type { Episode } from '../ranking/harm/episodes.js';
import type { Harm } from '../ranking/harm/harm.js';
import { EPISODES, HARM } from '../ranking/parameters.js';

/** A job does not start, or take hold, at quite the same second each time. */
const SHIFTS_MS = [0, -15_000, 15_000, -30_000, 30_000, -60_000, 60_000];
/** The share of today's rise that the earlier time must have had. */
const ALIKE = 0.6;

/** How much of the harm's rise the series had between two times: 0 for its usual level, and 1 for the harm's. */
function shareOfRise({ plot, fact }: Harm, windows: readonly number[], from: number, to: number): number {
  const { count, sum } = totalsOver(windows, from, to);
  const scaled = plot?.logarithmic ? Math.log : Number;
  const usual = scaled(fact.usual ?? 0);
  return (sum / count - usual) / (scaled(fact.value) - usual);
}

function isRepeated(harm: Harm, series: Pick<Series, 'windows' | 'baseline'>, now: number): boolean {
  const { since, until, fact, vagueness } = harm;
  const end = (until ?? now) + vagueness;
  const wasSo = (windows: readonly number[], ago: number): boolean =>
    SHIFTS_MS.some((shift) => shareOfRise(harm, windows, since - ago + shift, end - ago + shift) >= ALIKE);
  if (end - since >= DAY_MS / 2) return false;
  if (wasSo(series.baseline, DAY_MS) || wasSo(series.windows, DAY_MS)) return true;
  // Two faults may be an hour apart by chance, so grave slowness is not excused so soon. Nor is a level that never fell.
  const isGrave = fact.value >= HARM.graveRatio * (fact.usual ?? 0);
  const fellBetween =
    end - since < HOUR_MS / 2 && shareOfRise(harm, series.windows, since - HOUR_MS / 2, since - vagueness) < 1 - ALIKE;
  return fellBetween && wasSo(series.windows, HOUR_MS) && (!isGrave || wasSo(series.windows, 2 * HOUR_MS));
}

/** Failures never are. A habit that lasts longer than it did before, or grows worse, stops being one. */
export function isHabit(state: State, { harms }: Episode): boolean {
  const defining = harms.filter(({ gravity }) => gravity >= EPISODES.defining * harms[0].gravity);
  if (!defining.every(({ kind }) => kind === 'latency' || kind === 'backlog')) return false;
  const baselines = new Map<readonly number[], number[]>();
  forEachSeries(state, ({ windows, baseline }) => void (baseline.length > 0 && baselines.set(windows, baseline)));
  const repeated = defining.filter(
    (harm) =>
      harm.plot &&
      isRepeated(
        harm,
        { windows: harm.plot.windows as number[], baseline: baselines.get(harm.plot.windows) ?? [] },
        state.cursor,
      ),
  );
  // A new instance's series have no past, so a few may be unaccounted for.
  return repeated.length > defining.length / 2;
}
