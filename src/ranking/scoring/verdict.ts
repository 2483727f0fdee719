/** Says how far a ranking can be trusted, and why. */

import { formatList } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import { metricsOf } from '../../engine/fleet.js';
import { readingsOf } from '../../engine/series/metrics.js';
import { type Series, STRIDE } from '../../engine/series/series.js';
import type { State } from '../../engine/state.js';
import type { TableName } from '../../engine/tables.js';
import type { FaultKind, Suspect, Verdict } from '../result.js';

export interface Thresholds {
  /** A leader under this score is not abnormal. */
  abnormal: number;
  /** Between the two, it is unusual but could still be noise. */
  convincing: number;
  /** A leader needs this many times the runner-up's score to be named alone. */
  clearLead: number;
}

export interface Scoring {
  ranking: Suspect[];
  fault: FaultKind | null;
  thresholds: Thresholds;
}

/** Fewer windows than this say nothing of what is normal. */
const MIN_WINDOWS = 5;
const MAX_CONTENDERS = 5;
const GROWN_UP_MS = 120_000;
const DOUBT_AT_FIRST = 1.2;

const FAULT_PHRASES: Record<FaultKind, string> = {
  cpu: ', probably a CPU fault',
  memory: ', probably a memory fault',
  disk: ', probably a disk fault',
  network: ', probably a network delay',
  latency: ', which has slowed down',
  errors: ', which is failing',
  behaviour: ', whose behaviour has changed',
  deploy: ', probably a bad deploy',
  other: '',
};
const WOULD_TELL: Record<TableName, string> = {
  spans: 'Traces would show whose time or error it is',
  metrics: 'CPU and memory metrics would show which of them is short of a resource',
  logs: 'Logs would show which of them met an error first',
  deployments: 'A record of deployments would show whether one of them had just changed',
};

function canBeJudged(state: State): boolean {
  const enough = ({ windows, baseline }: Series): boolean =>
    windows.length > 0 && windows.length + baseline.length >= MIN_WINDOWS * STRIDE;
  return (
    state.services.some(({ lines }) => enough(lines)) ||
    state.sites.some(({ selfTime }) => enough(selfTime)) ||
    state.sources.some((source) => metricsOf(source).some((metric) => enough(readingsOf(metric).series)))
  );
}

/** Hiccups pass, so the less time that trouble has lasted, the stronger it must be before anyone is named. */
function doubtOfYouth({ start, cursor, sources }: State, { since }: Suspect): number {
  // With little history there has been no time for anything to last, so less is asked.
  const grownUpMs = sources.some(({ inBaseline }) => inBaseline)
    ? GROWN_UP_MS
    : Math.min(GROWN_UP_MS, (cursor - start) / 4);
  return 1 + DOUBT_AT_FIRST * Math.max(0, 1 - (cursor - (since ?? cursor)) / grownUpMs || 0);
}

function missingData({ services, serviceIds }: State, ranking: Suspect[]): string | null {
  const tenseOf = ({ service, facts }: Suspect): string => {
    const { lastSeen } = services[serviceIds.get(service) as number];
    return facts.some(({ part, time }) => part === 'silence' && time === lastSeen) ? 'is' : 'was';
  };
  const silent = groupBy(
    ranking.filter(({ parts }) => parts.silence > 0),
    tenseOf,
  );
  const clauses = [...silent].map(
    ([tense, suspects]) => `${tense} missing from ${formatList(suspects.map(({ service }) => service))}`,
  );
  return clauses.length > 0 ? `Data ${clauses.sort().join(' and ')}, but nothing else suffered.` : null;
}

function whyItLost(leader: Suspect, runnerUp: Suspect | undefined): string {
  if (!runnerUp || runnerUp.state === 'healthy' || runnerUp.state === 'no-data') return 'No other service went wrong.';
  const explained = runnerUp.facts.find(({ part }) => part === 'contradiction');
  if (explained?.related.length && -runnerUp.parts.contradiction >= runnerUp.score / 3) {
    return `${runnerUp.service} suffered too, but it depends on ${formatList(explained.related)}, whose trouble explains that.`;
  }
  const [part] = Object.entries(leader.parts).reduce((widest, entry) =>
    entry[1] - runnerUp.parts[entry[0]] > widest[1] - runnerUp.parts[widest[0]] ? entry : widest,
  );
  const scores = `${runnerUp.parts[part].toFixed(1)} against ${leader.parts[part].toFixed(1)}`;
  return `${runnerUp.service} came second and lost most on ${part.replace('_', ' ')}, ${scores}. Its best evidence: ${runnerUp.facts[0]?.text}.`;
}

function whatWouldTell(contenders: Suspect[], missing: readonly TableName[]): string {
  const [first, second] = contenders;
  const evidence = `For ${first.service}: ${first.facts[0]?.text}. For ${second.service}: ${second.facts[0]?.text}.`;
  const shareACall = first.facts[0]?.related.includes(second.service) && first.facts[0].part === 'network';
  if (shareACall)
    return `${first.facts[0].text}, and either end may be at fault. Calling each from a third service would tell them apart.`;
  const lacking = (Object.keys(WOULD_TELL) as TableName[]).find(
    (signal) => missing.includes(signal) && signal !== 'deployments',
  );
  return `${evidence} ${lacking ? WOULD_TELL[lacking] : 'Restarting or rolling back one of them would tell them apart'}.`;
}

export function judge(state: State, { ranking, fault, thresholds }: Scoring, missing: readonly TableName[]): Verdict {
  const [leader, runnerUp] = ranking;
  const lacks = missing.length > 0 ? `There are no ${formatList(missing).replace(' and ', ' or ')} to go on.` : null;
  if (!canBeJudged(state)) {
    const reason = `No measure has the ${MIN_WINDOWS} moments of history needed to tell what is normal.`;
    return {
      kind: 'not-enough-data',
      contenders: [],
      fault: null,
      summary: 'There is not enough data to judge yet.',
      reason,
    };
  }
  if (!leader || leader.score < thresholds.abnormal) {
    const notes = [
      missingData(state, ranking),
      leader?.score >= thresholds.abnormal / 2 && !leader.parts.silence
        ? `The most unusual thing is too slight to blame: ${leader.facts[0]?.text}.`
        : null,
      lacks,
    ];
    return {
      kind: 'nothing-abnormal',
      contenders: [],
      fault: null,
      summary: 'Nothing is abnormal.',
      reason: notes.filter(Boolean).join(' ') || null,
    };
  }
  if (leader.score < thresholds.convincing * doubtOfYouth(state, leader)) {
    const summary = `${leader.service} looks unusual, but there is too little evidence to blame it yet.`;
    const reason = [`${leader.facts[0]?.text}, which noise could also explain.`, lacks].filter(Boolean).join(' ');
    return { kind: 'not-enough-data', contenders: [], fault: null, summary, reason };
  }
  const contenders = ranking
    .filter(({ score }) => score * thresholds.clearLead > leader.score)
    .slice(0, MAX_CONTENDERS);
  const names = contenders.map(({ service }) => service);
  if (contenders.length > 1) {
    const summary = `It is too close to call between ${formatList(names, MAX_CONTENDERS)}.`;
    return { kind: 'too-close', contenders: names, fault, summary, reason: whatWouldTell(contenders, missing) };
  }
  const summary = `The culprit is ${leader.service}${fault ? FAULT_PHRASES[fault] : ''}: ${leader.facts[0]?.text}.`;
  return { kind: 'culprit', contenders: names, fault, summary, reason: whyItLost(leader, runnerUp) };
}
