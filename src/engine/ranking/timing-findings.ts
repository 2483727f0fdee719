/** Findings from how long spans took: a service's own time, its whole response time, and the time between services. */
import { median } from '../robust.js';
import type { Series } from '../series.js';
import type { Site, Source } from '../state.js';
import { blameCalls, type CallEvidence } from './call-blame.js';
import type { Finding, Scene } from './finding.js';
import { type LevelQuestion, levelFinding } from './level-findings.js';
import { type LevelOptions, levelOf } from './level-shift.js';

const OPTIONS: LevelOptions = { logarithmic: true, leastChange: 0.3, directions: [1] };
const OWN_FLOOR = 0.2;
const LEAST_NOISE = 0.25;
/** A delay that is a tiny share of a typical response is felt by no one, however large its ratio. */
const RESPONSE_FLOOR = 0.1;
const RESPONSE_WEIGHT = 0.5;

function typicalResponse({ state }: Scene): number {
  const typical = state.sites.map(({ duration }) => levelOf(duration, OPTIONS).typical).filter((level) => level > 0);
  return typical.length > 0 ? median(typical) : 0;
}

export function timingFindings(scene: Scene): Finding[] {
  const { state } = scene;
  const leastSpread = RESPONSE_FLOOR * typicalResponse(scene);
  const ask = (question: Omit<LevelQuestion, 'options' | 'signal' | 'unit' | 'floor' | 'leastNoise'>): Finding | null =>
    levelFinding(scene, {
      options: OPTIONS,
      leastNoise: LEAST_NOISE,
      signal: 'spans',
      unit: 'ms',
      floor: ({ usual }) => Math.max(OWN_FLOOR * usual, leastSpread),
      ...question,
    });
  const ofSite = (site: Site, field: 'selfTime' | 'duration') => ({
    source: state.sources[site.source],
    series: site[field],
    sibling: (other: Source): Series | undefined => other.sites.get(site.operation)?.[field],
    fault: 'latency' as const,
  });

  const findings: (Finding | null)[] = [];
  for (const site of state.sites) {
    const { name } = state.operations[site.operation];
    findings.push(
      ask({
        ...ofSite(site, 'selfTime'),
        part: 'self_time',
        explainedBy: null,
        felt: false,
        measure: () => `own time in ${name}`,
        weight: () => 1,
      }),
      ask({
        ...ofSite(site, 'duration'),
        part: 'anomaly',
        explainedBy: 'callees',
        felt: true,
        measure: () => `response time of ${name}`,
        weight: () => RESPONSE_WEIGHT,
      }),
    );
  }

  const calls: CallEvidence[] = [];
  for (const source of state.sources) {
    for (const [callee, { gap }] of source.links) {
      const { name, observed } = state.services[callee];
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
      calls.push({ source, callee, series: gap, finding });
    }
  }
  return [...findings.filter((finding) => finding !== null), ...blameCalls(scene, calls)];
}
