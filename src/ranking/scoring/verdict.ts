/** Says how far a ranking can be trusted, and why. */

import { formatList } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import { metricsOf } from '../../engine/fleet.js';
import { STRIDE } from '../../engine/series/layout.js';
import { readingsOf } from '../../engine/series/metrics.js';
import type { Series } from '../../engine/series/series.js';
import type { State } from '../../engine/state.js';
import { missingSignals } from '../../engine/state.js';
import type { TableName } from '../../engine/tables.js';
import type { Judgement } from '../judgement.js';
import { notesOn } from '../notes.js';
import { VERDICT } from '../parameters.js';
import type { FaultKind, Impact, Suspect, Verdict, VerdictKind } from '../result.js';
import type { Scene } from '../scene.js';

/** Fewer windows than this say nothing of what is normal. */
const MIN_WINDOWS = 5;

const CLASSIC = { abnormal: 0.3, clearLead: 1.1, contenders: 5 };

const FAULT_PHRASES: Record<FaultKind, string> = {
  cpu: ', probably a CPU fault',
  memory: ', probably a memory fault',
  disk: ', probably a disk fault',
  network: ', probably a network delay',
  latency: ', which has slowed down',
  errors: ', which is failing',
  behaviour: ', whose behaviour has changed',
  deploy: ', probably a bad deploy',
  crash: ', which is down or restarting',
  pool: ', which has run out of connections',
  backlog: ', which has fallen behind its queue',
  surge: ', which cannot keep up with a surge',
  host: ', the host that the suffering services share',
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
    state.instances.some((instance) => metricsOf(instance).some((metric) => enough(readingsOf(metric).series)))
  );
}

function missingData(ranking: Suspect[]): string | null {
  const tenseOf = ({ facts }: Suspect): string =>
    facts.some(({ part, until }) => part === 'silence' && until === null) ? 'is' : 'was';
  const silent = groupBy(
    ranking.filter(({ parts }) => parts.silence > 0),
    tenseOf,
  );
  const clauses = [...silent].map(
    ([tense, suspects]) => `${tense} missing from ${formatList(suspects.map(({ service }) => service))}`,
  );
  return clauses.length > 0 ? `Data ${clauses.sort().join(' and ')}, but nothing else suffered.` : null;
}

/** What became of the others that went wrong. */
function whyOthersLost({ graph, state }: Scene, named: Suspect[], ranking: Suspect[]): string {
  const others = ranking.filter(({ state }) => state === 'affected').map(({ service }) => service);
  if (others.length === 0) return 'No other service went wrong.';
  const ids = new Map(state.services.map(({ name, id }) => [name, id]));
  const culprits = named.map(({ service }) => service);
  const above = culprits.map((name) => graph.above(ids.get(name) as number).marks);
  const sides = groupBy(others, (name) => above.some((marks) => marks[ids.get(name) as number] === 1));
  const [dependants = [], rest = []] = [sides.get(true), sides.get(false)];
  const they = (names: string[], verb: string): string => (names.length === 1 ? `it ${verb}s` : `they ${verb}`);
  return [
    dependants.length > 0 &&
      `${formatList(dependants)} suffered too, but ${they(dependants, 'depend')} on ${formatList(culprits).replace(' and ', ' or ')}.`,
    rest.length > 0 && `${formatList(rest)} went wrong too, but ${they(rest, 'explain')} less.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function whatWouldTell(contenders: Suspect[], missing: readonly TableName[]): string {
  const [first, second] = contenders;
  const shareACall = first.facts[0]?.related.includes(second.service) && first.facts[0].part === 'network';
  if (shareACall)
    return 'Either end of those calls may be at fault. Calling each from a third service would tell them apart.';
  const lacking = (Object.keys(WOULD_TELL) as TableName[]).find(
    (signal) => missing.includes(signal) && signal !== 'deployments',
  );
  return `${lacking ? WOULD_TELL[lacking] : `Look at ${first.service} first, and compare a bad trace with a good one`}.`;
}

function verdictFor(
  scene: Scene,
  outcome: Judgement['outcome'],
  named: Suspect[],
  ranking: Suspect[],
  fault: FaultKind | null,
  impact: Impact | null,
): Verdict {
  const [leader] = ranking;
  const missing = missingSignals(scene.state);
  const lacks = missing.length > 0 ? `There are no ${formatList(missing).replace(' and ', ' or ')} to go on.` : null;
  const contenders = named.map(({ service }) => service);
  const verdict = (kind: VerdictKind, summary: string, ...reasons: (string | null)[]): Verdict => {
    const reason = reasons.filter(Boolean).join(' ') || null;
    return { kind, contenders, fault: contenders.length > 0 ? fault : null, summary, reason, notes: notesOn(scene) };
  };
  if (outcome === 'too-close')
    return verdict(
      'too-close',
      `It is too close to call between ${formatList(contenders, contenders.length)}.`,
      ...named.slice(0, 2).map(({ service, facts }) => `For ${service}: ${facts[0]?.text}.`),
      whatWouldTell(named, missing),
    );
  if (outcome === 'culprit') {
    const summary =
      named.length === 1
        ? `The culprit is ${leader.service}${fault ? FAULT_PHRASES[fault] : ''}: ${leader.facts[0]?.text}.`
        : `The culprits are ${formatList(contenders, contenders.length)}, each with a fault of its own: ${named.map(({ facts }) => facts[0]?.text).join('; ')}.`;
    return verdict('culprit', summary, whyOthersLost(scene, named, ranking));
  }
  if (impact && outcome === 'unexplained')
    return verdict('not-enough-data', `Something is wrong, but nothing shows its cause: ${impact.text}.`, lacks);
  if (!canBeJudged(scene.state)) {
    return verdict(
      'not-enough-data',
      'There is not enough data to judge yet.',
      `No measure has the ${MIN_WINDOWS} moments of history needed to tell what is normal.`,
    );
  }
  if (outcome === 'harmless')
    return verdict(
      'not-enough-data',
      `${leader.service} is far from usual, but is not seen to hurt anybody: ${leader.facts[0]?.text}.`,
      lacks,
    );
  if (outcome === 'unusual') {
    return verdict(
      'not-enough-data',
      `${leader.service} looks unusual, but there is too little evidence to blame it yet.`,
      `${leader.facts[0]?.text}, which noise could also explain.`,
      lacks,
    );
  }
  const remark =
    leader?.score >= VERDICT.abnormal / 2 && !leader.parts.silence
      ? `The most unusual thing hurt nobody that we can see: ${leader.facts[0]?.text}.`
      : null;
  return verdict('nothing-abnormal', 'Nothing is abnormal.', missingData(ranking), remark, lacks);
}

export function verdictOf(
  scene: Scene,
  { outcome, named, cases }: Judgement,
  fault: FaultKind | null,
  impact: Impact | null,
): Verdict {
  return verdictFor(
    scene,
    outcome,
    named.map(({ suspect }) => suspect),
    cases.map(({ suspect }) => suspect),
    fault,
    impact,
  );
}

/** The classic score knows nothing of harm, so its verdict rests on the scores alone. */
export function classicVerdict(scene: Scene, ranking: Suspect[]): Verdict {
  const lead = canBeJudged(scene.state) ? (ranking[0]?.score ?? 0) : 0;
  const named =
    lead < CLASSIC.abnormal
      ? []
      : ranking.filter(({ score }) => score * CLASSIC.clearLead > lead).slice(0, CLASSIC.contenders);
  return verdictFor(
    scene,
    named.length === 0 ? 'calm' : named.length === 1 ? 'culprit' : 'too-close',
    named,
    ranking,
    null,
    null,
  );
}
