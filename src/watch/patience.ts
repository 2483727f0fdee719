/** How long the watch waits before it wakes anyone, and before it names a suspect. The graver the harm, the less. */
import type { Trouble } from './lookout.js';

export const LOOK_MS = 2000;
/** The calm that ends an outage, unless the settings give another. */
export const CALM_MS = 120_000;

/** Such as one request in eighteen failing, or requests that take three times as long. */
const GRAVE = 0.5;
const CONFIRM_MS = { grave: 2000, slight: 20_000 };
/** Harm that nobody is blamed for may be a stall of the whole machine, or a fault whose evidence is still on its way. */
const UNEXPLAINED_MS = 20_000;
const NAME_MS = { first: 2000, undecided: 10_000, another: 12_000 };

/** Whether its leading suspect has led for long enough to be announced. To take back a name needs more than to give one. */
export function isNamed({ finding, isDecided, namedAt, judgedAt }: Trouble, replaces = false): boolean {
  const wait = replaces ? NAME_MS.another : isDecided ? NAME_MS.first : NAME_MS.undecided;
  return finding.contenders.length > 0 && judgedAt - namedAt >= wait;
}

/** Whether it is worth a thread. */
export function isConfirmed(trouble: Trouble): boolean {
  const { gravity, seenAt, judgedAt } = trouble;
  const lasted = judgedAt - seenAt;
  if (gravity < GRAVE) return isNamed(trouble) && lasted >= CONFIRM_MS.slight;
  return lasted >= (isNamed(trouble) ? CONFIRM_MS.grave : UNEXPLAINED_MS);
}
