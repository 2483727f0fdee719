/** Any metric and any log line of the recording. */

import { counted, formatClock, formatList } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { HOUR_MS } from '../../common/time-units.js';
import { didYouMean } from '../../incident/catalogue.js';
import { describeWindow, takeWindow } from '../../incident/typed-window.js';
import type { LogsInput, LogsOutput } from '../../jobs/tasks/logs.js';
import type { PlotInput, PlotOutput } from '../../jobs/tasks/plot.js';
import { excerpt } from '../../summary/wording.js';
import { code, fixedWidth, markdown, notice, paragraph, sentence } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { recordingFor } from '../recording/access.js';

const WINDOW_MS = HOUR_MS;
const QUOTED = /^["'`“‘](.+)["'`”’](?: (\S+))?$/;
/** A length of time after one of these is what a log line says, and not how far back to look. */
const LENGTH_AS_TEXT = /(?:^|\b(?:after|took|takes|than|within|every|of|exceeded|waited) )[\d.]{1,20} ?[a-z\d]{1,20}$/i;
/** Any word this short is within a slip of some short name. */
const SHORT_WORD = 3;
/** Ten of them fit in one section. */
const LONGEST_LINE = 280;

const plotTask: Task<PlotInput, PlotOutput> = {
  name: 'plot',
  done: ({ bot, input, place, output: { measure, picture } }) =>
    bot.outbox.post(place, {
      text: notice(`${measure}: ${picture.title}`),
      blocks: [
        markdown(`${code(measure)}${input.service ? ` of ${code(input.service)}` : ''} over ${describeWindow(input)}`),
      ],
      picture,
    }),
};

async function plot(request: Request): Promise<void> {
  const [rest, ms] = takeWindow(request.text, WINDOW_MS);
  const [metric, service, ...more] = QUOTED.exec(rest)?.slice(1) ?? rest.split(' ');
  if (!metric || more.length > 0)
    throw new InputError('Name a metric, or part of one, as in: /faultline plot cpu cart 30m');
  return request.run(plotTask, { ...(await recordingFor(request)).last(ms), metric, service });
}

const logsTask: Task<LogsInput, LogsOutput> = {
  name: 'logs',
  done({ bot, input, place, output: { text, service, from = input.from, counts, latest, services = [] } }) {
    const total = counts.reduce((sum, [, count]) => sum + count, 0);
    const what = `${service ? ` from ${service}` : ''} in ${describeWindow({ from, to: input.to })}`;
    if (services.length === 0 && total === 0)
      throw new InputError(`No logs were recorded in ${describeWindow(input)}.`);
    if (service && !services.some((name) => name.toLowerCase() === service.toLowerCase())) {
      const advice = didYouMean(service, services) || ` There are logs from ${formatList(services, 8)}.`;
      throw new InputError(`No service called "${service}" has logged in ${describeWindow(input)}.${advice}`);
    }
    if (total === 0) {
      const lastWord = input.questions.find((each) => each.service && !service)?.service ?? '';
      const advice = lastWord.length > SHORT_WORD ? didYouMean(lastWord, services) : '';
      const aside = advice && ` No service is called "${lastWord}" either.${advice}`;
      return bot.outbox.post(place, sentence(`No log line${what} has "${text}".${aside}`));
    }
    const summary = `${counted(total, 'log line')}${what} ha${total > 1 ? 've' : 's'} "${text}".`;
    const shares = counts.map(([name, count]) => `${name} (${count.toLocaleString('en')})`);
    const lines = latest.map((line) =>
      [formatClock(line.time), line.service, line.level, line.message].filter(Boolean).join(' '),
    );
    return bot.outbox.post(place, {
      text: notice(summary),
      blocks: [
        paragraph(
          summary,
          ...(counts.length > 1 ? [`By service: ${formatList(shares, 8)}.`] : []),
          ...(total > latest.length ? [`The latest ${latest.length}, in UTC:`] : []),
        ),
        fixedWidth(lines.map((line) => excerpt(line, LONGEST_LINE))),
      ],
    });
  },
};

/** The last word is a service if one of that name has logged, which only the recording knows. Quotes settle it. */
function questionsIn(typed: string): LogsInput['questions'] {
  const quoted = QUOTED.exec(typed);
  if (quoted) return [{ text: quoted[1], service: quoted[2] }];
  const space = typed.lastIndexOf(' ');
  return [...(space > 0 ? [{ text: typed.slice(0, space), service: typed.slice(space + 1) }] : []), { text: typed }];
}

/** A length at the end is the window, unless the recording has lines that end that way. Quotes or "last" settle it. */
async function logs(request: Request): Promise<void> {
  const typed = request.text.trim();
  const [rest, ms] = LENGTH_AS_TEXT.test(typed) ? [typed, WINDOW_MS] : takeWindow(typed, WINDOW_MS);
  if (!rest) throw new InputError('Give some text to look for, as in: /faultline logs "timed out" cart 30m');
  const cutOff = typed.replace(/\s+/g, ' ').slice(rest.length);
  const mayBeText = cutOff !== '' && !/last|past/i.test(cutOff) && !QUOTED.test(rest);
  const window = (await recordingFor(request)).last(mayBeText ? Math.max(ms, WINDOW_MS) : ms);
  const questions = [
    ...(mayBeText ? [{ text: typed, from: window.to - WINDOW_MS, needsMatch: true }] : []),
    ...questionsIn(cutOff ? rest.replace(/ (?:in|for|over)$/i, '') : rest).map((each) => ({
      ...each,
      from: window.to - ms,
    })),
  ];
  return request.run(logsTask, { ...window, questions });
}

export const feature: Feature = {
  commands: {
    plot: { usage: 'METRIC [service] [window]', help: 'Chart any recorded metric', run: plot },
    logs: { usage: 'TEXT [service] [window]', help: 'Count and show the recorded log lines with that text', run: logs },
  },
  tasks: [plotTask, logsTask],
};
