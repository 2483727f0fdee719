/** Puts every kind of shift on one scale: the log of its size, times how sure we are of it. */
import { clamp } from '../../common/clamp.js';
import type { Scene } from '../scene.js';
import type { LevelShift } from './level-shift.js';
import type { ShareShift } from './share-shift.js';

/** A difference from another time may be harmless drift, where a change that we saw happen cannot be. */
export const UNSEEN_CHANGE = 0.7;
/** A level within this many floors of usual is ordinary. */
const ORDINARY_FLOORS = 2.5;
/** A summary of a handful of events can jump a thousandfold on one of them, so past this size a metric's grows slowly. */
const WILD = 4.5;
/** A t statistic up to the first is nothing. Searching hundreds of series for their worst stretch does not reach the second by chance. */
const [CHANCE_T, CERTAIN_T] = [1.5, 7];
/** Neighbouring windows are alike, so a long stretch is no more evidence than this many independent ones. */
const INDEPENDENT_WINDOWS = 6;
/** The G statistic that chance alone reaches now and then among hundreds of shares. */
export const ORDINARY_SURPRISE = 6;
/** The log odds ratio that an ordinary change in the mix of requests gives. */
const ORDINARY_EFFECT = 1.5;
/** A pause for garbage collection or a busy neighbour is over sooner than this. */
const SUSTAINED_MS = 30_000;

/** A short stretch matters less than one that fills the recording, and far less once it is over. */
function lasting(since: number, until: number | null, { from, now }: Scene): number {
  const share = clamp(((until ?? now) - since) / (0.3 * (now - from)) || 0, 0, 1);
  return until === null ? 0.85 + 0.15 * share : 0.8 * share;
}

/** From 0.4 for a moment to 1 for what has gone on longer than a hiccup does. */
export function sustained(ms: number, { from, now }: Scene): number {
  return 0.4 + 0.6 * Math.min(1, ms / clamp((now - from) / 4, 5000, SUSTAINED_MS));
}

function repeated(times: number): number {
  return 1 - 0.5 ** times;
}

export interface Yardstick {
  /** The least change that matters, in the series' units. */
  floor: number;
  /** The least noise that is believed, on the shift's logarithmic scale. A few calm windows can be luck. */
  leastNoise: number;
  /** Whether each sample sums up the time since the last, as a metric does and a span does not. */
  summarises: boolean;
}

export function levelStrength(shift: LevelShift, { floor, leastNoise, summarises }: Yardstick, scene: Scene): number {
  // The log of the size, rounded off towards zero so that slight shifts still have an order.
  const logSize = Math.log1p((Math.abs(shift.level - shift.usual) / floor / ORDINARY_FLOORS) ** 3) / 3;
  const size = summarises && logSize > WILD ? WILD + (logSize - WILD) / 3 : logSize;
  const moments = summarises ? Math.min(shift.samples, 2 * shift.windows + 1) : shift.windows;
  const sampling =
    1 / Math.min(shift.windows, INDEPENDENT_WINDOWS) + 1 / Math.min(shift.referenceWindows, 2 * INDEPENDENT_WINDOWS);
  const t = shift.contrast / Math.sqrt(Math.max(shift.noise, leastNoise) ** 2 * sampling + shift.wobble ** 2);
  const certainty = clamp((t - CHANCE_T) / (CERTAIN_T - CHANCE_T), 0, 1) ** 1.5;
  const seenFor = shift.seenForMs + (summarises ? shift.cadence : 0);
  return (
    size *
    certainty *
    repeated(moments) *
    repeated(shift.referenceWindows) *
    sustained(seenFor, scene) *
    lasting(shift.since, shift.until, scene)
  );
}

export function shareStrength(shift: ShareShift, scene: Scene): number {
  const size = Math.min(shift.effect - ORDINARY_EFFECT, 1.5 * Math.log(shift.surprise / ORDINARY_SURPRISE));
  if (!(size > 0)) return 0;
  // Events of one moment are not independent: a single hiccup fails many requests at once.
  return size * repeated(shift.windows) * sustained(shift.seenForMs, scene) * lasting(shift.since, shift.until, scene);
}
