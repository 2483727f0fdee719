/**
 * The message at the top of a replay's thread, which is edited as the replay moves. People press a button twice without
 * looking, and 🔍 is just below. So the buttons keep their places in every state, and what can grow or shrink is under them.
 */

import { capitalised, formatClock, formatDuration } from '../../common/format.js';
import { VIEW_NAMES, type ViewName } from '../../render/view-names.js';
import { HINT_COST, isHiddenGame, NEUTRAL_VIEWS } from '../../replay/game-rules.js';
import type { Message } from '../../store/message.js';
import type { Player } from '../../store/players.js';
import type { Replay } from '../../store/replays.js';
import {
  type Block,
  button,
  code,
  controls,
  header,
  markdown,
  mention,
  notice,
  paragraph,
  plain,
  prose,
  smallPrint,
} from '../blocks.js';
import { standings } from '../verdict-blocks.js';
import { guessMenus } from './guess-menus.js';

export const REVEAL_EMOJI = 'mag';

const BAR_CELLS = 12;
const STANDINGS = 3;
const MAX_PLAYERS_NAMED = 30;

/** It asks first, because it cannot be undone and takes a row of buttons away. */
const STOP = {
  ...button('Stop', 'stop', undefined, 'danger'),
  confirm: {
    title: plain('Stop this replay?', 100),
    text: plain('It cannot be resumed. You can still reveal the answer.', 300),
    confirm: plain('Stop', 30),
    deny: plain('Keep it', 30),
  },
};

function position(replay: Replay): Block {
  const { cursor, status, speed, progress, queuePlace } = replay;
  if (status === 'playing' && queuePlace !== null) {
    return markdown(`⏳ *Number ${queuePlace} in the queue.*\nIt starts by itself as others finish.`);
  }
  const { start, end } = replay.incident;
  const pace = isHiddenGame(replay) ? '' : ` at ${speed < 10 ? Number(speed.toPrecision(2)) : Math.round(speed)}×`;
  const state = {
    playing: progress ? `▶️ *Playing${pace}*` : '⏳ *Loading*',
    paused: `⏸️ *Paused${pace}*`,
    ended: '🏁 *Finished*',
    stopped: '⏹️ *Stopped*',
    failed: '⚠️ *Could not be played*',
  }[status];
  const filled = end > start ? Math.floor((BAR_CELLS * (cursor - start)) / (end - start)) : BAR_CELLS;
  const bar = '▰'.repeat(filled) + '▱'.repeat(BAR_CELLS - filled);
  const played = `${formatDuration(Math.round((cursor - start) / 1000) * 1000).replace(/^0 ms/, '0 s')} of ${formatDuration(end - start)}`;
  return markdown(`${state} · ${formatClock(cursor)} UTC\n${bar} ${played}`);
}

function transport(replay: Replay): Block[] {
  const { status } = replay;
  if (status === 'stopped' || status === 'failed') return [];
  const toggle = {
    playing: button('Pause', 'pause'),
    paused: button('Resume', 'resume', undefined, 'primary'),
    ended: button('Play again', 'restart', undefined, 'primary'),
  }[status];
  // The one whose label changes would push along any that followed it.
  if (isHiddenGame(replay)) return [controls(button('Skip ahead »', 'ahead'), ...(status === 'ended' ? [] : [toggle]))];
  const moves = [
    button('« Back', 'back'),
    button('Ahead »', 'ahead'),
    button('Slower', 'slower'),
    button('Faster', 'faster'),
  ];
  return [controls(...moves, toggle)];
}

function viewButtons({ status }: Replay, views: readonly ViewName[], isReplay: boolean): Block[] {
  const buttons = views.map((view) => button(capitalised(view), `view:${view}`, view));
  const more = isReplay ? [button('Crash test', 'crash'), ...(status === 'stopped' ? [] : [STOP])] : [];
  return status === 'failed' ? [] : [controls(...buttons, ...more)];
}

/** Places that nobody holds are shown too, so that the message keeps its height when the scores start again. */
function engineBlocks({ progress, incident }: Replay): Block[] {
  const who = progress && progress.cursor >= incident.end ? 'The engine' : 'The engine, so far';
  const [first = progress?.verdict ?? 'Working it out.', ...rest] = progress?.diagnosis ?? [];
  return [prose([`${who}: ${first}`, ...rest]), ...standings(progress?.leaders ?? [], STANDINGS)];
}

function replayBlocks(replay: Replay): Block[] {
  const { incident, host, reveal, status } = replay;
  const day = new Date(incident.start).toISOString().slice(0, 10);
  const revealNote =
    reveal === 'hidden' ? `React with :${REVEAL_EMOJI}: to reveal the answer.` : 'The answer is in the thread.';
  return [
    header(incident.title),
    smallPrint(code(incident.name), incident.synthetic ? 'Synthetic data' : day, `started by ${mention(host)}`),
    ...(incident.alert ? [paragraph(`📟 ${incident.alert.slice(0, 500)}`)] : []),
    position(replay),
    ...transport(replay),
    ...viewButtons(replay, VIEW_NAMES, true),
    ...(status === 'failed' ? [] : engineBlocks(replay)),
    ...(status === 'failed' ? [] : [smallPrint(revealNote)]),
  ];
}

/** Nothing here may come from the incident's name or title, the labels or the ranking. */
function gameBlocks(replay: Replay, players: Player[]): Block[] {
  const { incident, opening, host, reveal, status } = replay;
  const symptom = opening && (opening.pager ?? 'Something may be wrong.');
  const guessed = players.filter(({ guess }) => guess !== null).map(({ player }) => mention(player));
  const more = guessed.length > MAX_PLAYERS_NAMED ? ` and ${guessed.length - MAX_PLAYERS_NAMED} more` : '';
  const menus = guessMenus(opening ?? { services: [] });
  const open = reveal === 'hidden' && status !== 'failed' && opening !== null;
  return [
    header('Guess the culprit'),
    smallPrint(
      `Hosted by ${mention(host)}`,
      incident.synthetic && 'Synthetic data',
      incident.seenBefore && 'This channel has seen this incident, so it does not count for the leaderboard',
    ),
    ...(symptom ? [paragraph(`📟 ${symptom.slice(0, 500)}`)] : []),
    position(replay),
    ...(open ? [controls(...(menus.length === 1 ? menus : []), button(`Hint (−${HINT_COST})`, 'hint'))] : []),
    ...transport(replay),
    ...viewButtons(replay, NEUTRAL_VIEWS, false),
    markdown(
      guessed.length > 0
        ? `Guessed: ${guessed.slice(0, MAX_PLAYERS_NAMED).join(', ')}${more}`
        : 'Nobody has guessed yet.',
    ),
    smallPrint(
      `Evidence${menus.length > 1 ? ' and the menus to guess from are' : ' arrives'} in the thread. Guesses are private and can be changed; an earlier right one earns more. The engine plays too. :${REVEAL_EMOJI}: from the host, or from at least two and most of the players, reveals the answer.`,
    ),
  ];
}

export function rootMessage(replay: Replay, players: Player[]): Message {
  return isHiddenGame(replay)
    ? { text: 'Guess the culprit', blocks: gameBlocks(replay, players), reaction: REVEAL_EMOJI }
    : { text: notice(`Replay: ${replay.incident.title}`), blocks: replayBlocks(replay), reaction: REVEAL_EMOJI };
}
