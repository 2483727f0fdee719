/** How long the watch waits before it wakes anyone, and before it names a suspect. The graver the harm, the less. */
import type { State } from '../engine/state.js';
import type { Episode } from '../ranking/harm/episodes.js';
import type { Trouble } from './account.js';

export const LOOK_MS = 2000;
/** The calm that ends an outage, unless the settings give another. */
export const CALM_MS = 120_000;

/** Such as one request in eighteen failing, or requests that take three times as long. */
const GRAVE = 0.5;
const CONFIRM_MS = { grave: 2000, slight: 8000 };
/** Slighter harm must last longer, and follow a longer calm, in time and in samples of a metric. The gravest first. */
const LEAST_LENGTHS = [
  { gravity: GRAVE, ms: 0, samples: 0, calmMs: 0, calmSamples: 0 },
  { gravity: 0.3, ms: 0, samples: 2, calmMs: 30_000, calmSamples: 4 },
  { gravity: 0.15, ms: 90_000, samples: 5, calmMs: 120_000, calmSamples: 10 },
  { gravity: 0, ms: 300_000, samples: 10, calmMs: 300_000, calmSamples: 15 },
];
/** Harm that nobody is blamed for may be a stall of the whole machine, or a fault whose evidence is still on its way. */
const UNEXPLAINED_MS = 20_000;
const NAME_MS = { first: 2000, undecided: 10_000, another: 12_000 };

/** Whether harm that is going on is more than the drift of a healthy system, and so worth a verdict. */
export function matters({ since, vagueness, harms }: Episode, { start, cursor, instances }: State): boolean {
  const calm = instances.some(({ inBaseline }) => inBaseline) ? Infinity : since - start;
  return LEAST_LENGTHS.some(
    ({ gravity, ms, samples, calmMs, calmSamples }) =>
      harms[0].gravity >= gravity &&
      cursor - since >= Math.max(ms, samples * vagueness) &&
      Math.max(0, calm) >= Math.max(calmMs, calmSamples * vagueness),
  );
}

/** Whether its leading suspect has led for long enough to be announced. To take back a name needs more than to give one. */
export function isNamed({ finding, isDecided, namedAt, heldAt }: Trouble, replaces = false): boolean {
  const wait = replaces ? NAME_MS.another : isDecided ? NAME_MS.first : NAME_MS.undecided;
  return finding.contenders.length > 0 && heldAt - namedAt >= wait;
}

/** Whether it is worth a thread. */
export function isConfirmed(trouble: Trouble): boolean {
  const { gravity, seenAt, heldAt } = trouble;
  const lasted = heldAt - seenAt;
  if (gravity < GRAVE) return isNamed(trouble) && lasted >= CONFIRM_MS.slight;
  return lasted >= (isNamed(trouble) ? CONFIRM_MS.grave : UNEXPLAINED_MS);
}
