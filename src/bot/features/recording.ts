/** The recent past, as a replay or as a verdict. */

import { randomUUID } from 'node:crypto';
import { formatClock, formatMinute, formatPeriod } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { describeWindow, takeWindow } from '../../incident/typed-window.js';
import type { NowInput, NowOutput } from '../../jobs/tasks/now.js';
import type { RecordingInput } from '../../jobs/tasks/recording.js';
import { SELF } from '../../recorder/payload.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { looksLikeSpeed, parseSpeed } from '../../replay/pacing.js';
import { saveIncidentOwner } from '../../store/incident-owners.js';
import { missingData } from '../../watch/wording.js';
import { button, controls, notice, smallPrint } from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { destinationFor } from '../new-incident.js';
import { hasServersFor, recordingFor } from '../recording/access.js';
import { startReplay } from '../replay/player.js';
import { teamKnowledge } from '../team-knowledge.js';
import { verdictBlocks } from '../verdict-blocks.js';

const REPLAY_MS = 20 * 60_000;
const NOW_MS = 10 * 60_000;

const replayTask: Task<RecordingInput & { host: string; speed?: number }, string[]> = {
  name: 'recording',
  async done({ bot, input: { name, dir, host, speed }, place }) {
    await saveIncidentOwner(bot.db, dir, host);
    await startReplay(bot, { place, host, speed, entry: await bot.catalogue.find(place, name) });
  },
};

async function replay(
  request: Request,
  window: RecordedWindow,
  how: { self?: boolean; speed?: number; baseline?: number },
): Promise<void> {
  // During an outage several people ask at once, and a name is not taken until its task has run.
  const when = `${formatMinute(window.to).replace(':', '')} ${randomUUID().slice(0, 4)}`;
  const destination = await destinationFor(request, `${how.self ? SELF : 'recording'} ${when}`);
  const title = `${how.self ? 'The recorder itself' : 'Recording'}, ${formatPeriod(window.from, window.to)}`;
  await request.run(replayTask, {
    ...window,
    ...destination,
    ...how,
    title,
    host: request.user,
    withServers: await hasServersFor(request),
  });
}

async function replayLast(request: Request): Promise<void> {
  const words = request.text.split(/\s+/);
  const isSelf = (word: string): boolean => [SELF, 'self'].includes(word.toLowerCase());
  const speed = words.find((word) => /[x×]$/i.test(word) && looksLikeSpeed(word));
  const [rest, ms] = takeWindow(`last ${words.filter((word) => !isSelf(word) && word !== speed).join(' ')}`, REPLAY_MS);
  if (rest !== '' && rest !== 'last') throw new InputError('Give a length, as in: /faultline replay last 20m');
  const how = { self: words.some(isSelf), speed: speed === undefined ? undefined : parseSpeed(speed) };
  return replay(request, (await recordingFor(request)).last(ms), how);
}

const nowTask: Task<NowInput & { missing: string[] }, NowOutput> = {
  name: 'now',
  async done({ bot, input, place, output: { start, progress, lines, leader, picture } }) {
    const blocks = [
      smallPrint(`*Now*: the engine's verdict on ${formatClock(start)} to ${formatClock(progress.cursor)} UTC`),
      ...verdictBlocks(bot, [...lines, ...input.missing], progress.leaders, leader),
      ...(await teamKnowledge(bot, place, leader)),
      controls(button(`Replay ${describeWindow(input)}`, 'replay-window', `${input.from} ${input.to}`)),
    ];
    await bot.outbox.post(place, { text: notice(lines[0]), blocks, picture });
  },
};

async function now(request: Request): Promise<void> {
  const [rest, ms] = takeWindow(request.text, NOW_MS);
  if (rest !== '') throw new InputError('Type /faultline now, or give a length, as in: /faultline now 30m');
  const recording = await recordingFor(request);
  const window = recording.last(ms);
  const missing = missingData((await recording.status())?.quiet ?? []);
  await request.run(nowTask, {
    ...window,
    scorer: request.bot.scorer,
    missing,
    withServers: await hasServersFor(request),
  });
}

export const feature: Feature = {
  commands: {
    'replay last': { usage: '[20m] [speed]', help: 'Replay the recent past from the recording', run: replayLast },
    now: { usage: '[10m]', help: "The engine's verdict on the last few minutes of the recording", run: now },
  },
  actions: {
    async 'replay-window'(request) {
      const [from, to] = request.text.split(' ').map(Number);
      if (!(from > 0 && from < to && to <= Date.now() + NOW_MS)) throw new InputError('That button holds no window.');
      return replay(request, (await recordingFor(request)).window(from, to), { baseline: 0 });
    },
  },
  tasks: [replayTask, nowTask],
};
