/** `/faultline exceptions` and `/faultline canary`: bring the tables up to date, then answer from them. */

import { dirname } from 'node:path';
import { capitalised, formatList, formatMinute } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { canaryOf } from '../../exceptions/canary.js';
import { exceptionSettings } from '../../exceptions/settings.js';
import { exceptionGroups, type Scope, servicesIn, tablesIn } from '../../exceptions/store/report.js';
import { seriesOf } from '../../exceptions/store/series.js';
import { didYouMean, type Entry, SHIPPED_INCIDENTS } from '../../incident/catalogue.js';
import { parseDuration } from '../../incident/cursor.js';
import { captionOf } from '../../incident/incident.js';
import { describeLength, takeWindow } from '../../incident/typed-window.js';
import type { ExceptionChartInput } from '../../jobs/tasks/exception-chart.js';
import type { ScanOutput } from '../../jobs/tasks/exception-scan.js';
import type { Message, Picture, Place } from '../../store/message.js';
import { threadLink } from '../../store/thread-links.js';
import { code, sentence } from '../blocks.js';
import type { Bot, Request, Task } from '../feature.js';
import { findIncident, refuseIfInGame, threadReplay } from '../incidents.js';
import { threadOutage } from '../recording/live-subject.js';
import { canaryMessage, reportMessage, shownGroups } from './messages.js';
import {
  mayReadRecordedExceptions,
  openIncidents,
  recordScan,
  type Scan,
  scanOf,
  scopeOf,
  unscanned,
} from './sources.js';

interface Question {
  /** The folder and name of the one incident that it is about. */
  incident?: { dir: string; name: string };
  service?: string;
  windowMs?: number;
  /** It was asked in the thread of an outage, which began this long ago. Only the recording counts. */
  outageMs?: number;
  versions?: [string, string];
  /** An incident that has the service's name. */
  namesake?: string;
  /** Set when the asker may not read the recording. */
  withoutRecording?: boolean;
}

const chartTask: Task<ExceptionChartInput & { message: Message }, Picture> = {
  name: 'exception-chart',
  done: ({ bot, place, input, output }) => bot.outbox.post(place, { ...input.message, picture: output }),
  failed: ({ bot, place, input }) => bot.outbox.post(place, input.message),
};

/** With no question it is the background's scan, and says nothing. */
export const scanTask: Task<Scan & { question?: Question }, ScanOutput> = {
  name: 'exception-scan',
  async done(result) {
    const { bot, place, input } = result;
    const rest = await recordScan(result);
    if (rest.dirs.length > 0) await bot.run(scanTask, { ...rest, question: input.question }, place);
    else if (input.question) {
      // Caught here, since an error would undo the recording above.
      await answer(bot, place, input.question, rest.unread).catch((error) => {
        if (!(error instanceof InputError)) throw error;
        return bot.outbox.post(place, sentence(error.message));
      });
    }
  },
  async failed({ bot, place, input, reason }) {
    if (input.question) await bot.outbox.post(place, sentence(reason));
    else bot.log.warn({ reason }, 'Could not look for exceptions');
  },
};

export const questionTasks = [scanTask, chartTask];

/** The lab's recordings come with faultline. They are not synthetic, and yet they are nobody's production. */
export function isShippedRecording({ dir, manifest }: Entry): boolean {
  return !manifest.synthetic && dirname(dir) === SHIPPED_INCIDENTS;
}

async function entriesFor(bot: Bot, place: Place, { incident, outageMs }: Question): Promise<Entry[]> {
  if (outageMs !== undefined) return [];
  return (await openIncidents(bot, place)).filter((entry) =>
    incident ? entry.dir === incident.dir : !isShippedRecording(entry),
  );
}

/** Synthetic incidents would pass for production, so they count only when named or when there is nothing real. */
async function scopeFor(
  bot: Bot,
  place: Place,
  question: Question,
): Promise<{ scope: Scope; isSynthetic: boolean; source: string }> {
  const entries = await entriesFor(bot, place, question);
  if (question.incident) {
    return {
      scope: { workspace: bot.workspace, sources: entries.map(({ dir }) => dir) },
      isSynthetic: entries.some(({ manifest }) => manifest.synthetic),
      source: entries.length > 0 ? captionOf(entries[0]) : question.incident.name,
    };
  }
  const real = scopeOf(
    bot,
    entries.filter(({ manifest }) => !manifest.synthetic),
    !question.withoutRecording,
  );
  const hasReal = (await servicesIn(bot.db, real)).length > 0;
  if (!hasReal) return { scope: scopeOf(bot, entries, false), isSynthetic: true, source: 'Synthetic incidents' };
  const sources = [
    ...(question.withoutRecording ? [] : ['the live recording']),
    ...(entries.some(({ manifest }) => !manifest.synthetic) ? ["this channel's incidents"] : []),
  ];
  return { scope: real, isSynthetic: false, source: capitalised(formatList(sources)) };
}

async function serviceNamed(bot: Bot, scope: Scope, typed: string): Promise<string> {
  const services = await servicesIn(bot.db, scope);
  const found =
    services.find((name) => name === typed) ?? services.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (found) return found;
  const advice = didYouMean(typed, services) || (services.length > 0 ? ` There are ${formatList(services, 8)}.` : '');
  throw new InputError(`There are no logs or spans from a service called "${typed.slice(0, 80)}" here.${advice}`);
}

async function answer(bot: Bot, place: Place, question: Question, unread: string[]): Promise<void> {
  const { incident, outageMs, windowMs = outageMs, versions } = question;
  const { scope: everything, isSynthetic, source } = await scopeFor(bot, place, question);
  const service = question.service && (await serviceNamed(bot, everything, question.service));
  const scope = { ...everything, service };
  const hasJira = exceptionSettings(bot).jira !== undefined;
  const notes = [
    ...(isSynthetic ? ['Synthetic data'] : []),
    ...(question.withoutRecording && !incident ? ['Incidents only: the asker may not read the recording'] : []),
    ...(question.namesake
      ? [`For the incident of that name: ${code(`/faultline exceptions during ${question.namesake}`)}`]
      : []),
    ...(unread.length > 0 ? [`Could not read ${formatList(unread.map((name) => code(name)))}`] : []),
  ];
  if (service && versions) {
    const canary = canaryOf(await tablesIn(bot.db, scope), service, versions, {
      isMuted: ({ standing }) => standing === 'muted',
      wasResolved: ({ standing }) => standing === 'came back',
    });
    const during = incident ? [`During ${code(incident.name)}`] : [];
    return void (await bot.outbox.post(place, canaryMessage(canary, [...during, ...notes], hasJira)));
  }
  const windowed = { ...scope, since: windowMs === undefined ? undefined : Date.now() - windowMs };
  const groups = await exceptionGroups(bot.db, windowed);
  if (groups.length === 0 && windowMs !== undefined) {
    const earlier = await exceptionGroups(bot.db, scope);
    if (earlier.length > 0)
      notes.push(`The latest was at ${formatMinute(Math.max(...earlier.map(({ lastSeen }) => lastSeen)))} UTC`);
  }
  const subject = [
    service && `in ${service}`,
    incident && `during ${incident.name}`,
    windowMs && (outageMs ? 'since this outage began' : `in the last ${describeLength(windowMs)}`),
  ];
  const message = reportMessage(subject.filter(Boolean).join(' '), groups, notes, hasJira);
  const shown = shownGroups(groups);
  if (shown.length === 0) await bot.outbox.post(place, message);
  else await bot.run(chartTask, { message, source, series: await seriesOf(bot.db, windowed, shown) }, place);
}

/** An outage's first errors come a little before it is seen to hurt anyone. */
const BEFORE_OUTAGE_MS = 30_000;

async function subjectOfThread(request: Request, mayBeLive: boolean): Promise<Pick<Question, 'incident' | 'outageMs'>> {
  const { bot, place } = request;
  const outage = await threadOutage(request);
  if (outage && !outage.ended && mayBeLive)
    return { outageMs: Date.now() - Math.min(outage.harmSince ?? Infinity, outage.openedAt) + BEFORE_OUTAGE_MS };
  const kept = outage?.ended && (await threadLink(bot.db, place));
  const incident = kept ? await bot.catalogue.find(place, kept.incidentId) : (await threadReplay(bot, place))?.incident;
  if (!incident) return {};
  const { dir, name } = incident;
  await refuseIfInGame(bot, place, dir);
  return { incident: { dir, name } };
}

async function ask(request: Request, asked: Question): Promise<void> {
  const { bot, place } = request;
  const withoutRecording = !(await mayReadRecordedExceptions(request));
  const own =
    asked.incident || asked.windowMs ? {} : await subjectOfThread(request, !withoutRecording && !asked.versions);
  const question = { ...asked, ...own, withoutRecording };
  const waiting = await unscanned(bot, await entriesFor(bot, place, question));
  if (waiting.length === 0) await request.commit(() => answer(bot, place, question, []));
  else await request.run(scanTask, { ...scanOf(bot, waiting), question });
}

function wordsOf(text: string): string[] {
  return text.match(/[^\s`"“”]+/g) ?? [];
}

/** An import is named after its file, and so often after a service. */
async function isLiveService(request: Request, word: string): Promise<boolean> {
  const live = await servicesIn(request.bot.db, scopeOf(request.bot, [], true));
  return live.some((name) => name.toLowerCase() === word.toLowerCase()) && mayReadRecordedExceptions(request);
}

export async function askForExceptions(request: Request): Promise<void> {
  const { bot, place } = request;
  const [, during] = /(?:^|\s)during\s+(\S+)/i.exec(request.text) ?? [];
  const [text, windowMs] = takeWindow(request.text, 0, Number.POSITIVE_INFINITY);
  const question: Question = { windowMs: windowMs || undefined };
  const names: string[] = [];
  for (const word of wordsOf(text).filter((each) => each.toLowerCase() !== 'during')) {
    const length = question.windowMs ? undefined : parseDuration(word);
    if (length) question.windowMs = length;
    else names.push(word);
  }
  let incident = names.lastIndexOf(wordsOf(during ?? '')[0]);
  for (let at = names.length - 1; at >= 0 && incident < 0; at--) {
    if (!(await bot.catalogue.has(place, names[at]))) continue;
    if (names.length === 1 && (await isLiveService(request, names[at]))) question.namesake = names[at];
    else incident = at;
  }
  if (incident >= 0) {
    const { dir, name } = await findIncident(request, names.splice(incident, 1)[0]);
    question.incident = { dir, name };
  }
  if (names.length > 1)
    throw new InputError('Give a service, an incident or a time such as 2h, as in /faultline exceptions cart 2h.');
  await ask(request, { ...question, service: names[0] });
}

export async function askForCanary(request: Request): Promise<void> {
  const [service, older, newer, ...extra] = wordsOf(request.text);
  if (newer === undefined || extra.length > 0) {
    throw new InputError('Give a service and two of its versions, as in /faultline canary cart 1.4.0 1.5.0.');
  }
  await ask(request, { service, versions: [older, newer] });
}
