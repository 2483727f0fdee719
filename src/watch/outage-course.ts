/**
 * The course of the outages in one scope. An outage is an episode of harm, or an alert, and several can be open at once.
 *
 *     none → open     on harm that is confirmed and is no open outage's, or on a new alert that is none's
 *     open → ended    after a calm, or after a day, when it is taken to be the new normal
 *     ended → open    when the same cause does harm again soon, so that a fault that flaps has one thread
 */

import { randomUUID } from 'node:crypto';
import { formatClock } from '../common/format.js';
import { DAY_MS } from '../common/time-units.js';
import { partsOfName } from '../engine/resource.js';
import type { Finding, FiringAlert, Outage, Scope } from '../store/outages.js';
import { type Account, START_DRIFT_MS, type Trouble } from './account.js';
import { isSameCause } from './cause.js';
import type { Sighting } from './lookout.js';
import { isConfirmed, isNamed } from './patience.js';

export type Turn = 'opened' | 'relapsed' | 'continued' | 'ended';

/** What one look did to one outage. */
export interface Step {
  outage: Outage;
  turn: Turn;
  /** What the engine says of it now. */
  account?: Account;
  /** Those that joined it at this look. */
  alerts: FiringAlert[];
}

export interface Circumstances {
  workspace: string;
  scope: Scope;
  now: number;
  /** Null while nothing is being recorded. */
  sighting: Sighting | null;
  /** Those that are about the scope. */
  alerts: FiringAlert[];
  calmMs: number;
}

/** An outage that has ended can be reopened for this long. */
export const RELAPSE_MS = 15 * 60_000;
/** Harm by the same suspect that begins within this of a calm is the same fault, whatever it looks like now. */
const PAUSE_MS = 20_000;
/** Not every Alertmanager says when an alert is resolved. */
export const ALERT_HOLDS_MS = 15 * 60_000;
const LONGEST_MS = DAY_MS;
/** An incident starts this long before its harm, to show what was normal. */
const CALM_BEFORE_MS = 15 * 60_000;
const MAX_ALERTS = 20;
const MAX_CAUSES = 20;

const unnamed = (line: string, onset: number | null = null): Finding => ({
  lines: [line],
  contenders: [],
  onset,
  leaders: [],
});

/** The start of the oldest outage that is open. */
export function holdOf(outages: Outage[]): number | undefined {
  const starts = outages.flatMap(({ ended, harmSince, openedAt }) => (ended ? [] : (harmSince ?? openedAt)));
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

function involves({ hurt = [], finding, symptom }: Outage, service: string): boolean {
  return [...hurt, ...finding.contenders, symptom?.service].some(
    (name) => name !== undefined && partsOfName(name).bare.toLowerCase() === partsOfName(service).bare.toLowerCase(),
  );
}

/** Ways in which harm can be an outage's, the surest first. */
const CLAIMS: ((outage: Outage, trouble: Trouble) => boolean)[] = [
  // The same episode.
  ({ harmSince = Number.NaN, finding }, trouble) =>
    Math.abs(harmSince - trouble.start) <= START_DRIFT_MS && finding.contenders[0] === trouble.finding.contenders[0],
  ({ harmSince = Number.NaN }, { start }) => Math.abs(harmSince - start) <= START_DRIFT_MS,
  // The same suspect, without a break or for the same reason. An outage of 0.1.0 has no causes.
  ({ finding, calmSince, causes }, { finding: { contenders }, start, cause }) =>
    finding.contenders.includes(contenders[0]) &&
    (start < (calmSince ?? Infinity) + PAUSE_MS || (causes?.some((known) => isSameCause(known, cause)) ?? true)),
  // What an alert was about.
  (outage, { hurt, finding }) =>
    !outage.ended &&
    outage.harmSince === undefined &&
    (outage.symptom
      ? [...hurt, ...finding.contenders].some((service) => involves(outage, service))
      : outage.finding.contenders.length === 0),
  // Harm with no cause of its own, at a service that an outage is hurting.
  (outage, { hurt, finding }) =>
    outage.calmSince === null && finding.contenders.length === 0 && hurt.some((service) => involves(outage, service)),
];

function ownerOf(steps: Step[], trouble: Trouble): Step | undefined {
  for (const claims of CLAIMS) {
    const owner = steps.findLast(({ outage }) => claims(outage, trouble));
    if (owner) return owner;
  }
  return undefined;
}

function begin({ workspace, scope, now, sighting }: Circumstances): Step {
  const line = sighting ? 'No harm shows in the telemetry.' : 'No telemetry is being recorded, so there is no ranking.';
  const outage: Outage = {
    id: randomUUID(),
    workspace,
    scope,
    openedAt: now,
    from: now - CALM_BEFORE_MS,
    calmSince: null,
    ended: null,
    finding: unnamed(line),
    alerts: [],
    threads: [],
  };
  return { outage, turn: 'opened', alerts: [] };
}

/** A suspect is announced only once it has held the lead for a while. Until then the last one stands, or nobody. */
function takeAccount(step: Step, account: Account, isTrusted: boolean): void {
  const { outage } = step;
  const { start, finding, cause, impact, hurt } = account;
  const named = outage.finding.contenders;
  step.account = account;
  outage.suspects = account.suspects;
  outage.from = Math.min(outage.from, start - CALM_BEFORE_MS);
  outage.hurt = [...new Set([...(outage.hurt ?? []), ...hurt])];
  const isNothingNew = finding.contenders.every((name) => named.includes(name));
  if (finding.contenders.length > 0 && (isTrusted || isNothingNew)) {
    const { causes = [] } = outage;
    if (!causes.some((known) => isSameCause(known, cause))) outage.causes = [...causes, cause].slice(-MAX_CAUSES);
    outage.finding = finding;
  } else if (named.length === 0)
    outage.finding = unnamed(`Since ${formatClock(start)}, ${impact}. Its cause is not clear yet.`, start);
}

function takeTroubles(steps: Step[], circumstances: Circumstances): Set<Step> {
  const { sighting } = circumstances;
  const troubled = new Set<Step>();
  for (const trouble of (sighting?.troubles ?? []).toSorted((a, b) => b.start - a.start)) {
    let step = ownerOf(steps, trouble);
    if (step?.outage.ended?.how === 'lasting' || (step && troubled.has(step))) continue;
    const isOwn =
      step && !step.outage.ended && Math.abs(Number(step.outage.harmSince) - trouble.start) <= START_DRIFT_MS;
    if (!isOwn && step?.outage.calmSince !== null && !isConfirmed(trouble)) continue;
    if (!step) {
      step = begin(circumstances);
      steps.push(step);
    } else if (step.outage.ended) step.turn = 'relapsed';
    Object.assign(step.outage, { harmSince: trouble.start, calmSince: null, ended: null });
    const { finding, harmSince = 0 } = step.outage;
    // The verdict on a long fault also sees those that began during it, which have threads of their own.
    const isAnothers = steps.some(
      ({ outage }) =>
        Number(outage.harmSince) > harmSince && trouble.finding.contenders.includes(outage.finding.contenders[0]),
    );
    const replaces = finding.contenders.length > 0;
    takeAccount(step, trouble, isNamed(trouble, replaces) && !(replaces && isAnothers));
    troubled.add(step);
  }
  return troubled;
}

/** An alert joins the outage that explains it. Alerts that nothing explains share one, so that a storm is one thread. */
function takeAlerts(steps: Step[], circumstances: Circumstances): void {
  const { sighting, alerts } = circumstances;
  for (const alert of alerts.filter(({ isNew }) => isNew)) {
    const { service, kind } = alert.subject;
    const open = steps.filter(({ outage }) => !outage.ended);
    const [blamed] = (service && sighting?.explanations.get(service)?.finding.contenders) || [];
    const isPlaced = sighting?.explanations.has(service ?? '') === true;
    let step =
      open.findLast(({ outage }) => [service, blamed].some((name) => name !== undefined && involves(outage, name))) ??
      open.findLast(({ outage }) => outage.harmSince === undefined) ??
      (isPlaced ? undefined : open.findLast(({ outage }) => outage.calmSince === null));
    if (!step) {
      step = begin(circumstances);
      steps.push(step);
    }
    if (service) step.outage.symptom ??= { service, kind };
    step.outage.alerts = [...new Set([...step.outage.alerts, alert.text])].slice(0, MAX_ALERTS);
    const { runbook } = alert.subject;
    if (runbook) step.outage.runbooks = [...new Set([...(step.outage.runbooks ?? []), runbook])].slice(0, MAX_ALERTS);
    step.alerts.push(alert);
  }
}

function passCalm(step: Step, { now, sighting, alerts, calmMs }: Circumstances): void {
  const { outage } = step;
  const explanation = outage.symptom && sighting?.explanations.get(outage.symptom.service);
  if (explanation && outage.harmSince === undefined && explanation.finding.contenders.length > 0)
    takeAccount(step, explanation, true);
  const episode = sighting?.past.findLast(({ start }) => Math.abs(start - Number(outage.harmSince)) <= START_DRIFT_MS);
  outage.calmSince ??= Math.min(now, episode?.end ?? now);
  const isHeld =
    step.alerts.length > 0 ||
    (now - outage.openedAt < ALERT_HOLDS_MS && alerts.some(({ text }) => outage.alerts.includes(text)));
  if (isHeld || now - outage.calmSince < calmMs) return;
  const wasHarm = outage.harmSince !== undefined || (outage.finding.contenders.length > 0 && !outage.symptom);
  outage.ended = { at: now, how: wasHarm ? 'recovered' : 'unexplained' };
  step.turn = 'ended';
}

/** A step for each outage that is open or has just ended. `outages` are the scope's recent ones, oldest first. */
export function nextSteps(outages: Outage[], circumstances: Circumstances): Step[] {
  const { now } = circumstances;
  const steps = outages
    .filter(({ ended }) => !ended || (now - ended.at < RELAPSE_MS && ended.how !== 'unwatched'))
    .map((outage): Step => ({ outage: { ...outage }, turn: 'continued', alerts: [] }));
  const troubled = takeTroubles(steps, circumstances);
  takeAlerts(steps, circumstances);
  const open = steps.filter(({ outage }) => !outage.ended);
  for (const step of open) {
    if (!troubled.has(step)) passCalm(step, circumstances);
    else if (now - Math.max(step.outage.openedAt, Number(step.outage.harmSince)) >= LONGEST_MS) {
      step.outage.ended = { at: now, how: 'lasting' };
      step.turn = 'ended';
    }
  }
  return open;
}
