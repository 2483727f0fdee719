/** Where a person or an alert has said what is wrong, the question is only when. */

import { STRIDE } from '../../engine/series/layout.js';
import { quantile } from '../../engine/series/robust-statistics.js';
import type { Series } from '../../engine/series/series.js';
import { cadenceOf, meansOf, totalsBetween } from '../../engine/series/series.js';
import { HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import type { Rise } from '../statistics/rises.js';
import { bestStretch } from '../statistics/stretch.js';
import { failuresSentence, statisticOf, statisticPhrase, tookSentence } from '../wording.js';
import type { Harm } from './harm.js';
import { endOf } from './harm.js';

const SLIGHT = 0.3;

/** The stretch in which a series stood furthest above its calmer half, however slightly. */
function highestStretch({ windows }: Series, logarithmic: boolean): Rise | null {
  const levels = meansOf(windows, false);
  const [usual, peak] = [quantile(levels, 0.25), quantile(levels, 0.9)];
  const stretch = bestStretch(
    levels.map((level) => level - usual - (peak - usual) / 3),
    1,
  );
  if (!stretch) return null;
  const [since, until] = [windows[stretch[0] * STRIDE], windows[stretch[1] * STRIDE] ?? null];
  const [during, before] = [totalsBetween(windows, since, until ?? Infinity), totalsBetween(windows, -Infinity, since)];
  const [level, calm] = [during, before].map(({ count, sum }) => (logarithmic ? Math.exp(sum / count) : sum / count));
  return level > calm
    ? {
        since,
        last: windows[(stretch[1] - 1) * STRIDE],
        until,
        level,
        usual: calm,
        count: during.count,
        fromStart: false,
      }
    : null;
}

/** The symptom as harm, for when it is too slight to have been found unaided. */
export function symptomHarm(scene: Scene, found: readonly Harm[]): Harm[] {
  const { symptom, state, servedFlows } = scene;
  if (!symptom || found.some(({ isNoticed }) => isNoticed)) return [];
  const { name, served, logged } = state.services[symptom.service];
  const flow = servedFlows.get(symptom.service);
  const requests = served.failures.count > 0 ? served : logged;
  return (symptom.kind ? [symptom.kind] : (['errors', 'latency'] as const))
    .flatMap((kind): Harm[] => {
      const isTime = kind === 'latency';
      const counted = isTime ? requests.duration : requests.failures;
      const metrics = isTime
        ? flow?.latency.toSorted(
            (a, b) => HARM.statisticRatios[statisticOf(a.metric)] - HARM.statisticRatios[statisticOf(b.metric)],
          )
        : flow?.failures;
      const measured = counted.count > 0 ? undefined : metrics?.[0];
      const series = measured?.series ?? counted;
      const rise = highestStretch(series, isTime && !measured);
      if (!rise) return [];
      const { since, level: value, usual } = rise;
      const unit = measured && !('isShare' in measured && measured.isShare) ? measured.unit : isTime ? 'ms' : 'share';
      const text = isTime
        ? tookSentence(`requests to ${name}`, value, usual, unit, measured ? statisticPhrase(measured.metric) : '')
        : failuresSentence(`requests to ${name}`, value, usual, unit);
      const vagueness = cadenceOf(series.windows, series.count);
      const until = endOf(rise, vagueness, scene);
      const signal = measured ? 'metrics' : requests === served ? 'spans' : 'logs';
      const fact = {
        signal,
        measure: isTime ? 'latency' : 'failed requests',
        time: since,
        until,
        value,
        usual,
        unit,
        text,
        related: [] as string[],
      } as const;
      return [
        {
          service: symptom.service,
          kind,
          since,
          until,
          vagueness,
          gravity: SLIGHT,
          served: true,
          isNoticed: true,
          fact,
          plot: { windows: series.windows, logarithmic: isTime && !measured, spread: usual / 6 },
        },
      ];
    })
    .slice(0, 1);
}
