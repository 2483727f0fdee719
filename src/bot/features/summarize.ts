/** `summarize` and `link`: a postmortem of a thread, or of a channel over a period. */
import { InputError } from '../../common/input-error.js';
import type { Draft } from '../../store/summary-drafts.js';
import { linkThread } from '../../store/thread-links.js';
import type { Feature, Handler, Request, Verb } from '../feature.js';
import { findIncident, noteLookUp, threadReplay } from '../incidents.js';
import { zoneOf } from '../new-incident.js';
import { readTask, startSummary, summarizeTask } from '../summary/drafting.js';
import { offerLink } from '../summary/link-offer.js';
import { parsePeriod } from '../summary/period.js';
import { threadSubject } from '../summary/subject.js';
import type { Reading } from '../summary/thread-reader.js';

/** Words that people put after the verb without meaning an incident's name. */
const FILLER = /^(?:(?:this|the|it|thread|incident|outage|please|pls|for|me|us|again|now|thanks)\b[\s,.!?]*)*$/i;

async function startReading(request: Request, period?: Draft['period']): Promise<void> {
  const { bot, place, tell } = request;
  const { threadTs } = place;
  if (!threadTs) throw new InputError('Ask for a summary in a thread.');
  // A refusal is better given now and in private than after the reading.
  const { entry } = await threadSubject(bot, place);
  if (entry) await noteLookUp(request, entry.dir);
  if (!(await startSummary(bot, { ...place, threadTs }, period))) {
    await tell('I am reading this thread already. One summary will follow.');
  }
}

async function summarizeChannel(request: Request): Promise<void> {
  const period = parsePeriod(request.text, await zoneOf(request), Date.now());
  await request.commit(() => startReading(request, period));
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
    'summarize channel': {
      usage: '[last 3h | FROM to TO]',
      help: 'The same for the whole channel over a period',
      run: summarizeChannel,
    },
    'summarise channel': { run: summarizeChannel },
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
