/** Findings from how long spans took: a service's own time, its whole response time, and the time between services. */
import { median } from '../robust.js';

import type { CallEvidence } from './call-blame.js';
import type { Finding, Scene } from './finding.js';
import { type LevelQuestion, levelFinding, mayHaveShifted } from './level-findings.js';
import { type LevelOptions, type LevelShift, levelOf } from './level-shift.js';

const OPTIONS: LevelOptions = { logarithmic: true, leastChange: 0.3, directions: [1] };
const OWN_FLOOR = 0.2;
const LEAST_NOISE = 0.25;
/** A delay that is a tiny share of a typical response is felt by no one, however large its ratio. */
const RESPONSE_FLOOR = 0.1;
const SITE_MEASURES = [
  { field: 'selfTime', label: 'own time in', part: 'self_time', felt: false, weight: 1 },
  { field: 'duration', label: 'response time of', part: 'anomaly', felt: true, weight: 0.5 },
] as const;

function typicalResponse({ state }: Scene): number {
  const typical = state.sites.map(({ duration }) => levelOf(duration, OPTIONS).typical).filter((level) => level > 0);
  return typical.length > 0 ? median(typical) : 0;
}

type TimingQuestion = Omit<LevelQuestion, 'options' | 'signal' | 'unit' | 'floor' | 'leastNoise'>;

function asker(scene: Scene): (question: TimingQuestion) => Finding | null {
  const leastFloor = RESPONSE_FLOOR * typicalResponse(scene);
  const floor = ({ usual }: LevelShift): number => Math.max(OWN_FLOOR * usual, leastFloor);
  const common = { options: OPTIONS, leastNoise: LEAST_NOISE, signal: 'spans', unit: 'ms', floor } as const;
  return (question) =>
    mayHaveShifted(scene, question.source, question.series, OPTIONS)
      ? levelFinding(scene, Object.assign(question, common))
      : null;
}

export function timingFindings(scene: Scene): Finding[] {
  const { sites, sources, operations } = scene.state;
  const ask = asker(scene);
  return sites.flatMap((site) =>
    SITE_MEASURES.flatMap(
      ({ field, label, part, felt, weight }) =>
        ask({
          source: sources[site.source],
          series: site[field],
          sibling: (other) => other.sites.get(site.operation)?.[field],
          part,
          fault: 'latency',
          explainedBy: 'callees',
          felt,
          measure: () => `${label} ${operations[site.operation].name}`,
          weight: () => weight,
        }) ?? [],
    ),
  );
}

export function slowCalls(scene: Scene): CallEvidence[] {
  const ask = asker(scene);
  return scene.state.sources.flatMap((source) =>
    [...source.links].map(([callee, { gap }]) => {
      const { name, observed } = scene.state.services[callee];
      const finding = ask({
        source,
        series: gap,
        sibling: (other) => other.links.get(callee)?.gap,
        part: 'network',
        fault: observed ? 'network' : 'latency',
        explainedBy: null,
        felt: false,
        measure: () => (observed ? `network time to ${name}` : `wait for ${name}`),
        weight: () => 1,
      });
      return { source, callee, series: gap, finding };
    }),
  );
}
