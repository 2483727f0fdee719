/** Findings from how long spans took: a service's own time, its whole response time, and the time between services. */
import { median } from '../../engine/series/robust-statistics.js';
import type { Finding } from '../finding.js';
import { subjectOf } from '../instances.js';
import type { Scene } from '../scene.js';
import { searchedView, typicalOf } from '../statistics/level-analysis.js';
import type { LevelOptions, LevelShift } from '../statistics/level-shift.js';
import { possessive, quoted } from '../wording.js';
import { type CallEvidence, evidenceOfCalls } from './call-blame.js';
import { type LevelQuestion, levelFinding, mayHaveShifted } from './level-findings.js';

const OPTIONS: LevelOptions = { logarithmic: true, leastChange: 0.3, directions: [1] };
const OWN_FLOOR = 0.2;
const MIN_NOISE = 0.25;
/** A delay that is a tiny share of a typical response is felt by no one, however large its ratio. */
const RESPONSE_FLOOR = 0.1;
const SITE_MEASURES = [
  { field: 'selfTime', label: 'own time in', part: 'self_time', weight: 1 },
  { field: 'duration', label: 'response time of', part: 'anomaly', weight: 0.5 },
] as const;

type TimingQuestion = Omit<LevelQuestion, 'options' | 'signal' | 'unit' | 'floor' | 'leastNoise'>;

function siteFindings(scene: Scene, ask: (question: TimingQuestion) => Finding | null): Finding[] {
  const { sites, instances, operations } = scene.state;
  const findings: Finding[] = [];
  for (const site of sites) {
    for (const { field, label, part, weight } of SITE_MEASURES) {
      const instance = instances[site.instance];
      if (!mayHaveShifted(scene, instance, site[field], OPTIONS)) continue;
      const finding = ask({
        instance,
        series: site[field],
        sibling: (other) => other.sites.get(site.operation)?.[field],
        part,
        fault: 'latency',
        explainedBy: 'callees',
        measure: () => `${label} ${operations[site.operation].name}`,
        lead: (value) =>
          `${possessive(subjectOf(scene, instance))} ${label} ${quoted(operations[site.operation].name)} was ${value}`,
        weight: () => weight,
      });
      if (finding) findings.push(finding);
    }
  }
  return findings;
}

function slowCalls(scene: Scene, ask: (question: TimingQuestion) => Finding | null): CallEvidence[] {
  return evidenceOfCalls(scene, 'gap', (instance, callee, gap) => {
    if (!mayHaveShifted(scene, instance, gap, OPTIONS)) return null;
    const { name, observed, served } = scene.state.services[callee];
    const hasSpans = served.failures.count + served.failures.baseline.length > 0;
    return ask({
      instance,
      series: gap,
      sibling: (other) => other.links.get(callee)?.gap,
      part: 'network',
      fault: observed ? 'network' : 'latency',
      explainedBy: null,
      measure: () => (hasSpans ? `network time to ${name}` : `wait for ${name}`),
      lead: (value) =>
        `${possessive(subjectOf(scene, instance))} calls to ${name} ${hasSpans ? `spent ${value} on the network` : `took ${value}`}`,
      weight: () => 1,
    });
  });
}

export function timingFindings(scene: Scene): { findings: Finding[]; calls: CallEvidence[] } {
  const responses = scene.state.sites
    .map(({ duration }) => typicalOf(searchedView(scene, duration, OPTIONS), true))
    .filter((level) => level > 0);
  const leastFloor = RESPONSE_FLOOR * (median(responses) || 0);
  const floor = ({ usual }: LevelShift): number => Math.max(OWN_FLOOR * usual, leastFloor);
  const common = { options: OPTIONS, leastNoise: MIN_NOISE, signal: 'spans', unit: 'ms', floor } as const;
  const ask = (question: TimingQuestion): Finding | null => levelFinding(scene, Object.assign(question, common));
  return { findings: siteFindings(scene, ask), calls: slowCalls(scene, ask) };
}
