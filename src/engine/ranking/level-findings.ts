/** What metrics and span timings have in common: a level, a floor under its spread, and a finding if it shifts. */
import { formatValue } from '../format.js';
import type { Series } from '../series.js';
import type { Source } from '../state.js';
import type { TableName } from '../tables.js';
import { examplesOf, type Finding, instanceOf, type Scene, subjectOf } from './finding.js';
import { oldSiblings, wholeHistory } from './instances.js';
import { analyseLevel, type LevelOptions, type LevelShift, levelOf } from './level-shift.js';
import { levelStrength, spreadWithFloor, UNSEEN_CHANGE } from './strength.js';

export interface LevelQuestion extends Pick<Finding, 'part' | 'fault' | 'inherited' | 'felt'> {
  source: Source;
  series: Series;
  /** The same series on another instance. */
  sibling(source: Source): Series | null | undefined;
  options: LevelOptions;
  signal: TableName;
  measure(): string;
  unit: string;
  /** The least spread that is believed, since a flat series would otherwise make any ripple look enormous. */
  floor(shift: LevelShift): number;
  weight(shift: LevelShift): number;
}

/** A new instance is often a little slow while it warms up. */
const NEW_INSTANCE = 0.85;

/** The strongest shift of a series as a finding against its own service, or null if it has none. */
export function levelFinding(scene: Scene, question: LevelQuestion): Finding | null {
  const { source, series, options, unit } = question;
  if (series.count === 0) return null;
  const siblings = oldSiblings(scene, source, question.sibling);
  const { shifts } = siblings ? analyseLevel(series, wholeHistory(siblings), options) : levelOf(series, options);
  let best: LevelShift | null = null;
  let strength = 0;
  for (const shift of shifts) {
    const doubt = !shift.fromStart ? 1 : siblings ? NEW_INSTANCE : UNSEEN_CHANGE;
    const candidate = question.weight(shift) * doubt * levelStrength(shift, question.floor(shift), scene);
    if (candidate > strength) [best, strength] = [shift, candidate];
  }
  if (!best) return null;
  const measure = question.measure();
  const [value, usual] = [formatValue(best.level, unit), formatValue(best.usual, unit)];
  const againstSiblings = siblings !== null && best.fromStart;
  return {
    service: source.service,
    part: againstSiblings ? 'instances' : question.part,
    fault: question.fault,
    strength,
    inherited: question.inherited,
    felt: question.felt,
    since: best.since,
    until: best.until,
    vagueness: best.cadence,
    fromStart: best.fromStart && !siblings,
    fact: {
      signal: question.signal,
      measure,
      time: best.time,
      value: best.level,
      usual: best.usual,
      unit,
      text: `${subjectOf(scene, source)} ${measure} ${value}, ${againstSiblings ? `against ${usual} on older instances` : `usually ${usual}`}`,
      related: [],
      ...instanceOf(source),
      ...examplesOf(series, best.since, siblings ?? series),
    },
    ...(question.signal === 'metrics'
      ? { metric: { series, spread: spreadWithFloor(best, question.floor(best)) } }
      : {}),
  };
}
