/** `summarize` and `link`: reads a thread, then has a worker write its postmortem. */
import { InputError } from '../../common/input-error.js';
import type { Entry } from '../../incident/catalogue.js';
import type { SummarizeInput, SummarizeOutput } from '../../jobs/tasks/summarize.js';
import { linkSettings } from '../../snapshot/links.js';
import type { Place } from '../../store/message.js';
import { unfinishedTasks } from '../../store/tasks.js';
import { linkThread } from '../../store/thread-links.js';
import { controls, markdown, menu, menuRuns } from '../blocks.js';
import type { Bot, Feature, Handler, Request, Task, Verb } from '../feature.js';
import { findIncident, momentOf, refuseIfInGame, threadReplay } from '../incidents.js';
import { confirmationIn, spokenIn } from '../summary/plain-thread.js';
import { shortVersion } from '../summary/short-version.js';
import { threadSubject } from '../summary/subject.js';
import { newReading, type Reading, readingTask } from '../summary/thread-reader.js';

const MENU_ROOM = 8000;
/** Words that people put after the verb without meaning an incident's name. */
const FILLER = /^(?:(?:this|the|it|thread|incident|outage|please|pls|for|me|us|again|now|thanks)\b[\s,.!?]*)*$/i;

/** Those nearest in time to the thread come first. */
async function offerLink(bot: Bot, place: Place): Promise<void> {
  const began = Number(place.threadTs) * 1000;
  const distance = ({ manifest }: Entry): number => Math.max(0, manifest.start - began, began - manifest.end);
  const entries = (await bot.catalogue.list(place)).entries.sort((a, b) => distance(a) - distance(b));
  const [choices] = menuRuns(
    entries.map(({ name, handle }) => ({ label: name, value: handle })),
    MENU_ROOM,
  );
  const text =
    'Link an incident to add its telemetry: choose one, or type `@faultline link NAME`. ' +
    'To bring in a new one, drop its files here and mention me.';
  const blocks = [markdown(text), ...(choices ? [controls(menu('Link an incident', 'link-incident', choices))] : [])];
  await bot.outbox.post(place, { text: 'Link an incident to add its telemetry.', blocks });
}

const summarizeTask: Task<SummarizeInput, SummarizeOutput> = {
  name: 'summarize',
  async done({ bot, input, place, output: { summary, postmortem, picture } }) {
    if (input.moment) await refuseIfInGame(bot, place, input.moment.dir);
    await bot.outbox.post(place, { ...shortVersion(summary), picture, files: [postmortem] });
    if (!input.moment) await offerLink(bot, place);
  },
};

async function summarizeReading(bot: Bot, reading: Reading): Promise<void> {
  const { place, complete } = reading;
  const { replay, entry, link } = await threadSubject(bot, place);
  const moment = replay ? momentOf(bot, replay) : entry && { dir: entry.dir, scorer: bot.scorer };
  const thread = { messages: spokenIn(reading, bot.userId), complete, isReplay: replay !== undefined };
  if (!moment && thread.messages.length === 0) {
    throw new InputError('There is nothing here to summarize. Ask in the thread of an incident or of a replay.');
  }
  const confirmation = confirmationIn(reading, bot.userId, link);
  const links = bot.config.section('links', linkSettings);
  await bot.run(summarizeTask, { thread, moment, confirmation, links, revealed: replay?.reveal === 'shown' }, place);
}

const readTask = readingTask(summarizeReading);

async function startReading({ bot, place, tell }: Request): Promise<void> {
  const { threadTs } = place;
  if (!threadTs) throw new InputError('Ask for a summary in a thread.');
  // Only for its refusal, which is better given now and in private than after the reading.
  await threadSubject(bot, place);
  // A thread's requests take effect one after another, so two cannot both find none.
  const readings = await unfinishedTasks(bot.db, bot.workspace, readTask.name);
  if (readings.some((each) => each.place.channel === place.channel && each.place.threadTs === threadTs)) {
    await tell('I am reading this thread already. One summary will follow.');
  } else await bot.run(readTask, newReading({ ...place, threadTs }), place);
}

const summarize: Handler = (request) => request.commit(() => startReading(request));

async function linkAndSummarize(request: Request): Promise<void> {
  const { bot, place, text } = request;
  if (!place.threadTs) throw new InputError('Link an incident in a thread.');
  if (await threadReplay(bot, place)) throw new InputError('A replay’s thread is linked to its own incident already.');
  if (!text) return request.commit(() => offerLink(bot, place));
  await request.commit(async () => {
    await linkThread(bot.db, place, await findIncident(request, text));
    await startReading(request);
  });
}

const alias: Verb = {
  async run(request) {
    await (FILLER.test(request.text) && !(await request.bot.catalogue.has(request.place, request.text))
      ? summarize
      : linkAndSummarize)(request);
  },
};

export const feature: Feature = {
  mentions: {
    summarize: { ...alias, usage: '[incident]', help: 'Turn this thread and its telemetry into a postmortem' },
    summarise: alias,
    summary: alias,
    postmortem: alias,
    link: { usage: '[incident]', help: 'Say which incident this thread is about', run: linkAndSummarize },
  },
  shortcuts: { summarize },
  actions: { summarize, 'link-incident': linkAndSummarize },
  tasks: [readTask, summarizeTask],
  // Version 0.1.0 kept unfinished readings in a table of their own.
  start: (bot) =>
    bot.db.transaction(async () => {
      const statement = 'delete from thread_readings where workspace = $1 returning progress';
      for (const { progress } of await bot.db.query<{ progress: Reading }>(statement, [bot.workspace])) {
        await bot.run(readTask, progress, progress.place);
      }
      return undefined;
    }),
};
