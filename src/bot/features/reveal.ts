/**
 * Revealing the answer, which happens once however many people react.
 *
 *     hidden → revealing    on :mag: (in a game, the host's or a majority's), or when a game is forgotten
 *     revealing → shown     when the worker has read the labels
 *     revealing → hidden    when it could not
 */
import { InputError } from '../../common/input-error.js';
import { repeat } from '../../common/repeat.js';
import { DAY_MS } from '../../common/time-units.js';
import { fingerprintOf } from '../../incident/fingerprint.js';
import type { RevealInput, RevealOutput } from '../../jobs/tasks/reveal.js';
import { ENGINE, majorityWantsReveal, scoreGame } from '../../replay/game-rules.js';
import { noteShown } from '../../store/answers-shown.js';
import { playersOf, saveVote } from '../../store/players.js';
import { awaitingReveal, forgottenGames, lockReplay, type Replay } from '../../store/replays.js';
import { sentence } from '../blocks.js';
import type { Bot, Feature, Request, Task } from '../feature.js';
import { momentOf, refuseIfInGame, threadReplay } from '../incidents.js';
import { withThreadReplay } from '../replay/in-thread.js';
import { publish, threadOf } from '../replay/player.js';
import { revealMessage } from '../replay/reveal-message.js';
import { REVEAL_EMOJI } from '../replay/root-message.js';
import { isRetryable } from '../slack-client.js';

/** A game that has ended or is paused, and that nobody has touched for this long, reveals itself. */
const FORGOTTEN_MS = 10 * 60_000;
const REACTIONS_RETRY_MS = 5000;
const REACTIONS_REVIEW_MS = 60_000;
/** Slack allows 50 reads a minute, so with many this takes a while. */
const AT_START = { withinMs: DAY_MS, sinceLastMove: true };
const AT_REVIEW = { withinMs: 15 * 60_000, most: 10 };
const FORGOTTEN_CHECK_MS = 15_000;

const VOTE_COUNTED =
  'I have counted your vote. The answer comes when the host asks for it, or most of the players and at least two.';

const revealTask: Task<RevealInput & { replay: string }, RevealOutput> = {
  name: 'reveal',
  lane: 'replay',
  async done({ bot, input, place, output }) {
    const replay = await lockReplay(bot.db, input.replay);
    if (!replay) return;
    const results =
      replay.mode === 'game' && output.answer ? await scoreGame(bot.db, replay, output.answer.culprits) : [];
    // They may be playing the same incident in another channel.
    const fingerprint = await fingerprintOf(replay.incident.dir);
    const people = results.map(({ player }) => player).filter((player) => player !== ENGINE);
    for (const audience of new Set([replay.channel, replay.host, ...people])) {
      await noteShown(bot.db, replay.workspace, audience, fingerprint);
    }
    await bot.outbox.post(place, revealMessage(replay, output, results));
    const { progress } = output;
    const told = replay.told && { ...replay.told, through: progress.cursor };
    const status = replay.status === 'stopped' ? 'stopped' : 'ended';
    await publish(bot, { ...replay, reveal: 'shown', status, cursor: progress.cursor, progress, told }, true);
  },
  async failed({ bot, input, place, reason }) {
    const replay = await lockReplay(bot.db, input.replay);
    if (!replay) return;
    await bot.outbox.post(place, sentence(reason));
    // A replay can be tried again once the file is mended. A game would go on trying by itself, so it is called off.
    await publish(
      bot,
      { ...replay, reveal: 'hidden', status: replay.mode === 'game' ? 'failed' : replay.status },
      true,
    );
  },
};

/** Reveals if the answer is still hidden and `agreed` says so. The lock makes that happen once, however many ask. */
function revealIf(bot: Bot, id: string, agreed: (replay: Replay) => Promise<boolean>): Promise<void> {
  return bot.db.transaction(async () => {
    const replay = await lockReplay(bot.db, id);
    if (replay?.reveal !== 'hidden' || replay.status === 'failed' || !(await agreed(replay))) return;
    const status = replay.status === 'playing' ? 'paused' : replay.status;
    await publish(bot, { ...replay, reveal: 'revealing', status, generation: replay.generation + 1 }, true);
    // A replay that has ended has just shown its scores.
    const view = replay.mode === 'replay' && status === 'ended' ? 'timeline' : 'scores';
    await bot.run(revealTask, { ...momentOf(bot, replay), view, replay: id }, threadOf(replay));
  });
}

/** If Slack will not say, it is a person: a reveal that never comes is the worse mistake. */
async function isPerson(bot: Bot, user: string): Promise<boolean> {
  if (user === bot.userId) return false;
  return !(await bot.slack.users.info({ user }).catch(() => undefined))?.user?.is_bot;
}

async function countReaction(bot: Bot, id: string, user: string, added: boolean): Promise<void> {
  await revealIf(bot, id, async (replay) => {
    if (replay.mode === 'replay') {
      if (added) await refuseIfInGame(bot, replay, replay.incident.dir);
      return added;
    }
    await saveVote(bot.db, id, user, added);
    return added && (user === replay.host || majorityWantsReveal(await playersOf(bot.db, id), replay));
  });
}

/**
 * Slack gives up on an event when no bot takes it for some minutes, as while we are down or cut off from it. So the
 * reactions on replays that await their reveal are read too: the last day's at a start, and the most recent now and then.
 * A root message stays in `unchecked`, by its replay's id, until Slack has answered about it.
 */
async function countMissedReactions(bot: Bot, unchecked: Map<string, { channel: string; ts: string }>): Promise<void> {
  for (const [id, { channel, ts }] of unchecked) {
    try {
      const { message } = await bot.slack.reactions.get({ channel, timestamp: ts, full: true });
      const users = message?.reactions?.find(({ name }) => name === REVEAL_EMOJI)?.users ?? [];
      if (users.length === 0) await bot.slack.reactions.add({ channel, timestamp: ts, name: REVEAL_EMOJI });
      // A guess that was made before the reaction may still be with a bot that has died.
      if (await bot.hasRequestsWaiting(channel, ts)) continue;
      for (const user of users) if (await isPerson(bot, user)) await countReaction(bot, id, user, true);
    } catch (err) {
      bot.log.warn({ err, channel }, 'Could not check a replay for reactions');
      if (isRetryable(err) && !(err instanceof InputError)) return;
    }
    unchecked.delete(id);
  }
}

/** The same as :mag:, but someone who typed it waits for an answer. */
function askToReveal(request: Request): Promise<void> {
  const { bot, user, tell } = request;
  return withThreadReplay(request, async ({ id, reveal, status }) => {
    if (status === 'failed') return tell('This could not be played, so there is nothing to reveal.');
    if (reveal !== 'hidden')
      return tell(`The answer is ${reveal === 'shown' ? 'in this thread already' : 'on its way'}.`);
    await countReaction(bot, id, user, true);
    if ((await lockReplay(bot.db, id))?.reveal !== 'hidden') return;
    await tell(VOTE_COUNTED);
  });
}

export const feature: Feature = {
  mentions: {
    reveal: {
      help: `End the replay and show the answer. So does :${REVEAL_EMOJI}: on its first message`,
      run: askToReveal,
    },
  },
  reactions: {
    async [REVEAL_EMOJI]({ bot, place, user, commit, tell }, added) {
      const replay = await threadReplay(bot, place);
      if (replay?.reveal !== 'hidden' || !(await isPerson(bot, user))) return;
      await commit(async () => {
        await countReaction(bot, replay.id, user, added);
        const after = await lockReplay(bot.db, replay.id);
        if (added && after?.reveal === 'hidden' && after.status !== 'failed') await tell(VOTE_COUNTED);
      });
    },
  },
  tasks: [revealTask],
  async start(bot) {
    const unchecked = new Map<string, { channel: string; ts: string }>();
    const note = async (which: Parameters<typeof awaitingReveal>[2]): Promise<void> => {
      for (const root of await awaitingReveal(bot.db, bot.workspace, which)) unchecked.set(root.id, root);
    };
    await note(AT_START);
    const reviewer = repeat('list replays that await their reveal', REACTIONS_REVIEW_MS, bot.log, () =>
      note(AT_REVIEW),
    );
    const reader = repeat('check for missed reactions', REACTIONS_RETRY_MS, bot.log, () =>
      countMissedReactions(bot, unchecked),
    );
    reader.wake();
    const sweeper = repeat('end forgotten games', FORGOTTEN_CHECK_MS, bot.log, async () => {
      for (const { id, channel, ts } of await forgottenGames(bot.db, bot.workspace, FORGOTTEN_MS)) {
        if (!(await bot.hasRequestsWaiting(channel, ts))) await revealIf(bot, id, async () => true);
      }
    });
    sweeper.wake();
    return () => sweeper.stop().then(reviewer.stop).then(reader.stop);
  },
};
