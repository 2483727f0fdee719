/** What metrics and span timings have in common: a level, a floor under its spread, and a finding if it shifts. */
import { formatValue } from '../../common/format.js';
import type { Series } from '../../engine/series/series.js';
import type { Instance } from '../../engine/state.js';
import type { TableName } from '../../engine/tables.js';
import { comparedWith, examplesOf, type Finding, instanceField, NEGLIGIBLE } from '../finding.js';
import { pooledStandIns, wholeHistory } from '../instances.js';
import type { Scene } from '../scene.js';
import { searchedView, shiftsOf } from '../statistics/level-analysis.js';
import { findLevelShifts, type LevelOptions, type LevelShift } from '../statistics/level-shift.js';
import { levelStrength, UNSEEN_CHANGE } from '../statistics/strength.js';

export interface LevelQuestion extends Pick<Finding, 'part' | 'fault' | 'explainedBy'> {
  instance: Instance;
  series: Series;
  /** The same series on another instance. */
  sibling(instance: Instance): Series | null | undefined;
  options: LevelOptions;
  signal: TableName;
  measure(): string;
  /** Its sentence, up to the comparison with the usual. */
  lead(value: string, hasRisen: boolean): string;
  unit: string;
  /** The least change that matters, since a flat series would otherwise make any ripple look enormous. */
  floor(shift: LevelShift): number;
  /** The noise that series of this kind show across the fleet. */
  leastNoise: number;
  weight(shift: LevelShift): number;
}

/** A new instance is slow and busy while it warms up, so its difference counts in full only after this long. */
const WARM_UP_MS = 60_000;

/** Most series are flat, and this spares making a question for each of those. */
export function mayHaveShifted(scene: Scene, instance: Instance, series: Series, options: LevelOptions): boolean {
  return (
    series.count > 0 &&
    (scene.standIns.has(instance) || shiftsOf(searchedView(scene, series, options), options).length > 0)
  );
}

/** The strongest shift of a series as a finding against its own service, or null if it has none. */
export function levelFinding(scene: Scene, question: LevelQuestion): Finding | null {
  const { instance, series, options, unit } = question;
  const siblings = pooledStandIns(scene, instance, question.sibling);
  const shifts = siblings
    ? findLevelShifts(scene.view(series), wholeHistory(siblings), options)
    : shiftsOf(searchedView(scene, series, options), options);
  // Where the older instances are known only from the baseline, this is the same service at another time.
  const started = siblings !== null && siblings.count > 0;
  let best: LevelShift | null = null;
  let strength = NEGLIGIBLE;
  for (const shift of shifts) {
    const doubt = !shift.fromStart ? 1 : started ? Math.min(1, shift.seenForMs / WARM_UP_MS + 0.25) : UNSEEN_CHANGE;
    const yardstick = {
      floor: question.floor(shift),
      leastNoise: question.leastNoise,
      summarises: question.signal === 'metrics',
    };
    const candidate = question.weight(shift) * doubt * levelStrength(shift, yardstick, scene);
    if (!(candidate > strength)) continue;
    best = shift;
    strength = candidate;
  }
  if (!best) return null;
  const measure = question.measure();
  const [value, usual] = [formatValue(best.level, unit), formatValue(best.usual, unit)];
  const againstSiblings = started && best.fromStart;
  return {
    service: instance.service,
    part: againstSiblings ? 'instances' : question.part,
    fault: question.fault,
    strength,
    explainedBy: question.explainedBy,
    since: best.since,
    until: best.until,
    vagueness: best.cadence,
    fromStart: best.fromStart && !started,
    fact: {
      signal: question.signal,
      measure,
      time: best.since,
      until: best.until,
      value: best.level,
      usual: best.usual,
      unit,
      text: `${question.lead(value, best.level > best.usual)}, ${comparedWith(usual, againstSiblings)}`,
      related: [],
      ...instanceField(instance),
      ...examplesOf(series, best.since, best.until, siblings ?? series),
    },
    plot: () => ({
      windows: scene.view(series).windows,
      before: siblings?.windows,
      logarithmic: options.logarithmic,
      spread: Math.max(question.floor(best), best.noise * Math.abs(best.usual)),
    }),
  };
}
