/** The classic score: nine parts, each from 0 to 1, in a fixed sum. It is kept as the baseline to beat. */

import { compareText } from '../../common/compare-text.js';
import { formatValue } from '../../common/format.js';
import { metricsOf } from '../../engine/fleet.js';
import { STRIDE } from '../../engine/series/layout.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { medianAndMad } from '../../engine/series/robust-statistics.js';
import { meansOf, type Series, totalsBetween } from '../../engine/series/series.js';
import type { Service } from '../../engine/state.js';
import { plainName, plainUnit } from '../metric-wording.js';
import type { Fact, Suspect } from '../result.js';
import type { Scene } from '../scene.js';
import { CIRCUMSTANCES, Circumstances, type Trouble } from './circumstances.js';

import { bestFirst, suspectOf } from './suspect.js';

const WEIGHTS = {
  anomaly: 0.2,
  precedence: 0.15,
  failed_traces: 0.15,
  critical_path: 0.15,
  downstream: 0.1,
  topology: 0.1,
  deploy: 0.1,
  logs: 0.05,
  contradiction: -0.1,
};
const ROLLING_WINDOWS = 20;
const MIN_WINDOWS = 5;
const ANOMALOUS_MADS = 5;
const FULL_MADS = 10;

interface Stray {
  mads: number;
  /** When it first passed {@link ANOMALOUS_MADS}. */
  since: number;
  fact: Fact;
}

/** The furthest that a series strayed from the median of the windows before, in their MADs. */
function strayOf(
  service: Service,
  series: Series,
  signal: 'metrics' | 'spans',
  measure: string,
  unit: string,
): Stray | null {
  const history = meansOf([...series.baseline, ...series.windows], signal === 'spans');
  const first = series.baseline.length / STRIDE;
  let stray: Stray | null = null;
  let since = Number.POSITIVE_INFINITY;
  for (let i = Math.max(first, MIN_WINDOWS); i < history.length; i++) {
    const { median: usual, mad } = medianAndMad(history.subarray(Math.max(0, i - ROLLING_WINDOWS), i));
    const mads = mad > 0 ? Math.abs(history[i] - usual) / mad : 0;
    const time = series.windows[(i - first) * STRIDE];
    if (mads >= ANOMALOUS_MADS) since = Math.min(since, time);
    if (mads <= (stray?.mads ?? 0)) continue;
    const text = `${service.name} ${measure} ${formatValue(history[i], unit)}, usually ${formatValue(usual, unit)}`;
    stray = {
      mads,
      since,
      fact: { part: 'anomaly', signal, measure, time, until: time, value: history[i], usual, unit, text, related: [] },
    };
  }
  return stray && { ...stray, since };
}

function straysOf({ state, view }: Scene, service: Service): Stray[] {
  const strays = [...service.instances.values()].flatMap((instance) => [
    ...metricsOf(instance).map((metric) =>
      strayOf(service, view(readingsOf(metric).series), 'metrics', plainName(metric), plainUnit(metric)),
    ),
    ...[...instance.sites.values()].map(({ duration, operation }) =>
      strayOf(service, view(duration), 'spans', `response time of ${state.operations[operation].name}`, 'ms'),
    ),
  ]);
  return strays
    .filter((stray) => stray !== null)
    .sort((a, b) => b.mads - a.mads || compareText(a.fact.text, b.fact.text));
}

function logsTurned({ name, lines }: Service, onset: number): { value: number; fact: Omit<Fact, 'part'> } {
  const share = ({ count, sum }: { count: number; sum: number }): number => (count > 0 ? sum / count : 0);
  const value = share(totalsBetween(lines.windows, onset, Number.POSITIVE_INFINITY));
  const usual = share(totalsBetween(lines.windows, Number.NEGATIVE_INFINITY, onset));
  const text = `${name} logged errors in ${formatValue(value, 'share')} of its lines, usually ${formatValue(usual, 'share')}`;
  return {
    value: value > usual ? 1 - usual / value : 0,
    fact: {
      signal: 'logs',
      measure: 'error lines',
      time: onset,
      until: null,
      value,
      usual,
      unit: 'share',
      text,
      related: [],
    },
  };
}

export function scoreClassically(scene: Scene): Suspect[] {
  const strays = new Map(scene.graph.services.map((service) => [service, straysOf(scene, service)]));
  const troubled = new Map<number, Trouble>();
  for (const [{ id }, found] of strays) {
    const since = found.reduce((first, stray) => Math.min(first, stray.since), Number.POSITIVE_INFINITY);
    if (Number.isFinite(since)) troubled.set(id, { since, vagueness: 0 });
  }
  const onset = Math.min(scene.now, ...[...troubled.values()].map(({ since }) => since));
  const circumstances = new Circumstances(scene, troubled, onset);
  const ranking = [...strays].map(([service, [worst]]) => {
    const answers = {
      anomaly: { value: Math.min(1, (worst?.mads ?? 0) / FULL_MADS), fact: worst?.fact },
      ...Object.fromEntries(CIRCUMSTANCES.map((name) => [name, circumstances[name](service)])),
      logs: logsTurned(service, onset),
      contradiction: circumstances.callersFirst(service),
    };
    const entries = Object.entries(answers);
    const parts = Object.fromEntries(
      entries.map(([name, { value }]) => [name, WEIGHTS[name as keyof typeof WEIGHTS] * value]),
    );
    const facts = entries.flatMap(([part, { fact }]) => (fact ? [{ ...fact, part }] : []));
    const since = troubled.get(service.id)?.since ?? null;
    return suspectOf(service, parts, facts, { since, state: since === null ? 'healthy' : 'abnormal' });
  });
  return bestFirst(ranking);
}
