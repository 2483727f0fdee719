/** The reply that gives the answer. */
import { counted, formatClock, formatDuration, formatList } from '../../common/format.js';
import type { RevealOutput } from '../../jobs/tasks/reveal.js';
import { ENGINE, type Scored } from '../../replay/game-rules.js';
import type { Message } from '../../store/message.js';
import type { Replay } from '../../store/replays.js';
import { type Block, code, markdown, markdownLines, mention, notice, paragraph, prose, smallPrint } from '../blocks.js';

const MAX_RESULTS = 20;
const UNLABELLED = "This incident has no recorded answer, so here is the engine's verdict";

export function playerName(player: string): string {
  return player === ENGINE ? '🤖 The engine' : mention(player);
}

function engineReport({ verdict, rank, services }: RevealOutput, culprits: string[], played?: Scored): string {
  const [leader] = verdict.contenders;
  const placed =
    rank === null ? 'never saw the culprit in the data' : `put the culprit at number ${rank} of ${services}`;
  // In a game the engine is judged on its guess, like everyone else. Its verdict on the whole incident may be another.
  if (played && (played.guess !== leader || verdict.kind !== 'culprit')) {
    return `Apart from the game, and given all of the evidence, the engine ${placed}.`;
  }
  if (leader === undefined) return `❌ The engine missed it: it named no service, and ${placed}.`;
  if (verdict.kind === 'culprit' && culprits.includes(leader)) return `✅ The engine was right: it ${placed}.`;
  if (verdict.kind === 'culprit') return `❌ The engine was wrong: it blamed ${leader}, and ${placed}.`;
  const near = verdict.contenders.some((service) => culprits.includes(service));
  const doubt = `it could not choose between ${formatList(verdict.contenders)}, and ${placed}.`;
  return near ? `➖ The engine was unsure: ${doubt}` : `❌ The engine was wrong: ${doubt}`;
}

function resultLine(
  { player, guess, guessedAt, hints, points, isRight, lookedItUp }: Scored,
  { incident }: Replay,
): string {
  if (guess === null || guessedAt === null) return `➖ ${playerName(player)} had not guessed yet`;
  const when = guessedAt > incident.start ? `after ${formatDuration(guessedAt - incident.start)}` : 'at the start';
  const help = hints > 0 ? `, with ${counted(hints, 'hint')}` : '';
  const earned = lookedItUp
    ? ': no points, having looked the incident up'
    : incident.seenBefore
      ? ''
      : `: *${points}* points`;
  return `${isRight ? '✅' : '❌'} ${playerName(player)} said ${code(guess, 60)} ${when}${help}${earned}`;
}

function resultBlocks(results: Scored[], replay: Replay): Block[] {
  const ranked = results.toSorted((a, b) => b.points - a.points);
  const engine = results.find(({ player }) => player === ENGINE)?.points ?? 0;
  const winners = results.filter(({ points }) => points > engine).length;
  const lines = ranked.slice(0, MAX_RESULTS).map((result) => resultLine(result, replay));
  if (ranked.length > MAX_RESULTS) lines.push(`…and ${ranked.length - MAX_RESULTS} more`);
  return [
    ...markdownLines(['*Who got it when*', ...lines]),
    smallPrint(
      replay.incident.seenBefore
        ? 'No points, since this channel had seen the incident'
        : winners > 0
          ? `${winners} of you beat the engine`
          : 'Nobody beat the engine',
      '`/faultline leaderboard` has the standings',
    ),
  ];
}

/** One reply: the answer, how the engine did, what happened and, in a game, who got it. */
export function revealMessage(replay: Replay, output: RevealOutput, results: Scored[]): Message {
  const { answer, verdict, diagnosis, picture } = output;
  const fault = answer?.fault ? ` The fault: ${answer.fault}.` : '';
  const lines = answer
    ? [
        `The culprit${answer.culprits.length > 1 ? 's were' : ' was'} ${formatList(answer.culprits, 10)}.${fault}`,
        engineReport(
          output,
          answer.culprits,
          results.find(({ player }) => player === ENGINE),
        ),
      ]
    : [`${UNLABELLED}: ${verdict.summary}`];
  const story = output.story.map(({ time, headline }) => `${formatClock(time)}  ${headline}.`);
  return {
    text: notice(lines[0], 1000),
    blocks: [
      smallPrint(
        answer ? '🔍 *The answer*' : "🔍 *The engine's verdict*",
        replay.mode === 'game' && code(replay.incident.name),
      ),
      prose(answer || diagnosis.length === 0 ? lines : [`${UNLABELLED}.`]),
      ...(diagnosis.length > 0 ? [prose(diagnosis)] : []),
      ...(story.length > 0 ? [markdown('*What happened*'), paragraph(...story)] : []),
      ...(results.length > 0 ? resultBlocks(results, replay) : []),
      smallPrint('Next: `@faultline summarize` here, or `/faultline game` in the channel'),
    ],
    picture,
  };
}
