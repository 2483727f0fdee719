/** A verb and a button for each chart. During a game, only those that give nothing away. */
import { capitalised } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { ViewInput, ViewOutput } from '../../jobs/tasks/view.js';
import { VIEW_NAMES, type ViewName } from '../../render/view-names.js';
import { isHiddenGame, NEUTRAL_VIEWS } from '../../replay/game-rules.js';
import { threadLink } from '../../store/thread-links.js';
import { code, notice, smallPrint } from '../blocks.js';
import type { Feature, Request, Task, Verb } from '../feature.js';
import { beforeShowingAnswer, findIncident, momentOf, subjectOf, threadReplay } from '../incidents.js';
import { threadOutage } from '../recording/live-subject.js';
import { dateline } from '../replay/beat-message.js';
import { unquoted } from '../verbs.js';

/** These look at one service. The others show them all. */
const SERVICE_VIEWS: readonly ViewName[] = ['evidence', 'waterfall'];

/** `name` is set when the incident was named, and so may not be the thread's own. */
const viewTask: Task<ViewInput & { name?: string }, ViewOutput> = {
  name: 'view',
  async done({ bot, input: { view, neutral, dir, name, otherwise }, place, output: { cursor, picture, isOtherwise } }) {
    const drawn = isOtherwise && otherwise ? otherwise : { dir, name };
    if (!neutral) await beforeShowingAnswer(bot, place, drawn.dir);
    const blocks = [
      dateline('📊', capitalised(view), cursor),
      ...(drawn.name ? [smallPrint(`Of ${code(drawn.name)}`)] : []),
    ];
    await bot.outbox.post(place, { text: notice(`${capitalised(view)}: ${picture.title}`), blocks, picture });
  },
};

/** Splits "cart in oak" or "oak cart" into an incident that this channel can see, and the rest. */
async function incidentAndRest({ bot, place }: Request, text: string): Promise<[incident: string, rest: string]> {
  if (await bot.catalogue.has(place, unquoted(text))) return [unquoted(text), ''];
  const words = text.split(/\s+(?:(?:in|of|for|from)\s+)?/).map(unquoted);
  if (words.length === 2) {
    for (const [incident, rest] of [words.toReversed(), words]) {
      if (await bot.catalogue.has(place, incident)) return [incident, rest];
    }
  }
  return ['', unquoted(text)];
}

async function show(request: Request, view: ViewName, text: string): Promise<void> {
  const { bot, place } = request;
  const replay = await threadReplay(bot, place);
  const hasOwn = (replay ?? (await threadLink(bot.db, place)) ?? (await threadOutage(request))) !== undefined;
  const takesService = SERVICE_VIEWS.includes(view);
  const [incident, service] = await incidentAndRest(request, text);
  if (service && !takesService && (hasOwn || incident)) {
    throw new InputError(
      `The ${view} shows every service, and there is no incident called "${service.slice(0, 80)}" here. For one service, ask for its evidence or waterfall.`,
    );
  }
  if (incident || (service && !hasOwn)) {
    const { name, dir } = await findIncident(request, incident || service);
    const named = { name, dir, scorer: bot.scorer };
    // An incident is often named after a service, and then the thread's own service comes first.
    const own = hasOwn && takesService && !service && !(replay && isHiddenGame(replay)) && (await subjectOf(request));
    const subject = own ? { ...own, name: undefined, service: incident, otherwise: named } : { ...named, service };
    return request.run(viewTask, { ...subject, view, neutral: false });
  }
  const neutral = replay !== undefined && isHiddenGame(replay) && NEUTRAL_VIEWS.includes(view);
  const moment = neutral ? momentOf(bot, replay) : await subjectOf(request);
  if (!moment) throw new InputError(`Ask in the thread of a replay, or name an incident: /faultline ${view} NAME.`);
  await request.run(viewTask, { ...moment, name: undefined, view, neutral, service });
}

function verbFor(view: ViewName, index: number): [string, Verb] {
  const others = VIEW_NAMES.slice(1).map((name) => `\`${name}\``);
  const help = index === 0 ? `A picture at the cursor. Also ${others.join(', ')}` : undefined;
  return [view, { usage: '[incident]', help, run: (request) => show(request, view, request.text) }];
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
