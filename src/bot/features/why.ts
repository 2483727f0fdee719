/** `why`: one service's score, taken apart. */
import { formatClock, formatScore, isVisibleScore } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { WhyInput, WhyOutput } from '../../jobs/tasks/why.js';
import { possessive } from '../../ranking/wording.js';
import { datedFact, kindNote, partLabel, stretchOf } from '../../snapshot/sentences.js';
import { type Block, notice, prose, quotation, smallPrint } from '../blocks.js';
import type { Feature, Task } from '../feature.js';
import { beforeShowingAnswer, subjectOf } from '../incidents.js';
import { linkBlocks } from '../links.js';
import { dateline } from '../replay/beat-message.js';
import { unquoted } from '../verbs.js';

const LONGEST_FACT = 400;
const MAX_GROUNDS = 6;

function signed(value: number): string {
  return `${value < 0 ? '−' : '+'}${formatScore(Math.abs(value))}`;
}

function diagnosisBlocks({ suspect: { explanation }, cursor }: WhyOutput): Block[] {
  if (!explanation) return [];
  const grounds = explanation.facts.slice(0, MAX_GROUNDS).map((fact) => `• ${datedFact(fact, cursor)}`);
  return [prose([`Cause: ${explanation.what}`]), smallPrint('*That rests on*'), prose(grounds)];
}

/** Each part that counts, largest first, with the strongest fact behind it. */
function partBlocks({ suspect: { parts, facts, explanation }, cursor }: WhyOutput): Block[] {
  return Object.entries(parts)
    .filter(([, value]) => isVisibleScore(value))
    .sort(([, a], [, b]) => b - a)
    .flatMap(([part, value]): Block[] => {
      const label = `*${signed(value)} ${partLabel(part)}*`;
      const fact = facts.find((each) => each.part === part);
      if (!fact) return [smallPrint(label)];
      if (explanation?.facts.some(({ text }) => text === fact.text)) return [smallPrint(label, 'as above')];
      return [smallPrint(label, stretchOf(fact, cursor)), prose([fact.text], LONGEST_FACT)];
    });
}

function comparison({ suspect, rival, rank }: WhyOutput): string[] {
  if (!rival || !isVisibleScore(rival.score - suspect.score)) return [];
  const [ahead, behind] = rank === 1 ? [suspect, rival] : [rival, suspect];
  const gap = (part: string): number => ahead.parts[part] - behind.parts[part];
  const [widest] = Object.keys(suspect.parts).sort((a, b) => gap(b) - gap(a));
  const margin = formatScore(ahead.score - behind.score);
  const isPenalty = behind.parts[widest] < 0 && ahead.parts[widest] <= 0;
  const reason = isPenalty ? `because of ${possessive(behind.service)} penalty for` : 'on';
  const standing = `It ${rank === 1 ? 'leads' : 'trails'} ${rival.service} by ${margin}`;
  return [`${standing}, most of all ${reason} ${partLabel(widest)}.`];
}

/** Among those with no score the order is alphabetical, so it is no rank. */
function standingLines(output: WhyOutput): string[] {
  const { suspect, rank, services, verdict } = output;
  const { service, score, state, since } = suspect;
  const name = service + kindNote(suspect);
  const from = since === null ? '' : `, from ${formatClock(since)}`;
  const condition = {
    abnormal: `The verdict names it. It went wrong at ${formatClock(since ?? output.cursor)}.`,
    affected: `It suffered${from}, but the verdict does not blame it.`,
    healthy: 'It looks healthy.',
    'no-data': 'It has sent too little to judge.',
  }[state];
  return isVisibleScore(score)
    ? [`${name} ranks ${rank} of ${services}, with a score of ${formatScore(score)}.`, condition, ...comparison(output)]
    : [`Nothing counts against ${name}.`, condition, verdict];
}

const whyTask: Task<WhyInput, WhyOutput> = {
  name: 'why',
  async done({ bot, input, place, output }) {
    await beforeShowingAnswer(bot, place, input.dir);
    const { suspect, cursor } = output;
    const lines = standingLines(output);
    const logLine = [...(suspect.explanation?.facts ?? []), ...suspect.facts.slice(0, 3)].find(
      (fact) => fact.logLine,
    )?.logLine;
    const blocks = [
      dateline('🧮', 'One score, taken apart', cursor),
      prose(lines),
      ...diagnosisBlocks(output),
      ...(logLine ? [quotation(logLine)] : []),
      ...partBlocks(output),
      ...linkBlocks(bot, suspect),
    ];
    await bot.outbox.post(place, { text: notice(lines[0]), blocks });
  },
};

export const feature: Feature = {
  mentions: {
    why: {
      usage: '[service]',
      help: "Take one service's score apart",
      async run(request) {
        const subject = await subjectOf(request);
        if (!subject) throw new InputError('Ask that in the thread of a replay, or one with an incident linked.');
        const service = unquoted(request.text.replace(/\?$/, ''));
        await request.run(whyTask, { ...subject, service });
      },
    },
  },
  tasks: [whyTask],
};
