/** Puts every kind of shift on one scale: the log of its size, times how sure we are of it. */
import { clamp } from '../robust.js';
import type { Scene } from './finding.js';
import type { LevelShift } from './level-shift.js';
import type { ShareShift } from './share-shift.js';

/** Within this many spreads of usual, a series is ordinary. */
export const ORDINARY_SPREADS = 3;
/** A difference from another time may be harmless drift, where a change that we saw happen cannot be. */
export const UNSEEN_CHANGE = 0.6;
/** The G statistic that chance alone reaches now and then among hundreds of shares. */
const ORDINARY_SURPRISE = 6;
/** The log odds ratio that an ordinary change in the mix of requests gives. */
const ORDINARY_EFFECT = 1.5;
const SUSTAINED_MS = 10_000;

/** A blip that is over matters less the smaller a share it is of the recording. */
function lasting(since: number, until: number | null, { state, now }: Scene): number {
  return until === null ? 1 : clamp((until - since) / (0.25 * (now - state.start)), 0, 1) ** 0.75;
}

export function spreadWithFloor(shift: LevelShift, floor: number): number {
  // Something from nothing, with no peer to compare it with, has no scale but its own.
  return Math.max(shift.spread, floor) || Math.abs(shift.level) / 20;
}

export function levelStrength(shift: LevelShift, floor: number, scene: Scene): number {
  const spreads = Math.abs(shift.level - shift.usual) / spreadWithFloor(shift, floor);
  if (!(spreads > ORDINARY_SPREADS)) return 0;
  const repeated = 1 - 0.6 ** Math.min(shift.samples, 2 * shift.windows + 1);
  const sustained = Math.min(
    1,
    (shift.windows * shift.cadence) / Math.min(SUSTAINED_MS, (scene.now - scene.state.start) / 4),
  );
  const known = 1 - 0.6 ** shift.referenceWindows;
  return Math.log(spreads / ORDINARY_SPREADS) * repeated * sustained * known * lasting(shift.since, shift.until, scene);
}

export function shareStrength(shift: ShareShift, scene: Scene): number {
  const size = Math.min(shift.effect - ORDINARY_EFFECT, 1.5 * Math.log(shift.surprise / ORDINARY_SURPRISE));
  if (!(size > 0)) return 0;
  // Events of one moment are not independent: a single hiccup fails many requests at once.
  const repeated = 1 - 0.6 ** shift.windows;
  return size * repeated * lasting(shift.since, shift.until, scene);
}
