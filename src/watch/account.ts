/** The verdict on one episode of harm. It holds only what a thread tells, since it crosses to the thread that answers Slack. */
import { isBesideProduction } from '../engine/services.js';
import type { State } from '../engine/state.js';
import type { Episode } from '../ranking/harm/episodes.js';
import type { RankOptions } from '../ranking/rank.js';
import { leaderOf, verdictLines } from '../replay/narration.js';
import { leadersOf } from '../replay/progress.js';
import type { Deployment, NewLog } from '../snapshot/snapshot.js';
import { takeSnapshot } from '../snapshot/take-snapshot.js';
import type { Cause, Finding } from '../store/outages.js';
import { causeOf } from './cause.js';

export interface Account {
  start: number;
  /** Of its gravest harm, from 0 to 1. */
  gravity: number;
  /** The services at which harm shows, the gravest first. */
  hurt: string[];
  /** What people feel, as a clause. */
  impact: string;
  /** Outside production: the services that may be blamed. */
  suspects?: string[];
  finding: Finding;
  /** The engine has chosen among the suspects. */
  isDecided: boolean;
  cause: Cause;
  /** Of the hurt and the blamed, from around the start on. */
  deployments: Deployment[];
  newLogs: NewLog[];
}

/** Harm that is going on. */
export interface Trouble extends Account {
  /** The first of the unbroken run of searches that have found it, and of those that have named the same suspects. */
  seenAt: number;
  namedAt: number;
  judgedAt: number;
  /** The last look at which that verdict is known to have held. */
  heldAt: number;
}

/** An episode's start moves as evidence arrives. */
export const START_DRIFT_MS = 30_000;
const DEPLOYS_BEFORE_MS = 10 * 60_000;
const LOGS_BEFORE_MS = 15_000;

export function accountOf(state: State, { since, harms }: Episode, options: RankOptions): Account {
  const snapshot = takeSnapshot(state, { ...options, episodeAt: since });
  const { contenders, kind } = snapshot.verdict;
  const hurt = [...new Set(harms.map(({ service }) => state.services[service].name))];
  const isInvolved = ({ service }: { service: string }): boolean =>
    hurt.includes(service) || contenders.includes(service);
  const deployments = snapshot.deployments.filter((each) => isInvolved(each) && each.time >= since - DEPLOYS_BEFORE_MS);
  return {
    start: since,
    gravity: harms[0].gravity,
    hurt,
    suspects: harms.some(({ service }) => isBesideProduction(state.services[service]))
      ? options.only?.slice()
      : undefined,
    impact: snapshot.impact?.text ?? harms[0].fact.text,
    finding: {
      // Other episodes have threads of their own.
      lines: verdictLines({ ...snapshot, episodes: snapshot.episodes.filter(({ isJudged }) => isJudged) }),
      contenders,
      isShared: kind === 'culprit' && contenders.length > 1,
      onset: since,
      leaders: leadersOf(snapshot),
      leader: leaderOf(snapshot),
    },
    isDecided: kind === 'culprit',
    cause: causeOf(snapshot, since),
    deployments,
    newLogs: snapshot.newLogs.filter((log) => isInvolved(log) && log.firstSeen >= since - LOGS_BEFORE_MS),
  };
}
