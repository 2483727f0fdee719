/** `replay`: plays an incident into a thread. */
import { looksLikeSpeed, parseSpeed } from '../../replay/pacing.js';
import type { Feature, Request } from '../feature.js';
import { findIncident } from '../incidents.js';
import { offerIncidents } from '../picker.js';
import { startReplay, stepTask } from '../replay/player.js';

/** A name may hold spaces or end in a number, so the last word is a speed only if the whole is not a name. */
async function nameAndSpeed({ bot, place, text }: Request): Promise<[name: string, speed: number | undefined]> {
  const words = text.split(/\s+/);
  const last = words.at(-1) ?? '';
  if (await bot.catalogue.has(place, text)) return [text, undefined];
  const name = words.slice(0, -1).join(' ');
  return looksLikeSpeed(last) || (await bot.catalogue.has(place, name)) ? [name, parseSpeed(last)] : [text, undefined];
}

async function play(request: Request, name: string, speed: number | undefined): Promise<void> {
  const { bot, place, user } = request;
  const entry = await findIncident(request, name);
  await request.commit(() => startReplay(bot, { place, host: user, entry, speed }));
}

export const feature: Feature = {
  commands: {
    replay: {
      usage: '[incident] [speed]',
      help: 'Play an incident into a thread, at a speed such as `30x`',
      async run(request) {
        const [name, speed] = await nameAndSpeed(request);
        if (name) await play(request, name, speed);
        else await offerIncidents(request, 'Which incident shall I replay?', 'replay', String(speed ?? ''));
      },
    },
  },
  actions: {
    async replay(request) {
      const [id, speed] = request.text.split(' ');
      await play(request, id, speed ? parseSpeed(speed) : undefined);
      await request.dismiss();
    },
  },
  tasks: [stepTask],
};
