/** The deploy, flag or setting that came just before the harm, and how to undo it. */

import { formatClock, formatDuration } from '../../common/format.js';
import { sumOf } from '../../common/sum-of.js';
import { totalsBetween, windowsBetween } from '../../engine/series/series.js';
import { isSettingChange } from '../../engine/setting-changes.js';
import type { DeploymentEvent } from '../../engine/state.js';
import type { Fact } from '../result.js';
import { quoted } from '../wording.js';
import type { Inquiry } from './inquiry.js';
import { supporting } from './inquiry.js';

export interface RecentChange {
  /** The culprit's name with the change, such as `catalog 2.4.0, deployed at 14:02:10,`. */
  subject: string;
  undo: string;
  /** The harm came so soon after it that chance is unlikely. Otherwise it is only worth a mention, as a `lastResort`. */
  isAtOnce: boolean;
  lastResort: string;
  version?: string;
  fact: Omit<Fact, 'part'>;
}

const HORIZON_MS = 30 * 60_000;
/** A rollout is often recorded after its first instance starts, and a sample shows it later still. */
const SLACK_MS = 15_000;
/** A return to an earlier version is a cure, unless the harm came with it. */
const AT_ONCE_MS = 60_000;
/** A rollout takes a while to reach enough instances to hurt. */
const ROLLOUT_MS = 120_000;
const [PROVING_MS, PROVING_REQUESTS] = [30_000, 50];

/** Oldest first. A version that the telemetry names counts as deployed when it was first seen. */
function historyOf({ survey, service }: Inquiry): Pick<DeploymentEvent, 'time' | 'version' | 'url'>[] {
  const recorded = survey.deployments.get(service.id) ?? [];
  const [firstSeen] = service.versions.keys();
  const seen = [...service.versions].filter(
    ([version, time]) => !recorded.some((row) => row.version === version && row.time < time + AT_ONCE_MS),
  );
  const all = [
    ...recorded,
    ...seen.map(([version, time]) => ({
      time: version === firstSeen ? -Infinity : time,
      version,
      url: null,
    })),
  ];
  // A rollout has a row for each instance.
  return all.sort((a, b) => a.time - b.time || 0).filter(({ version }, index) => version !== all[index - 1]?.version);
}

const TELLS_OF_A_CHANGE =
  /\b(?:config(?:uration)?|settings?|flags?|toggle)\b.*\b(?:reload|chang|updat|appl|set |enabl|disabl)|\b(?:reload|chang|updat|appl)\w* .*\b(?:config(?:uration)?|settings?|flags?)\b/i;

/** A service often logs a new setting, which no record of deploys has. */
function loggedChange(inquiry: Inquiry, since: number): RecentChange | null {
  const { service, survey } = inquiry;
  const line = survey.logGroups[service.id].find(
    ({ first, lines }) =>
      !first.isError &&
      lines.baseline.length === 0 &&
      lines.windows[0] >= since - AT_ONCE_MS &&
      lines.windows[0] <= since + SLACK_MS &&
      TELLS_OF_A_CHANGE.test(first.example),
  );
  if (!line) return null;
  const [time, said] = [line.lines.windows[0], quoted(line.first.example.split('\n')[0], 120)];
  return {
    subject: `${service.name}, since it logged ${said} at ${formatClock(time)},`,
    undo: `Undo that change to the settings of ${service.name}.`,
    isAtOnce: true,
    lastResort: '',
    fact: {
      ...supporting(inquiry, 'logs', 'change', 1, `${service.name} logged ${said}`),
      time,
      until: time,
      logLine: line.first.example,
    },
  };
}

/** Whether a version served so many requests well, before the trouble, that a fault in it would have shown by then. */
function hasProvedItself(
  { service }: Inquiry,
  { version, time }: Pick<DeploymentEvent, 'version' | 'time'>,
  until: number,
): boolean {
  const served = [...service.instances.values()]
    .filter((instance) => instance.version === version)
    .map(({ failures }) => windowsBetween(failures.windows, time, until));
  const first = served.reduce((earliest, [start = Infinity]) => Math.min(earliest, start), Infinity);
  return (
    until - first >= PROVING_MS &&
    sumOf(
      served.map((each) => totalsBetween(each)),
      'count',
    ) >= PROVING_REQUESTS
  );
}

/** `vagueness` is how long before `since` the trouble may really have begun. */
export function recentChange(inquiry: Inquiry, since: number, vagueness: number): RecentChange | null {
  const { name } = inquiry.service;
  const history = historyOf(inquiry);
  const index = history.findLastIndex(({ time }) => time <= since + vagueness + SLACK_MS);
  const delay = since - (history[index]?.time ?? -Infinity);
  const isAtOnce = delay <= ROLLOUT_MS + 2 * vagueness && !hasProvedItself(inquiry, history[index], since - vagueness);
  const logged = isAtOnce ? null : loggedChange(inquiry, since);
  if (logged || delay > HORIZON_MS) return logged;
  const { time, version, url } = history[index];
  const earlier = history.slice(0, index).filter((row) => isSettingChange(row.version) === isSettingChange(version));
  const isReturn = earlier.some((row) => row.version === version);
  if (isReturn && delay > AT_ONCE_MS) return null;
  const [at, before] = [formatClock(time), formatDuration(1000 * Math.round(delay / 1000))];
  const factOf = (text: string): Omit<Fact, 'part'> => ({
    ...supporting(inquiry, 'deployments', 'change', delay, text),
    time,
    until: time,
    unit: 'ms',
    ...(url === null ? {} : { url }),
  });
  if (isSettingChange(version)) {
    const setting = `the ${version.startsWith('flag') ? 'flag' : 'setting'} ${quoted(version.replace(/^\w+ /, ''))}`;
    return {
      subject: `${name}, since ${setting} was set at ${at},`,
      undo: `Put ${setting} back to what it was.`,
      isAtOnce,
      lastResort: `Failing that, undo ${setting}, which was set ${before} earlier.`,
      fact: factOf(`${setting} was set`),
    };
  }
  const previous = earlier.findLast((row) => row.version !== version)?.version;
  const back = `back to ${previous ?? `the version before ${version}`}`;
  return {
    subject: `${name} ${version}, deployed at ${at},`,
    undo: `Roll ${name} ${back}.`,
    isAtOnce,
    lastResort: `Failing that, roll it ${back}: ${version} was deployed ${before} earlier.`,
    version,
    fact: factOf(`${name} ${version} was deployed${previous ? `, in place of ${previous}` : ''}`),
  };
}
