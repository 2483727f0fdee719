/** What is worth a reply as a replay's cursor moves. Everything here is plain text; the bot escapes it. */

import { formatClock, formatList } from '../common/format.js';
import type { Manifest } from '../incident/manifest.js';
import { harmSentence } from '../ranking/diagnosis/diagnose.js';
import type { Suspect } from '../ranking/result.js';
import type { ViewName } from '../render/view-names.js';
import { diagnosisLines, findingLines } from '../snapshot/sentences.js';
import type { Deployment, NewLog, Snapshot } from '../snapshot/snapshot.js';
import { signOf, troubled } from '../snapshot/story.js';
import { shortHash } from '../store/data-folder.js';
import type { Announced } from '../store/replays.js';

export interface Beat {
  kind: 'guide' | 'deploy' | 'anomaly' | 'log' | 'leader' | 'verdict' | 'evidence' | 'end';
  at: number;
  lines: string[];
  /** For a notification, where the first line would not do. */
  headline?: string;
  /** A log line, as it was written. */
  quote?: string;
  view?: ViewName;
  /** Whose evidence to link to. */
  suspect?: Suspect;
}

/** A noisy incident must not bury its own story. The charts and the verdict still count everything. */
const MAX_LOGS = 4;
const MAX_LEADERS = 4;
const MAX_DEPLOY_LINES = 5;

export function nothingAnnounced(): Announced {
  return { through: 0, seen: [], anomaly: false, logs: 0, leads: [] };
}

/** True the first time that the thread meets this thing. */
export function isNews(announced: Announced, ...identity: unknown[]): boolean {
  const key = shortHash(...identity);
  return !announced.seen.includes(key) && announced.seen.push(key) > 0;
}

export function deploySentence({ service, version, author }: Deployment): string {
  return `${service} ${version} was deployed${author ? ` by ${author}` : ''}.`;
}

/** A rollout over many instances is one deploy. */
export function deployBeats(announced: Announced, deployments: Deployment[]): Beat[] {
  const versions = new Map<string, string>();
  const fresh = deployments.filter(({ service, version, time }) => {
    const changed = versions.get(service) !== version;
    versions.set(service, version);
    return changed && isNews(announced, 'deploy', service, version, time);
  });
  if (fresh.length === 0) return [];
  const lines = fresh.slice(0, MAX_DEPLOY_LINES).map(deploySentence);
  const rest = fresh.slice(MAX_DEPLOY_LINES).map(({ service }) => service);
  if (rest.length > 0) lines.push(`So ${rest.length > 1 ? 'were' : 'was'} ${formatList(rest)}.`);
  return [{ kind: 'deploy', at: fresh[0].time, lines }];
}

export function logSentence({ service, exception }: NewLog): string {
  return exception ? `${service} threw a new exception, ${exception.type}.` : `${service} logged a new error.`;
}

/** One failure makes every caller log an error, so a step's new errors are one reply, which quotes the first. */
export function logBeats(announced: Announced, logs: NewLog[]): Beat[] {
  // A template's text changes as it meets more lines, so the service and the kind of exception identify it.
  const fresh = logs.filter(
    (log) => (log.isError || log.exception) && isNews(announced, 'log', log.service, log.exception?.fingerprint),
  );
  // Healthy services have rare errors too, and those must not use up the replies that the incident will need.
  if (fresh.length === 0 || announced.logs >= (announced.anomaly ? MAX_LOGS : 1)) return [];
  announced.logs++;
  const first = fresh.find(({ exception }) => exception) ?? fresh[0];
  const others = [...new Set(fresh.map(({ service }) => service))].filter((service) => service !== first.service);
  const lines = [logSentence(first), ...(others.length > 0 ? [`${formatList(others)} had new errors too.`] : [])];
  return [{ kind: 'log', at: first.firstSeen, lines, quote: first.example }];
}

/** An onset is only known later, and its figures are of all the time since. So the reply is dated when it is made. */
function anomalyBeats(announced: Announced, snapshot: Snapshot): Beat[] {
  const { onset, impact, cursor } = snapshot;
  if (announced.anomaly || onset === null) return [];
  const [sign] = troubled(snapshot).flatMap((suspect) => signOf(suspect) ?? []);
  const line = impact ? harmSentence(impact) : sign && `Since ${formatClock(sign.time)}, ${sign.text}.`;
  if (!line) return [];
  announced.anomaly = true;
  return [{ kind: 'anomaly', at: cursor, lines: [line], view: 'heatmap' }];
}

/** Notes who leads, and returns true if that has changed. */
export function followLead(announced: Announced, { verdict, cursor }: Snapshot): boolean {
  const [service] = verdict.contenders;
  const previous = announced.leads.at(-1)?.service;
  // While two are too close to call, their order is noise.
  if (service === undefined || (previous !== undefined && verdict.contenders.includes(previous))) return false;
  announced.leads.push({ service, at: cursor });
  return true;
}

export function leaderOf({ ranking, verdict }: Snapshot): Suspect | undefined {
  return verdict.contenders.length > 0 ? ranking[0] : undefined;
}

export function verdictLines(snapshot: Snapshot): string[] {
  return [...diagnosisLines(snapshot), ...findingLines(snapshot)];
}

/** The replies for a step, in order. Updates `announced`. */
export function narrate(announced: Announced, snapshot: Snapshot, manifest: Manifest): Beat[] {
  const { cursor } = snapshot;
  const headline = snapshot.verdict.summary;
  const ended = cursor >= manifest.end;
  const guide = (manifest.guide ?? []).filter(({ at }) => at > announced.through && at <= cursor);
  const beats: Beat[] = [
    ...anomalyBeats(announced, snapshot),
    ...deployBeats(announced, snapshot.deployments),
    ...logBeats(announced, snapshot.newLogs),
    ...guide.map(({ at, text }): Beat => ({ kind: 'guide', at, lines: [text] })),
  ].sort((a, b) => a.at - b.at);
  if (followLead(announced, snapshot) && announced.leads.length <= MAX_LEADERS && !ended) {
    const told = beats.flatMap(({ lines }) => lines);
    const lines = diagnosisLines(snapshot).filter((line) => !told.includes(line));
    beats.push({ kind: 'leader', at: cursor, headline, lines: lines.length > 0 ? lines : [headline] });
  }
  if (ended && announced.through < cursor) {
    // A fast replay can find its first anomaly in its last step, and would show the same picture twice.
    const isDrawn = beats.some(({ view }) => view === 'heatmap');
    beats.push({
      kind: 'end',
      at: cursor,
      lines: ['That is all of the evidence.'],
      view: isDrawn ? undefined : 'heatmap',
    });
    beats.push({
      kind: 'verdict',
      at: cursor,
      headline,
      lines: verdictLines(snapshot),
      view: 'scores',
      suspect: leaderOf(snapshot),
    });
  }
  announced.through = cursor;
  return beats;
}
