/** A verb and a button for each chart. During a game, only those that give nothing away. */
import { InputError } from '../../common/input-error.js';
import type { ViewInput, ViewOutput } from '../../jobs/tasks/view.js';
import { VIEW_NAMES, type ViewName } from '../../render/view-names.js';
import { isHiddenGame, NEUTRAL_VIEWS } from '../../replay/game-rules.js';
import { threadLink } from '../../store/thread-links.js';
import { notice } from '../blocks.js';
import type { Feature, Request, Task, Verb } from '../feature.js';
import { momentOf, refuseIfInGame, subjectOf, threadReplay } from '../incidents.js';
import { dateline } from '../replay/beat-message.js';
import { capitalised } from '../replay/root-message.js';
import { unquoted } from '../verbs.js';

const viewTask: Task<ViewInput, ViewOutput> = {
  name: 'view',
  async done({ bot, input: { view, neutral, dir }, place, output: { cursor, picture } }) {
    if (!neutral) await refuseIfInGame(bot, place, dir);
    const blocks = [dateline('📊', capitalised(view), cursor)];
    await bot.outbox.post(place, { text: notice(`${capitalised(view)}: ${picture.title}`), blocks, picture });
  },
};

/** `subject` is a service to look at in a thread that is about an incident already, and elsewhere it is an incident. */
async function show(request: Request, view: ViewName, subject: string): Promise<void> {
  const { bot, place } = request;
  const replay = await threadReplay(bot, place);
  const neutral = replay !== undefined && isHiddenGame(replay) && NEUTRAL_VIEWS.includes(view);
  const isService =
    replay !== undefined || ((await threadLink(bot.db, place)) && !(await bot.catalogue.has(place, subject)));
  const moment = neutral ? momentOf(bot, replay) : await subjectOf(request, isService ? '' : subject);
  if (!moment) throw new InputError(`Ask in the thread of a replay, or name an incident: /faultline ${view} NAME.`);
  const service = isService && subject && (view === 'evidence' || view === 'waterfall') ? subject : undefined;
  await request.run(viewTask, { ...moment, view, neutral, service });
}

function verbFor(view: ViewName, index: number): [string, Verb] {
  const others = VIEW_NAMES.slice(1).map((name) => `\`${name}\``);
  const help = index === 0 ? `A picture at the cursor. Also ${others.join(', ')}` : undefined;
  return [view, { help, run: (request) => show(request, view, unquoted(request.text)) }];
}

export const feature: Feature = {
  commands: Object.fromEntries(VIEW_NAMES.map(verbFor).map(([view, { run }]) => [view, { run }])),
  mentions: Object.fromEntries(VIEW_NAMES.map(verbFor)),
  actions: {
    async view(request) {
      const view = VIEW_NAMES.find((name) => name === request.text);
      if (view) await show(request, view, '');
    },
  },
  tasks: [viewTask],
};
