/** Starting a game, guesses, hints and the leaderboard. Whatever could help another player is said privately. */
import { formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { HINT_COST, nextHint } from '../../replay/game-rules.js';
import { chargeHint, leaderboard, playersOf, type Standing, saveGuess } from '../../store/players.js';
import type { Replay } from '../../store/replays.js';
import { header, markdownLines } from '../blocks.js';
import type { Feature, Handler, Request } from '../feature.js';
import { withThreadReplay } from '../replay/in-thread.js';
import { publish, startReplay } from '../replay/player.js';
import { playerName } from '../replay/reveal-message.js';
import { startFreshGame } from '../replay/start-game.js';
import { unquoted } from '../verbs.js';

const MAX_STANDINGS = 30;

async function startGame(request: Request): Promise<void> {
  const { bot, place, user, text } = request;
  if (!text) return request.commit(() => startFreshGame(bot, place, user));
  const entry = await bot.catalogue.find(place, unquoted(text));
  if (!entry.labelled)
    throw new InputError(`${entry.name} has no recorded answer, so nobody could win. Replay it instead.`);
  await request.commit(() => startReplay(bot, { place, host: user, entry, mode: 'game' }));
}

/** A move holds the same lock as the reveal, so it is wholly before the reveal or refused. Its answer is private. */
function move(play: (request: Request, replay: Replay) => Promise<string>): Handler {
  return (request) =>
    withThreadReplay(request, async (replay) => {
      if (replay.mode !== 'game') throw new InputError('This thread is a replay. Start a game with /faultline game.');
      if (replay.reveal !== 'hidden' || replay.status === 'failed') {
        throw new InputError('This round is over, and guesses are locked.');
      }
      await request.tell(await play(request, replay));
    });
}

const guess = move(async ({ bot, user, text }, replay) => {
  const service = replay.opening?.services[Number(text)];
  if (service === undefined) throw new InputError('That is not one of the choices.');
  await saveGuess(bot.db, replay.id, user, service, replay.cursor);
  await publish(bot, replay, true);
  return `Your guess is ${service}. Only you can see it. You can change it until the reveal, but a later guess earns less.`;
});

const hint = move(async ({ bot, user }, { id, progress, cursor }) => {
  if (progress?.cursor !== cursor) return 'The evidence is still arriving. Try again in a moment; that cost nothing.';
  const player = (await playersOf(bot.db, id)).find((each) => each.player === user);
  const given = player?.hintsGiven ?? [];
  const next = nextHint(progress.hints, player);
  if (next === undefined) {
    return given.length > 0
      ? ['I have no other hint. Here are yours again, for nothing:', ...given].join('\n')
      : 'Nothing has strayed far yet, so there is no hint to give. That cost nothing.';
  }
  const dated = `${next} (as of ${formatClock(cursor)})`;
  await chargeHint(bot.db, id, user, [...given, dated]);
  return `Hint ${given.length + 1} of ${Math.max(progress.hints.length, given.length + 1)}, for ${HINT_COST} points. ${dated}`;
});

function standingLine({ player, points, played, right, streak }: Standing, index: number): string {
  const place = ['🥇', '🥈', '🥉'][index] ?? `${index + 1}.`;
  const run = streak > 1 ? `, 🔥 ${streak} in a row` : '';
  return `${place} ${playerName(player)}  *${points.toLocaleString('en-US')}* points, ${right} of ${played} right${run}`;
}

async function showLeaderboard({ bot, place, post }: Request): Promise<void> {
  const standings = await leaderboard(bot.db, place);
  if (standings.length === 0)
    throw new InputError('Nobody has finished a round here yet. Start one with /faultline game.');
  const blocks = [header('Leaderboard'), ...markdownLines(standings.slice(0, MAX_STANDINGS).map(standingLine))];
  await post({ text: 'Leaderboard', blocks });
}

export const feature: Feature = {
  commands: {
    game: { usage: '[incident]', help: 'Guess the culprit, against each other and the engine', run: startGame },
    leaderboard: { help: "This channel's standings and streaks", run: showLeaderboard },
  },
  mentions: { hint: { usage: '', run: hint } },
  actions: { guess, hint },
  // A guess is chosen from a menu, so the same one again is no double click, and its player waits for an answer.
  repeatable: ['guess'],
};
